"""The `treegen` command."""

import os
import sys
from importlib import import_module

import click

from treegen.advice import naming_flags
from treegen.errors import TreegenError
from treegen.tables.databases.urls import hide_passwords

# Each is a module of this package with a `command`, imported only when it runs.
COMMANDS = (
    "compile",
    "train",
    "refit",
    "import",
    "predict",
    "evaluate",
    "show",
    "rank",
    "verify",
    "drift",
    "diff",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"treegen.cli.{cmd_name}").command
        return command

    @naming_flags()
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except TreegenError as error:
            click.echo(f"Error: {hide_passwords(str(error))}", err=True)
            ctx.exit(2)
        except click.ClickException as error:
            error.message = hide_passwords(error.message)  # type: ignore[misc]
            raise
        except KeyboardInterrupt:
            click.echo("Stopped.", err=True)
            # A normal exit would wait for worker threads to finish their part.
            sys.stderr.flush()
            os._exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="treegen-compiler", prog_name="treegen")
def main() -> None:
    """Compile a table into a small decision tree, as standalone code or SQL.

    \b
    treegen compile mushrooms.csv --target python
    treegen compile mushrooms.csv --target sql
    """
