"""Paths, arguments and open files as Windows treats them. `.ci/windows` runs this."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import treegen
from treegen.advice import naming_flags, option


def command(arguments, status=0):
    """What `treegen` prints when a user types these arguments into cmd.exe."""
    done = subprocess.run(
        f"python -m treegen {arguments}", shell=True, capture_output=True, check=False
    )
    printed = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == status, printed
    return printed


def check_that_arguments_arrive_as_typed():
    Path("parts").mkdir()
    for name in ("a.csv", "b.csv"):
        shutil.copy("data/tennis.csv", Path("parts", name))
    assert "(28 rows)" in command(r"compile parts\*.csv")
    assert "no column 'a$$b'" in command("train data/tennis.csv --label a$$b", 2)


def check_that_advice_can_be_pasted():
    for name in ("a b", "it's", "a&b", '6" nails', "in\\"):
        with naming_flags():
            advice = option("label", name)
        assert f"no column {name!r}" in command(f"train data/tennis.csv {advice}", 2)


def check_a_database_by_its_drive_and_on_a_share():
    with closing(sqlite3.connect("a #1.db")) as connection:
        treegen.read_table("data/tennis.csv").frame.to_sql("t", connection, index=False)
    # `.ci/windows` shares this folder under the second name.
    for name in (Path("a #1.db").resolve(), r"\\files\work\a #1.db"):
        assert len(treegen.read_table(f"sqlite:///{name}")) == 14


def check_that_a_file_in_use_is_kept():
    command("compile data/tennis.csv -o café-木.py")
    before = Path("café-木.py").read_bytes()
    assert b"\r" not in before
    with Path("café-木.py").open():
        assert "close it" in command("compile data/tennis.csv --proba -o café-木.py", 2)
    assert Path("café-木.py").read_bytes() == before
    assert not list(Path().glob(".treegen-*"))


def check_that_git_may_change_the_line_ends():
    code = treegen.generate(treegen.train("data/tennis.csv"))
    Path("tennis.py").write_text(code, encoding="utf-8", newline="\r\n")
    command("compile data/tennis.csv -o tennis.py --check")


assert sys.platform == "win32"
check_that_arguments_arrive_as_typed()
check_that_advice_can_be_pasted()
check_that_a_file_in_use_is_kept()
check_that_git_may_change_the_line_ends()
check_a_database_by_its_drive_and_on_a_share()
