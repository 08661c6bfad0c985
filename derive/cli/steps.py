"""`derive steps`: print one derivation."""

import os
import sys
from typing import Annotated, Literal

import typer

from derive.cli.options import Bold, Detail, Given, Layout, Log, Transpose


def steps(
    goal: Annotated[list[str], typer.Argument(help="Such as 'map w' or 'gradient w^T A w wrt w'.")],
    given: Given = None,
    form: Annotated[Literal["text", "latex", "markdown"], typer.Option("--format")] = "text",
    latex: Annotated[bool, typer.Option("--latex", help="The same as --format latex.")] = False,
    transpose: Transpose = None,
    bold: Bold = None,
    log: Log = None,
    layout: Layout = None,
    detail: Detail = None,
) -> None:
    """Print one derivation, readably or as LaTeX."""
    from derive import render
    from derive.reader import read_given
    from derive.worksheets.goals import run_goal
    from derive.worksheets.settings import DEFAULTS, chosen, notation_of

    settings = DEFAULTS | chosen(transpose=transpose, bold=bold, log=log, layout=layout, detail=detail)
    context = read_given(given or [])
    context.layout = context.layout or settings["layout"] or None
    shown = run_goal(" ".join(goal), context), notation_of(settings), settings["detail"]
    if latex or form == "latex":
        typer.echo(render.derivation_latex(*shown))
    elif form == "markdown":
        typer.echo(render.derivation_markdown(*shown))
    else:
        typer.echo(render.derivation_text(*shown, colour=sys.stdout.isatty() and not os.getenv("NO_COLOR")))
