"""Laws as data. The kernel instantiates them, the engine shows them as steps, and a test tries each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from derive.terms.shapes import ONE, Term, shape

# What a law may ask of a variable, besides a property.
SHAPES: dict[str, Callable[[Term], bool]] = {
    "a matrix": lambda term: bool(term.is_Matrix),
    "a column": lambda term: shape(term)[1] is ONE,
    "a row": lambda term: shape(term)[0] is ONE,
}

# Where a law is used unasked: in tidying a line, on the way to a shorter line, only in the search for a
# proof, on both sides of an equation that is being solved, or in a solver. Each includes those before it
# that the task needs. A law with no use is placed in a strategy by the name of its move.
Use = Literal["", "tidy", "simplify", "prove", "solve", "compute"]


@dataclass(frozen=True, eq=False)
class Law:
    """Wherever the left side exists and the shapes of both fit, the right side exists and equals it."""

    move: str  # the laws of one move are applied together, in one step
    reason: str  # what a lecturer would say; <A> stands for the LaTeX of what A matched
    left: str  # in the notation of `patterns`. If both sides are claims, they are equivalent
    right: str
    where: Mapping[str, str] = field(default_factory=dict)  # a variable's property, or one of SHAPES
    use: Use = ""


LAWS: list[Law] = []  # `derive.operations` fills this


def laws(move: str, *rows: tuple[Any, ...], use: Use = "") -> None:
    """Add the laws of one move. Each row is a reason, the two sides, and any conditions."""
    LAWS.extend(
        Law(move, reason or move, left, right, dict(*where), use) for reason, left, right, *where in rows
    )
