"""An instance: values for symbols, from which terms are evaluated."""

from collections.abc import Callable, Mapping
from random import Random

from flint import arb, ctx

from derive.judge.refuter import numbers
from derive.judge.refuter.numbers import Number, OutOfReach, Undefined, Value, like, scalar
from derive.judge.refuter.setting import Setting, root_of
from derive.operations import SELECTIONS
from derive.printing.latex import plain
from derive.terms import Term, args, head, shape

Rule = Callable[["Instance", Term], Value]


class Instance:
    """Values for symbols, and a memory of the terms worked out from them."""

    def __init__(
        self, rules: Mapping[str, Rule], setting: Setting, values: dict[Term, Value], seed: int
    ) -> None:
        self.rules = rules  # by operation
        self.setting = setting
        self.values = values
        self.seed = seed  # picks the opaque functions, and the distributions that are known only by moments
        self._known: dict[Term, Value] = {}
        self._parent: tuple[Instance, Term] | None = None

    def bind(self, symbol: Term, value: Value) -> "Instance":
        """This instance with one value changed. What does not depend on it is not worked out again."""
        child = self.having(self.values | {symbol: value})
        child._parent = self, symbol
        return child

    def having(self, values: dict[Term, Value]) -> "Instance":
        return Instance(self.rules, self.setting, values, self.seed)

    def assign(self, variable: Term, value: Value) -> "Instance":
        """Like `bind`, for a variable that may be part of a symbol, or a power of one."""
        name, parts = head(variable), args(variable)
        if name == "symbol":
            return self.bind(variable, value)
        if name in SELECTIONS:
            whole = self.values[root := root_of(variable)]
            entries = whole.entries()
            places = self.bind(root, like(whole, range(len(entries)))).value(variable)
            for place, entry in zip(places.entries(), value.entries()):
                entries[int(place)] = entry
            return self.bind(root, like(whole, entries))
        if name == "inverse":
            return self.assign(parts[0], numbers.inverse(value))
        if name == "pow" and not variable.is_Matrix and head(parts[1]) == "number":
            size = numbers.power(abs(value[0, 0]), 1 / self.number(parts[1]))
            return self.assign(parts[0], scalar(size * numbers.sign(self.number(parts[0]))))
        raise OutOfReach(f"the term {plain(variable)} cannot be varied on its own")

    def value(self, term: Term) -> Value:
        found = self._known.get(term)
        if found is None:
            if self._parent and self._parent[1] not in self.setting.symbols(term):
                found = self._parent[0].value(term)
            else:
                try:
                    found = self.rules[head(term)](self, term)
                except Undefined as undefined:
                    undefined.term = term if undefined.term is None else undefined.term
                    raise
                self.setting.spend((1 + found.nrows() * found.ncols() // 32) * (1 + ctx.prec // 400))
            self._known[term] = found
        return found

    def is_extreme(self) -> bool:
        """Whether a value so far is so small or large that its effect on another may be lost in rounding."""
        sizes = (abs(arb(x)) for value in self._known.values() for x in value.entries())
        return any(x > 0 and abs(x.log()) > ctx.prec // 16 for x in sizes)

    def number(self, term: Term) -> Number:
        return self.value(term)[0, 0]

    def whole(self, term: Term) -> int:
        found = term.p if term.is_Integer else numbers.whole(self.number(self.setting.context.unfold(term)))
        if found is None:
            raise Undefined
        return int(found)

    def size(self, term: Term) -> tuple[int, int]:
        rows, columns = map(self.whole, shape(term))
        if min(rows, columns) < 1:
            raise Undefined(term=term)
        numbers.check_size(rows, columns)
        return rows, columns

    def position(self, index: Term, count: int) -> int:
        if not 1 <= (found := self.whole(index)) <= count:
            raise Undefined
        return found - 1

    def chance(self, symbol: Term) -> Random:
        return Random(f"{self.seed} {symbol.name}")
