from treegen.cli.main import main

main(prog_name="treegen")
