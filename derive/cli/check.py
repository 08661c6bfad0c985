"""`derive check`: judge one claim, or the mathematics in documents."""

from typing import Annotated

import typer

_EXIT_CODES = {"proved": 0, "tested": 0, "refuted": 1, "unknown": 3}


def check(
    claim: Annotated[str, typer.Option("--expression", "-e", help="One claim to check.")],
    given: Annotated[
        list[str] | None, typer.Option("--given", "-g", help="A declaration. May repeat.")
    ] = None,
) -> None:
    """Check a claim."""
    from derive import api

    verdict = api.check(claim, given or [])
    typer.echo(verdict)
    raise typer.Exit(_EXIT_CODES[verdict.status])
