"""What a solver takes: its keywords, their shapes and properties, and where each size comes from."""

from typing import Any

from derive.solvers.conditions import declared_tests
from derive.solvers.kernels.arguments import Argument, Size
from derive.solvers.program import unique
from derive.solvers.standalone import NAMESPACE
from derive.solvers.structure import flatten, pushed_summands
from derive.terms import Context, Term, args, free_symbols, head, shape, subterms, summands
from derive.terms.names import identifier


def _is_free(z: Term, results: tuple[Term, ...], context: Context) -> bool:
    """Whether z only picks a member of a family of solutions, as in X^+ y + (I - X^+ X) z."""
    if identifier(z.name)[0] not in "zZ" or len(results) > 1 or not z.is_Matrix:
        return False
    holders = [part for part in summands(results[0]) if z in free_symbols(part)]
    chain = flatten(holders[0], context)[1]
    kinds = {head(part) for part in subterms(chain[0])} if chain else set()
    projects = chain[1:] == [z] and len(pushed_summands(chain[0])) > 1 and {"identity", "pinv"} <= kinds
    return projects and len(holders) == 1 < len(summands(results[0]))


def _parts(*terms: Term) -> list[Term]:
    return [part for term in terms for part in subterms(term)]


def _sizes(*terms: Term) -> list[Term]:
    return [symbol for part in _parts(*terms) for size in shape(part) for symbol in free_symbols(size)]


def needs(*terms: Term) -> list[Term]:
    """The symbols and sizes that give these terms a value."""
    functions = [part.args[0] for part in _parts(*terms) if head(part) == "call"]
    symbols = [symbol for term in terms for symbol in free_symbols(term) if symbol not in functions]
    return list(dict.fromkeys(symbols + _sizes(*terms)))


class Signature:
    """`keywords` has what the results need. `spelt` adds the sizes, and what only the conditions need."""

    def __init__(self, results: tuple[Term, ...], conditions: list[Term], context: Context) -> None:
        self.context = context
        needed, symbols = needs(*results), needs(*results, *conditions)
        self.optional = {symbol for symbol in needed if _is_free(symbol, results, context)}
        self.axes: dict[Term, tuple[Any, ...]] = {s: shape(s) if s.is_Matrix else () for s in symbols}
        for part in _parts(*conditions, *results):
            if head(part) == "member":
                self.axes[part.args[0]] = (context.indices.get(part.args[1]), *shape(part))
        self.sources: dict[Term, tuple[Term, int]] = {}  # a size, and the array and axis that give it
        for array in (symbol for symbol in needed if symbol not in self.optional):
            for axis, size in enumerate(self.axes[array]):
                if size is not None and size.is_Symbol:
                    self.sources.setdefault(size, (array, axis))
        lengths = dict.fromkeys(size for sizes in self.axes.values() for size in sizes if size is not None)
        self.counts = {*_sizes(*results), *(symbol for size in lengths for symbol in free_symbols(size))}
        order = {symbol: at for at, symbol in enumerate(context.symbols.values())}
        self.compound = [size for size in lengths if args(size)]
        self.measured = {symbol for size in self.compound for symbol in free_symbols(size)}
        wanted = sorted({*symbols, *self.counts}, key=lambda s: (order.get(s, len(order)), str(s)))
        wanted.sort(key=lambda s: (s in self.sources, s not in needed, s in self.optional | self.measured))
        taken: set[str] = set()
        self.spelt = {symbol: unique(identifier(symbol.name), taken) for symbol in wanted}
        self.keywords = {s: word for s, word in self.spelt.items() if s in needed and s not in self.sources}
        taken = set(NAMESPACE)
        self.names = {symbol: unique(word, taken) for symbol, word in self.spelt.items()}
        self.aliases = {
            identifier(name): self.spelt[whole]
            for name, whole in context.families.items()
            if whole in self.spelt and identifier(name) not in self.spelt.values()
        }

    def sizes(self, parameters: list[Term]) -> dict[str, str]:
        """The code that gives each size as an integer."""
        measured = {n: f"{self.names[a]}.shape[{axis}]" for n, (a, axis) in self.sources.items()}
        given = {size: f"int({self.names[size]})" for size in parameters if size in self.counts}
        return {self.names[size]: code for size, code in (measured | given).items()}

    def _written(self, size: Term | None) -> int | str | None:
        return None if size is None else int(size) if size.is_Integer else self.spelt.get(size, str(size))

    def sums(self) -> list[Size]:
        def names(term: Term) -> tuple[str, ...]:
            powers = term.as_powers_dict().items()
            return tuple(self.spelt[size] for size, times in powers if size.is_Symbol for _ in range(times))

        return [
            Size(str(size), {names(term): int(times) for term, times in size.as_coefficients_dict().items()})
            for size in self.compound
        ]

    def arguments(self, parameters: list[Term], verified: set[tuple[Term, str]]) -> dict[str, Argument]:
        found = {}
        for symbol in (symbol for symbol in self.spelt if symbol not in self.sources):
            tests = ("positive", "integer") if symbol in self.counts else declared_tests(symbol, self.context)
            implied = tuple(name for name in tests if (symbol, name) in verified)
            absent = "zero" if symbol in self.optional else "measured" if symbol in self.measured else "error"
            found[self.spelt[symbol]] = Argument(
                tuple(map(self._written, self.axes.get(symbol, ()))),
                tuple(name for name in tests if name not in implied),
                implied,
                absent if symbol in parameters else "ignored",
            )
        return found
