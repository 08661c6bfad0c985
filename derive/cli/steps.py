"""`derive steps`: print one derivation."""

import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from derive.cli.options import Bold, Detail, Given, Layout, Log, Transpose


class Format(StrEnum):
    text = "text"
    latex = "latex"
    markdown = "markdown"


def steps(
    goal: Annotated[list[str], typer.Argument(help="Such as 'map w' or 'gradient w^T A w wrt w'.")],
    given: Given = None,
    form: Annotated[Format, typer.Option("--format")] = Format.text,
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
    if latex or form is Format.latex:
        typer.echo(render.derivation_latex(*shown))
    elif form is Format.markdown:
        typer.echo(render.derivation_markdown(*shown))
    else:
        typer.echo(render.derivation_text(*shown, colour=sys.stdout.isatty() and not os.getenv("NO_COLOR")))
