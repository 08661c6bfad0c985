"""Drawing instances that meet the declarations."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from random import Random
from typing import NamedTuple

from derive.errors import DeriveError
from derive.judge.refutation import draws, numbers, solving
from derive.judge.refutation.conditions import written_conditions
from derive.judge.refutation.derivatives import increment
from derive.judge.refutation.draws import Style
from derive.judge.refutation.evaluation import Instance
from derive.judge.refutation.numbers import Undefined, Value, scalar
from derive.judge.refutation.requirements import Requirement, Unmet, closure, declared, required_by
from derive.judge.refutation.setting import AVERAGES, Setting
from derive.terms import ONE, Term, args, head, shape, subterms

_RIGID = {"orthonormal columns", "rank deficient", "binary", "identity", "all ones"}  # never solved for
_NONE: frozenset[str] = frozenset()


class Plan(NamedTuple):
    """What kind of instance to draw."""

    styles: tuple[Style, ...]  # each symbol takes one of them
    smallest: int = 2  # of the sizes
    spread: int = 0  # how many sizes may be passed over between the smallest and the largest


class Sampler:
    def __init__(self, setting: Setting, terms: Iterable[Term], premises: Sequence[Term] = ()) -> None:
        self.setting = setting
        self.symbols: dict[Term, None] = {}
        self.sizes: dict[Term, None] = {}
        self.properties: dict[Term, frozenset[str]] = {}
        self.requirements: list[Requirement] = []
        self.orders: list[tuple[Term, Term]] = []  # pairs of sizes, the larger first
        self._families: set[Term] = set()
        self._fixed_size = 0  # the largest that is written as a number
        self._fragile: dict[Term, bool] = {}  # symbols that made a term undefined, and whether by lost rank
        for term in (*terms, *premises):
            self._include(term)
        self._adopt([*declared(setting.context)])
        for premise in premises:
            for requirement in required_by(premise):
                self.require(requirement)

    def _include(self, term: Term) -> None:
        context, counters = self.setting.context, set()
        for part in subterms(term):
            name, lengths = head(part), list(shape(part)) if part.is_Matrix and not args(part) else []
            if name == "symbol" and part not in self.symbols:
                self.symbols[part] = None
                lengths += [context.indices[part]] if part in context.indices else []
                for parameter in context.functions.get(part, ()):
                    self._include(parameter)
            elif name in ("sum", "product", "unit"):
                counters.add(part.args[1] if name != "unit" else ONE)
                lengths = list(part.args[1 + (name != "unit") :])
            elif name == "member":
                self._families.add(part.args[0])
            elif name == "differential":
                self._include(increment(part.args[1]))
            elif name in AVERAGES:
                self.include_sources(part)
            for length in lengths:
                if length.is_Integer:
                    self._fixed_size = max(self._fixed_size, length.p * part.is_Matrix)
                elif length not in self.sizes:
                    named = [size for size in subterms(context.unfold(length)) if head(size) == "symbol"]
                    self.sizes |= {s: None for s in named if s not in counters and s not in context.indices}

    def include_sources(self, term: Term) -> None:
        setting = self.setting
        for source in setting.sources(frozenset().union(*map(setting.symbols, args(term)))):
            for part in (source, *setting.parts(source)):
                self._include(part)

    def _adopt(self, waiting: list[Requirement]) -> None:
        """Take on the requirements that bear on the symbols so far, and on any that they bring in."""
        context, symbols = self.setting.context, self.setting.symbols
        for definition in context.definitions.values():
            if not definition.parameters and written_conditions([definition.body]):
                waiting.append(Requirement(context.unfold(definition.body), _NONE))
        all_sizes = {size for symbol in context.symbols.values() for size in shape(symbol)}
        for requirement in waiting:
            self._order(requirement)
        while True:
            present = self.symbols.keys() | self.sizes.keys()
            about = [symbols(r.term) - all_sizes or symbols(r.term) for r in waiting]
            taken = [r for r, names in zip(waiting, about) if not names or not present.isdisjoint(names)]
            if not taken:
                break
            waiting = [requirement for requirement in waiting if requirement not in taken]
            for requirement in taken:
                self.require(requirement)
        self.sizes |= {symbol: None for symbol in self.symbols if symbol in all_sizes}

    def require(self, requirement: Requirement) -> None:
        term, names = requirement.term, requirement.properties
        if head(term) == "symbol" and "zero" not in names:
            self.properties[term] = self.properties.get(term, _NONE) | names
        else:
            self._include(term)
            self.requirements.append(requirement)

    def _order(self, requirement: Requirement) -> None:
        rows, columns = shape(requirement.term)
        for name, pair in (("full column rank", (rows, columns)), ("full row rank", (columns, rows))):
            if name in requirement.properties and rows != columns and head(rows) == head(columns) == "symbol":
                self.orders.append(pair)

    def assuming(self, symbol: Term, name: str) -> None:
        self.require(extra := Requirement(symbol, closure(name)))
        self._order(extra)

    def blame(self, undefined: Undefined) -> None:
        """Make a term that did not exist likelier to exist next time."""
        for symbol in self.setting.symbols(undefined.term):
            self._fragile[symbol] = self._fragile.get(symbol, True) and undefined.singular

    def instance(self, plan: Plan, seed: int, retry: int = 0) -> Instance:
        chance = Random(seed)
        at = Instance(self.setting, self._draw_sizes(plan, chance, retry), seed)
        return self.redraw(at, [symbol for symbol in self.symbols if symbol not in self.sizes], plan, chance)

    def _draw_sizes(self, plan: Plan, chance: Random, retry: int) -> dict[Term, Value]:
        names, symbols = list(self.sizes), self.setting.symbols
        about_sizes = [r for r in self.requirements if r.properties and symbols(r.term) <= self.sizes.keys()]
        ranked = self._ranked()
        for tries in range(60):
            pool = range(plan.smallest + 1, plan.smallest + len(names) + plan.spread + tries * tries // 30)
            lengths = sorted([plan.smallest, *chance.sample(pool, max(len(names) - 1, 0))], reverse=True)
            lengths = [length + tries // 20 * tries for length in lengths]
            if retry % 4 == 3 or (retry % 2 and self._fixed_size):  # a Gram matrix may need many more rows
                lengths[0] = sum(lengths) + self._fixed_size
                lengths[1:] = [length + self._fixed_size * (retry % 4 == 1) for length in lengths[1:]]
            order = ranked(chance if plan.spread or retry or tries else None)
            at = Instance(self.setting, {name: scalar(k) for name, k in zip(order, lengths)}, 0)
            for requirement in about_sizes:
                if requirement.is_equation and not requirement.is_met(at):
                    at = self._solve(at, [(requirement, None)], names, chance) or at
            unmet = [r for r in about_sizes if not r.is_met(at)]
            if not unmet and all(numbers.whole(v[0, 0]) and v[0, 0] > 0 for v in at.values.values()):
                return at.values
        raise Unmet((unmet or about_sizes)[0], forced=not symbols((unmet or about_sizes)[0].term))

    def _ranked(self):
        def ranked(chance: Random | None) -> list[Term]:
            """The sizes from the largest down, in an order that the declared ranks allow."""
            sorter = TopologicalSorter(dict.fromkeys(self.sizes, ()))
            for larger, smaller in self.orders:
                sorter.add(smaller, larger)
            try:
                sorter.prepare()
            except CycleError as cycle:
                sizes = " and ".join(sorted({size.name for size in cycle.args[1]}))
                raise DeriveError(
                    f"the declared ranks need {sizes} to be equal: give them one name"
                ) from None
            order, ready = [], list[Term]()
            while ready := [*ready, *sorter.get_ready()]:
                order.append(ready.pop(chance.randrange(len(ready)) if chance else 0))
                sorter.done(order[-1])
            return [size for size in order if size in self.sizes]

        return ranked

    def redraw(self, at: Instance, symbols: Sequence[Term], plan: Plan, chance: Random) -> Instance:
        """The instance with new values for these symbols."""
        drawn = {symbol: self._draw(at, symbol, plan, chance) for symbol in symbols}
        return self.repair(at.having(at.values | drawn), symbols, plan, chance)

    def _draw(self, at: Instance, symbol: Term, plan: Plan, chance: Random) -> Value:
        if (size := self.setting.context.indices.get(symbol)) is not None:
            return scalar(chance.randint(1, at.whole(size)))
        style, names = chance.choice(plan.styles), self.properties.get(symbol, _NONE)
        if symbol in self._fragile and chance.random() < 0.7:
            if not self._fragile[symbol]:
                style = chance.choice([draws.FRACTIONS, draws.FRACTIONS, draws.POSITIVE, draws.LARGE])
                square = symbol.is_Matrix and len(set(shape(symbol))) == 1
                names |= (
                    closure("positive definite") if square and not names and chance.random() < 0.4 else _NONE
                )
            elif style.loses_rank or style is draws.SPARSE:
                style = draws.SMALL
        size, members = at.size(symbol), []
        count = 2 + max([3, *map(at.whole, self.sizes)]) if symbol in self._families else 1
        for _ in range(8 * count):
            value = draws.draw(size, names, style, chance)
            self.setting.spend(1 + size[0] * size[1] // 32)
            if not names or draws.meets(value, names):
                members.append(value)
            if len(members) == count:
                return (
                    value
                    if count == 1
                    else numbers.matrix(count * size[0], size[1], numbers.stack(members).entries())
                )
        raise Unmet(Requirement(symbol, names), forced=_conflict(symbol, names))

    def repair(self, at: Instance, movable: Sequence[Term], plan: Plan, chance: Random) -> Instance:
        """The instance with some of the movable symbols solved for, so that it meets each requirement."""
        drawn, equations = at, list[tuple[Requirement, Value]]()
        for requirement in self.requirements:
            if not requirement.is_met(at):
                target = None
                if not requirement.is_equation:  # any value with the properties will do
                    style = chance.choice([*plan.styles, draws.TINY])
                    target = draws.draw(at.size(requirement.term), requirement.properties, style, chance)
                solved = self._solve(at, [*equations, (requirement, target)], movable, chance)
                if solved is None:
                    raise Unmet(requirement)
                at = solved
            if requirement.is_equation:
                equations.append((requirement, None))
        if at is not drawn and (missed := self.missed(at)):
            raise Unmet(missed)
        return at

    def missed(self, at: Instance) -> Requirement | None:
        own = [Requirement(s, names) for s, names in self.properties.items() if s not in self._families]
        drawn = [r for r in own if r.term in at.values and r.term not in self.setting.context.functions]
        return next((r for r in (*drawn, *self.requirements) if not r.is_met(at)), None)

    def _solve(
        self, at: Instance, goals: list[tuple[Requirement, Value]], movable: Sequence[Term], chance: Random
    ) -> Instance | None:
        """Meet the last goal and keep the others. A goal without a target is an equation."""
        setting, last = self.setting, goals[-1][0]
        involved = frozenset().union(*(setting.symbols(requirement.term) for requirement, _ in goals))
        free = [s for s in movable if s in involved and s not in setting.context.indices]
        free = [s for s in free if self.properties.get(s, _NONE).isdisjoint(_RIGID)]
        singles = [s for s in chance.sample(free, len(free)) if s in setting.symbols(last.term)]
        if chance.random() < 0.7:
            singles.sort(key=lambda symbol: symbol not in setting.context.unknowns)

        def residual(here: Instance) -> Value:
            gaps = [_gap(v, r.properties, target) for r, target in goals for v in r.values(here)]
            entries = [entry for gap in gaps for entry in gap.entries()]
            return numbers.matrix(1, len(entries), entries)

        nonlinear = []
        for group in [[symbol] for symbol in singles] + [free] * (len(free) > 1 and bool(singles)):
            moves = [move for s in group for move in solving.moves_of(at, s, self.properties.get(s, _NONE))]
            chance.shuffle(moves)
            if any(setting.degree(r.term, dict.fromkeys(group, 1)) > 1 for r, _ in goals):
                nonlinear += [moves] * all("integer" not in self.properties.get(s, _NONE) for s in group)
                continue
            if (
                "nonnegative" in (names := self.properties.get(group[0], _NONE))
                or "positive semidefinite" in names
            ):
                moves[:0] = [(group[0], at.values[group[0]])] * chance.randrange(2)  # scaling keeps the sign
            solved, _ = solving.solve_linear(at, residual, moves)
            if solved and self._keeps_properties(solved, group):
                return solved
        if nonlinear and last.is_equation:
            solved = solving.solve_smooth(at, residual, nonlinear[-1 if chance.random() < 0.3 else 0])
            return solved if solved and self._keeps_properties(solved, free) else None
        return None

    def _keeps_properties(self, at: Instance, symbols: list[Term]) -> bool:
        return all(draws.meets(at.values[symbol], self.properties.get(symbol, _NONE)) for symbol in symbols)


def _gap(value: Value, properties: frozenset[str], target: Value | None) -> Value:
    if target is not None:
        return value - target
    return value if "zero" in properties else value - draws.patterned(value, properties)


def _conflict(symbol: Term, names: frozenset[str]) -> bool:
    return "rank deficient" in names and not names.isdisjoint({"full column rank", "full row rank"})
