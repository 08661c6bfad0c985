"""Laws as data. The kernel instantiates them, the engine shows them as steps, and a test tries each."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from derive.terms.shapes import ONE, Term, shape

# What a law may ask of a variable, besides a property.
SHAPES: dict[str, Callable[[Term], bool]] = {
    "a matrix": lambda term: bool(term.is_Matrix),
    "a column": lambda term: shape(term)[1] is ONE,
    "a row": lambda term: shape(term)[0] is ONE,
    "a number": lambda term: bool(term.is_Rational),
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


@dataclass(frozen=True, eq=False)
class Theorem:
    """A law that states a claim. It holds wherever its terms exist and its conditions are met.

    If it has a sum or a mean, its conditions are on every term or every draw. P and Q stand for claims.
    """

    name: str  # as a text cites it; none for a rule too plain to cite
    claim: str  # in the notation of `patterns`
    premises: tuple[str, ...] = ()
    where: Mapping[str, str] = field(default_factory=dict)  # a variable's property, or one of SHAPES

    def fits(self, values: Mapping[str, Term]) -> bool:
        """If it multiplies, its capitals are matrices. A scalar among them would be a different product."""
        multiplies = any("*" in claim for claim in (self.claim, *self.premises))
        return not multiplies or all(value.is_Matrix for x, value in values.items() if x.isupper())


THEOREMS: list[Theorem] = []  # `derive.operations` fills this
Row = str | tuple[Any, ...]  # a claim, alone or followed by its premises and its `where`


def theorems(name: str, *rows: Row) -> list[Theorem]:
    """Add the forms of one theorem."""
    for claim, *conditions in ((row,) if isinstance(row, str) else row for row in rows):
        where = {x: wanted for each in conditions if isinstance(each, dict) for x, wanted in each.items()}
        THEOREMS.append(Theorem(name, claim, tuple(c for c in conditions if isinstance(c, str)), where))
    return THEOREMS[-len(rows) :]


def in_size(bound: str, term: str, *conditions: Any) -> Iterator[Row]:
    """The forms of |term| <= bound."""
    for larger, smaller in (bound, f"abs({term})"), (bound, term), (term, f"-({bound})"):
        yield f"ge({larger}, {smaller})", *conditions
    yield f"ge(({bound}) ** 2, ({term}) ** 2)", *conditions
