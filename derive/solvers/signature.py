"""What a solver takes: its keywords, their shapes and properties, and where each size comes from."""

from typing import Any

from derive.solvers.chains import flatten, pushed_summands
from derive.solvers.kernels.arguments import TESTS, Argument
from derive.solvers.module import NAMESPACE
from derive.solvers.prepare import NO_VALUE
from derive.solvers.program import unique
from derive.terms import (
    Context,
    Term,
    args,
    free_symbols,
    head,
    is_square,
    shape,
    subterms,
    summands,
)
from derive.terms.names import identifier

_RELATIONS = ("eq", "ge", "gt", "succeq", "succ")


def _is_free(z: Term, results: tuple[Term, ...], context: Context) -> bool:
    """Whether z only picks a member of a family of solutions, as in X^+ y + (I - X^+ X) z."""
    if identifier(z.name)[0] not in "zZ" or len(results) > 1 or not z.is_Matrix:
        return False
    holders = [part for part in summands(results[0]) if z in free_symbols(part)]
    chain = flatten(holders[0], context)[1]
    kinds = {head(part) for part in subterms(chain[0])} if chain else set()
    projects = chain[1:] == [z] and len(pushed_summands(chain[0])) > 1 and {"identity", "pinv"} <= kinds
    return projects and len(holders) == 1 < len(summands(results[0]))


class Signature:
    def __init__(self, results: tuple[Term, ...], context: Context) -> None:
        self.context = context
        parts = [part for result in results for part in subterms(result)]
        needed = dict.fromkeys(symbol for result in results for symbol in free_symbols(result))
        self.optional = {symbol for symbol in needed if _is_free(symbol, results, context)}
        self.axes: dict[Term, tuple[Any, ...]] = {
            symbol: shape(symbol) if symbol.is_Matrix else () for symbol in needed
        }
        for part in parts:
            if head(part) == "member":
                self.axes[part.args[0]] = (context.indices.get(part.args[1]), *shape(part))
        self.sources: dict[Term, tuple[Term, int]] = {}  # a size, and the array and axis that give it
        for array, sizes in self.axes.items():
            for axis, size in enumerate(() if array in self.optional else sizes):
                if size is not None and size.is_Symbol:
                    self.sources.setdefault(size, (array, axis))
        self.counts = {symbol for part in parts for size in shape(part) for symbol in free_symbols(size)}
        order = {symbol: at for at, symbol in enumerate(context.symbols.values())}
        wanted = [*needed, *sorted(self.counts - needed.keys(), key=str)]
        wanted.sort(key=lambda symbol: (symbol in self.optional, order.get(symbol, len(order))))
        taken: set[str] = set()
        self.keywords = {s: unique(identifier(s.name), taken) for s in wanted if s not in self.sources}
        self.measured = [identifier(size.name) for size in self.sources]
        taken = set(NAMESPACE)
        self.names = {
            s: unique(self.keywords.get(s) or identifier(s.name), taken)
            for s in [*self.keywords, *self.sources]
        }
        self.aliases = {
            identifier(name): self.keywords[whole]
            for name, whole in context.families.items()
            if whole in self.keywords and identifier(name) not in self.keywords.values()
        }
        self.hypotheses = [claim for claim in context.hypotheses if self._is_testable(claim)]

    def _is_testable(self, claim: Term) -> bool:
        if head(claim) not in _RELATIONS or not free_symbols(claim):
            return False
        inside = [part for side in args(claim) for part in subterms(side)]
        sizes = [symbol for part in inside for size in shape(part) for symbol in free_symbols(size)]
        has_value = not any(head(part) in NO_VALUE for part in inside)
        return has_value and all(symbol in self.names for symbol in free_symbols(claim) + sizes)

    def parameters(self) -> list[str]:
        return [self.names[symbol] for symbol in self.keywords]

    def sizes(self) -> dict[str, str]:
        """The code that gives each size as an integer."""
        measured = {
            self.names[size]: f"{self.names[a]}.shape[{axis}]" for size, (a, axis) in self.sources.items()
        }
        return measured | {self.names[s]: f"int({self.names[s]})" for s in self.keywords if s in self.counts}

    def values(self, arrays: list[Any]) -> dict[Term, Any]:
        """Each symbol's value, sizes included."""
        given = dict(zip(self.keywords, arrays))
        return given | {size: given[array].shape[axis] for size, (array, axis) in self.sources.items()}

    def arguments(self, verified: set[tuple[Term, str]]) -> dict[str, Argument]:
        def written(size: Term | None) -> int | str | None:
            return (
                None
                if size is None or args(size)
                else int(size)
                if size.is_Integer
                else identifier(size.name)
            )

        return {
            keyword: Argument(
                tuple(map(written, self.axes.get(symbol, ()))),
                self._tests(symbol, {name for term, name in verified if term == symbol}),
                symbol in self.optional,
            )
            for symbol, keyword in self.keywords.items()
        }

    def _tests(self, symbol: Term, verified: set[str]) -> tuple[str, ...]:
        """The fewest tests that cover the declarations."""
        declared = set(self.context.declared(symbol))
        if symbol in self.counts:
            return ("positive", "integer")
        if not symbol.is_Matrix:
            declared |= {"nonzero"} if "invertible" in declared and "positive" not in declared else set()
            return tuple(
                name for name in ("positive", "nonnegative", "nonzero", "integer") if name in declared
            )
        tests = set(self.context.strongest(symbol)) - verified
        if "orthogonal" in tests:
            tests.add("orthonormal columns")
        if "positive" in tests and declared & {"upper triangular", "lower triangular"}:
            tests = tests - {"positive"} | {"nonnegative", "positive on its diagonal"}
        if {"diagonal", "positive definite"} <= tests and is_square(symbol):
            tests = tests - {"positive definite"} | {"positive on its diagonal"}
        return tuple(name for name in TESTS if name in tests)
