"""The declarations, hypotheses and premises that an instance must meet, all as properties of terms."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from derive.judge.kernel.independence import domain
from derive.judge.refuter import random_matrices
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.numbers import OutOfReach, Value, scalar
from derive.judge.refuter.setting import root_of
from derive.operations import SELECTIONS
from derive.operations.distributions import DISTRIBUTIONS, support
from derive.printing.latex import plain
from derive.terms.binders import subterms
from derive.terms.build import eq, is_zero, mul, sub, total, transpose
from derive.terms.declarations import PROPERTIES, Context, Model
from derive.terms.nodes import args, head, make
from derive.terms.shapes import ONE, TWO, Term, shape

# What a relation says of left - right.
RELATIONS = {
    "eq": "zero",
    "ge": "nonnegative",
    "gt": "positive",
    "succeq": "positive semidefinite",
    "succ": "positive definite",
}


@cache
def closure(*names: str) -> frozenset[str]:
    """These properties, and all that follow from them."""
    return frozenset(names).union(*(closure(*PROPERTIES.get(name, ())) for name in names))


class Requirement(NamedTuple):
    term: Term
    properties: frozenset[str]
    indices: tuple[tuple[Term, Term], ...] = ()  # it holds for each of these, up to its size
    claim: Term | None = None  # as it was written, if it was

    @property
    def is_equation(self) -> bool:
        return "zero" in self.properties or self.properties <= random_matrices.PATTERNS

    @property
    def closed(self) -> "Requirement":
        """What a limit of values that meet this still meets."""
        strict = {
            "positive",
            "positive definite",
            "below one",
            "invertible",
            "full column rank",
            "full row rank",
        }
        return self._replace(properties=self.properties - strict)

    @property
    def order(self) -> tuple[Term, Term] | None:
        """Two named sizes that full rank puts in order, the larger first."""
        rows, columns = shape(self.term)
        if rows == columns or not head(rows) == head(columns) == "symbol":
            return None
        is_wide = "full row rank" in self.properties
        return (
            (columns, rows) if is_wide else (rows, columns) if "full column rank" in self.properties else None
        )

    def __str__(self) -> str:
        if self.claim is not None:
            return plain(self.claim)
        strongest = self.properties.difference(*(PROPERTIES.get(name, ()) for name in self.properties))
        return f"{plain(self.term)} is {' and '.join(sorted(strongest))}"

    def values(self, at: Instance) -> list[Value]:
        places = [at]
        for index, size in self.indices:
            places = [place.bind(index, scalar(k + 1)) for place in places for k in range(at.whole(size))]
        return [place.value(self.term) for place in places]

    def is_met(self, at: Instance) -> bool:
        return all(random_matrices.meets(value, self.properties) for value in self.values(at))


def required_by(claim: Term) -> Iterator[Requirement]:
    name = head(claim)
    if name == "all":
        for part in claim.args:
            yield from required_by(part)
    elif name not in RELATIONS:
        yield Requirement(claim, frozenset(), claim=claim)  # it has no value, so no instance will be drawn
    elif name == "eq" and (unit := _of_unit_length(*claim.args)) is not None:
        yield Requirement(unit, closure("orthonormal columns"))
    else:
        left, right = claim.args
        yield Requirement(left if is_zero(right) else sub(left, right), closure(RELATIONS[name]), claim=claim)


def _of_unit_length(left: Term, right: Term) -> Term | None:
    """The symbol in `Q^T Q = I` or `||u|| = 1`, which is better drawn than solved for."""
    if (right is ONE or head(right) == "identity") and head(symbol := root_of(left)) == "symbol":
        length = make("norm", symbol, TWO)
        lengths = (length, make("pow", length, TWO)) if symbol.is_Matrix and symbol.shape[1] is ONE else ()
        if symbol.is_Matrix and left in (mul(transpose(symbol), symbol), *lengths):
            return symbol
    return None


def declared(context: Context) -> list[Requirement]:
    """All that a context asks of an instance, with its definitions unfolded."""
    found = [Requirement(context.unfold(term), names) for term, names in context.properties.items()]
    for hypothesis in context.hypotheses:
        found += required_by(context.unfold(hypothesis))
    for model in context.models:
        found += _of_model(model, context)
    for law in context.random.values():
        if law.covariance is not None:
            found.append(Requirement(context.unfold(law.covariance), closure("positive semidefinite")))
    return [_for_each_index(r, context) if context.indices and args(r.term) else r for r in found]


def _of_model(model: Model, context: Context) -> Iterator[Requirement]:
    row, x = DISTRIBUTIONS[head(model.distribution)], context.unfold(model.variable)
    whole = x.args[0] if model.index is not None and head(x) in SELECTIONS else x
    if row.discrete:
        yield Requirement(whole, closure("integer"))
    for claim in support(context.unfold(model.distribution), x):
        if name := _drawn_as(claim, x, row.discrete):
            yield Requirement(whole, closure(name))
        else:
            yield from required_by(claim)
    for claim in domain(model, context):
        yield from required_by(context.unfold(claim))


def _drawn_as(bound: Term, x: Term, is_discrete: bool) -> str | None:
    """The property with which x can be drawn to meet a common bound on a support."""
    name, (left, right) = head(bound), bound.args
    if name in ("gt", "ge") and is_zero(right) and left == x:
        return RELATIONS[name]
    if not x.is_Matrix and is_zero(right) and left == sub(ONE, x):
        return "below one" if name == "gt" else "binary" if name == "ge" and is_discrete else None
    return "one-hot" if is_discrete and x.is_Matrix and bound == eq(total(x), ONE) else None


def _for_each_index(requirement: Requirement, context: Context) -> Requirement:
    """A hypothesis about `x_i` is about every i."""
    selections = [part for part in subterms(requirement.term) if head(part) in SELECTIONS]
    used = {index for part in selections for operand in part.args[1:] for index in subterms(operand)}
    bound = {part.args[1] for part in subterms(requirement.term) if head(part) in ("sum", "product")}
    indices = tuple((index, size) for index, size in context.indices.items() if index in used - bound)
    return requirement._replace(indices=indices)


class Unmet(OutOfReach):
    """A draw that misses a requirement. It is `forced` if no other values would do either."""

    def __init__(self, requirement: Requirement, forced: bool = False) -> None:
        self.requirement = requirement
        self.forced = forced

    def __str__(self) -> str:
        return f"too few instances were found in which {self.requirement}"
