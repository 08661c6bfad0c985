"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

Sheet = Annotated[Path, typer.Argument(help="A worksheet, or a bundled lesson such as self-test.")]
Given = Annotated[list[str] | None, typer.Option("--given", "-g", help="A declaration. May repeat.")]
Out = Annotated[Path, typer.Option(help="The folder to write to.")]
Transpose = Annotated[str | None, typer.Option(metavar="top|T|prime", help="How a transpose is written.")]
Bold = Annotated[str | None, typer.Option(metavar="none|vectors|all", help="Which symbols are bold.")]
Log = Annotated[str | None, typer.Option(metavar="log|ln", help="How a logarithm is written.")]
Layout = Annotated[
    str | None, typer.Option(metavar="numerator|denominator", help="The layout of derivatives.")
]
Detail = Annotated[str | None, typer.Option(metavar="brief|normal|full", help="How many steps are shown.")]
