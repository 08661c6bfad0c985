"""The `derive` command. A command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from derive.cli.build import build
from derive.cli.check import check
from derive.cli.grade import grade
from derive.cli.practice import practice
from derive.cli.steps import steps
from derive.errors import DeriveError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (build, steps, check, grade, practice):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"derive {version('derive-math')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Checked derivations for the matrix mathematics of machine learning and statistics.

    Exit codes: 0 fine, 1 something is refuted, 2 bad usage or input, 3 no claim could be decided.
    """


def main(arguments: list[str] | None = None) -> None:
    # Much of a short run would go on searching SymPy's modules for garbage, as they load and at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # A terminal that lacks a Greek letter shows its code, and the command goes on.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="derive")
    except DeriveError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2)
