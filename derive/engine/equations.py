"""Solving an equation that is linear in a vector or a matrix, or a simple one in a scalar."""

from itertools import islice
from typing import NamedTuple

from derive.engine.algebra import folded, simplest_path, tidy
from derive.engine.chain import Chain
from derive.engine.collecting import common_factor, opened
from derive.engine.families import Solution, solve_singular
from derive.engine.givens import defined_in, folding, hypotheses, unfolding
from derive.engine.laws import DIFFERENTIATING, MULTIPLY_OUT, TIDYING
from derive.engine.monomials import Monomial, monomial, product, size, transposed
from derive.engine.rules import MOST_MOVES, Match, Rule, moves, rewritten
from derive.engine.sums import CONSTANTS_OUT, ROWS_TO_MATRICES, SPLIT_SUM, varies
from derive.errors import DeriveError
from derive.steps import Working
from derive.terms import (
    MINUS_ONE,
    ONE,
    ZERO,
    Context,
    Term,
    add,
    div,
    entrywise_power,
    eq,
    free_symbols,
    hadamard,
    has,
    head,
    inverse,
    is_zero,
    make,
    mul,
    neg,
    ones,
    power,
    shape,
    sub,
    subterms,
    summands,
    transpose,
    zero,
)
from derive.terms.printer import latex, plain

__all__ = ["NoClosedForm", "Solution", "solve", "solve_line"]

MOST_ROUNDS = 4  # of undoing a function
_UNDOING = {
    "exp": ("take logarithms", lambda value: make("log", value)),
    "log": ("exponentiate", lambda value: make("exp", value)),
    "sigmoid": (
        "invert the sigmoid",
        lambda value: sub(make("log", value), make("log", sub(ones(shape(value)), value))),
    ),
}


class NoClosedForm(DeriveError):
    """An equation that no formula known here solves."""


class _Move(NamedTuple):
    equation: Term
    reason: str
    sidewise: bool  # each side keeps its value


class _Isolation:
    """The moves that bring an equation to `A x B = C`, found before any is shown."""

    def __init__(self, equation: Term, unknown: Term, context: Context) -> None:
        self.line, self.unknown, self.context = equation, unknown, context
        self.symbol = free_symbols(unknown)[0]
        self.moves: list[_Move] = []
        self.divisors: list[Term] = []

    def varies(self, term: Term) -> bool:
        return varies(term, self.symbol, self.context)

    def move(self, left: Term, right: Term, reason: str, sidewise: bool = False) -> None:
        if (left, right) != self.line.args:
            self.line = eq(left, right)
            self.moves.append(_Move(self.line, reason, sidewise))

    def apply(self, *rules: Rule) -> None:
        for line, reason in moves(self.line, rules, self.context):
            self.move(*line.args, reason, sidewise=True)

    def terms(self) -> list[Term]:
        return [term for side in self.line.args for term in summands(side) if not is_zero(term)]

    def multiply(self, before: Term, after: Term, reason: str) -> None:
        sides = [add(*(product(before, term, after) for term in summands(side))) for side in self.line.args]
        self.move(tidy(sides[0], self.context), tidy(sides[1], self.context), reason)

    def fail(self, why: str) -> NoClosedForm:
        return NoClosedForm(f"found no closed form for {plain(self.unknown)} in {plain(self.line)}: {why}")

    def run(self) -> tuple[list[Term], list[Term]]:
        """The factors that are left on each side of the unknown."""
        self.apply(
            *unfolding(filter(self.varies, defined_in(self.line, self.context)), self.context),
            *DIFFERENTIATING,
        )
        for _ in range(MOST_ROUNDS):
            if self.line.args[0] != self.unknown or self.varies(self.line.args[1]):
                self.open()
            before, core, after = self.gather()
            if core == self.unknown:
                if has("positive", core, self.context) and has(
                    "nonnegative", neg(self.line.args[1]), self.context
                ):
                    raise self.fail(f"no solution has {plain(core)} > 0")
                return before, after
            if before or after:
                break
            self.undo(core, self.line.args[1])
        raise self.fail("the equation is not linear in it")

    def open(self) -> None:
        """Free the unknown from denominators, inverses, sums and brackets."""
        brackets = Rule(MULTIPLY_OUT, MULTIPLY_OUT, "mul(...)", self._open_brackets, in_denominators=False)
        commuting = Rule("reorder", "a scalar commutes", "mul(...)", self._unknown_last)
        rules = [*TIDYING, CONSTANTS_OUT, *ROWS_TO_MATRICES, SPLIT_SUM, brackets, commuting]
        for _ in range(MOST_MOVES):
            before = self.line
            self.scale()
            self.cancel_matrices()
            self.turn()
            for line, reason in islice(moves(self.line, rules, self.context), 1):
                self.move(*line.args, reason, sidewise=True)
            if self.line == before:
                return

    def turn(self) -> None:
        matrices = {matrix for term in self.terms() for matrix in opened(term).chain}
        if transpose(self.symbol) in matrices and self.symbol not in matrices:
            self.move(
                *(tidy(transposed(side), self.context) for side in self.line.args), "transpose both sides"
            )

    def _open_brackets(self, m: Match) -> Term | None:
        parts = opened(m.term)
        pieces = [parts.number, *(power(*pair) for pair in parts.powers.items()), *parts.chain]
        at = next(
            (at for at, piece in enumerate(pieces) if head(piece) == "add" and self.varies(piece)), None
        )
        return (
            None
            if at is None
            else add(*(product(*pieces[:at], part, *pieces[at + 1 :]) for part in pieces[at].args))
        )

    def _unknown_last(self, m: Match) -> Term | None:
        """`(x^T a) u` as `u a^T x`."""
        parts = monomial(m.term)
        inner = [
            base for base, k in parts.powers.items() if head(base) == "mul" and k is ONE and self.varies(base)
        ]
        if len(inner) != 1 or shape(m.term)[1] is not ONE or any(map(self.varies, parts.chain)):
            return None
        row = inner[0].args
        row = row if self.varies(row[-1]) else tuple(map(transposed, row[::-1]))
        rest = {base: k for base, k in parts.powers.items() if base != inner[0]}
        return Monomial(parts.number, rest, (*parts.chain, *row)).term()

    def scale(self) -> None:
        """Multiply by what clears the unknown from denominators and leaves the shortest constants."""
        parts = [monomial(term) for term in self.terms()]
        lowest = {
            base: min(part.powers.get(base, ZERO) for part in parts) for part in parts for base in part.powers
        }
        known = {base for base, k in lowest.items() if k.p < 0 or has("invertible", base, self.context)}
        if len(parts) == 1:  # dividing a lone product by all that varies would leave nothing to solve
            known = {base for base in known if head(base) != "add" or lowest[base].p < 0}
        clearing = {base: -k for base, k in lowest.items() if base in known and self.varies(base)}
        options = [Monomial(ONE, clearing).term()]
        for part in parts:
            constants = {
                base: -k for base, k in part.powers.items() if base in known and not self.varies(base)
            }
            options.append(Monomial(1 / abs(part.number), constants | clearing).term())
        if len(parts) == 1 and parts[0].number.p < 0:
            options = list(map(neg, options))

        def length(option: Term) -> int:
            scaled = [folded(product(option, p.scalar()), self.context) for p in parts]
            return sum(size(one) + 2 * _is_fraction(one) for one in scaled if one not in (ONE, -ONE))

        best = min(options, key=length)
        # Constants that only the unknown's own coefficient carries are divided out at the end.
        if best is not ONE and (
            clearing or len(parts) != 2 or min(map(length, options)) == 0 or not _is_fraction(best)
        ):
            shown = product(inverse(best)) if _is_fraction(best) else best
            self.multiply(best, ONE, f"{'divide' if _is_fraction(best) else 'multiply'} by ${latex(shown)}$")

    def cancel_matrices(self) -> None:
        for end, side in ((0, "left"), (-1, "right")):
            edges = [monomial(term).chain[end] for term in self.terms() if term.is_Matrix]
            undone = [edge for edge in edges if head(edge) == "inverse" and self.varies(edge)]
            if (
                len(set(edges)) == 1
                and not self.varies(edges[0])
                and has("invertible", edges[0], self.context)
            ):
                undone = edges
            if undone:
                factor = tidy(inverse(undone[0]), self.context)
                pair = (factor, ONE) if side == "left" else (ONE, factor)
                self.multiply(*pair, f"multiply on the {side} by ${latex(factor)}$")

    def gather(self) -> tuple[list[Term], Term, list[Term]]:
        """Bring the unknown to the left, as one term, and take off each factor that has an inverse."""
        left, right = self.line.args if self.varies(self.line.args[0]) else self.line.args[::-1]
        terms = [*summands(left), *map(neg, summands(right))]
        moving = [term for term in terms if self.varies(term)]
        if not moving:
            raise self.fail("the equation does not depend on it")
        if sum(monomial(term).number.p < 0 for term in moving) * 2 > len(moving):
            terms, moving = list(map(neg, terms)), list(map(neg, moving))
        fixed = sorted((neg(t) for t in terms if t not in moving), key=lambda t: monomial(t).number.p < 0)
        right = tidy(add(zero(shape(left)), *fixed), self.context)
        self.move(add(*moving), right, f"bring the terms in ${latex(self.unknown)}$ to the left")
        if len(moving) > 1:
            parts = monomial(tidy(common_factor(moving), self.context))
            powers = dict(sorted(parts.powers.items(), key=lambda pair: self.varies(pair[0])))
            self.move(
                Monomial(parts.number, powers, parts.chain).term(),
                right,
                f"factor out ${latex(self.unknown)}$",
                True,
            )
        self.apply(*folding(self.context, self.symbol))
        parts = opened(self.line.args[0]) if self.symbol.is_Matrix else monomial(self.line.args[0])
        scalars = {base: k for base, k in parts.powers.items() if not self.varies(base)}
        cores = [power(*pair) for pair in parts.powers.items() if pair[0] not in scalars]
        pieces = [*cores, *parts.chain]
        places = [at for at, piece in enumerate(pieces) if self.varies(piece)]
        if len(places) != 1 or (cores and parts.chain) or head(pieces[places[0]]) == "add":
            raise self.fail("its terms do not collect into one")
        divisor = Monomial(parts.number, scalars).term()
        self.divisors += [base for base, k in scalars.items() if k.p > 0]
        self.move(mul(*pieces), product(inverse(divisor), self.line.args[1]), f"divide by ${latex(divisor)}$")
        before, after = pieces[: places[0]], pieces[places[0] + 1 :]
        return self.peel(before, 0), pieces[places[0]], self.peel(after, -1)

    def peel(self, matrices: list[Term], end: int) -> list[Term]:
        """Multiply by the inverse of these factors of the left side, or of as many as have one."""
        while matrices:
            whole = mul(*matrices)
            matrix = next(filter(self.is_invertible, (whole, matrices[end])), None)
            if matrix is None:
                break
            count = len(matrices) if matrix == whole else 1
            parts = opened(self.line.args[0]).chain
            undo, right = tidy(inverse(matrix), self.context), self.line.args[1]
            left, right = (
                (mul(*parts[count:]), product(undo, right))
                if end == 0
                else (mul(*parts[:-count]), product(right, undo))
            )
            self.move(left, right, f"${latex(matrix)}$ is invertible: multiply by its inverse")
            matrices = matrices[count:] if end == 0 else matrices[:-count]
        return matrices

    def is_invertible(self, matrix: Term) -> bool:
        forms = (matrix, rewritten(matrix, hypotheses(self.context), self.context))
        written = inverse(matrix) in subterms(self.line) if shape(matrix)[0] == shape(matrix)[1] else False
        return written or any(has("invertible", form, self.context) for form in forms)

    def undo(self, core: Term, value: Term) -> None:
        """Take one function off the unknown."""
        name = head(core)
        if name in _UNDOING:
            reason, undone = _UNDOING[name]
            self.move(core.args[0], undone(value), reason)
        elif name == "hadamard" and sum(map(self.varies, core.args)) == 1:
            inside = next(filter(self.varies, core.args))
            known = hadamard(*(factor for factor in core.args if factor != inside))
            if head(inside) == "entrywise_pow" and inside.args[1] is MINUS_ONE:
                inside, known, value = inside.args[0], value, known
            quotient = tidy(hadamard(value, entrywise_power(known, MINUS_ONE)), self.context)
            self.move(inside, quotient, "divide entry by entry")
        elif name == "pow" and not core.is_Matrix and not self.varies(core.args[1]):
            self.take_root(*core.args, value)
        elif head(self.unknown) == "pow" and core == self.symbol:
            self.take_root(core, ONE, value)
        else:
            raise self.fail("the equation is not linear in it")

    def take_root(self, base: Term, times: Term, value: Term) -> None:
        wanted = self.unknown.args[1] if head(self.unknown) == "pow" and self.unknown.args[0] == base else ONE
        root = div(wanted, times)
        if is_zero(value):
            answer = value
        elif has("positive", base, self.context) or (head(times) == "number" and times.q > 1):
            answer = power(value, root)
        elif (
            times.is_odd
            and (
                sign := next(
                    (s for s in (ONE, MINUS_ONE) if has("nonnegative", mul(s, value), self.context)), None
                )
            )
            is not None
        ):
            answer = mul(sign, power(mul(sign, value), root))
        else:
            raise self.fail(f"a root needs a sign; declare {plain(base)} > 0")
        self.move(power(base, wanted), tidy(answer, self.context), f"raise to the power ${latex(root)}$")


def _is_fraction(term: Term) -> bool:
    parts = monomial(term)
    return parts.number.q > 1 or any(k.p < 0 for k in parts.powers.values())


def solve_line(chain: Chain, unknown: Term) -> Solution:
    """Solve the equation on the chain's last line. On NoClosedForm the chain is as it was."""
    context = chain.context
    isolation = _Isolation(chain.line, unknown, context)
    before, after = isolation.run()
    context.unknowns = [isolation.symbol]
    for divisor in isolation.divisors:
        if not has("invertible", divisor, context) and divisor not in subterms(isolation.line.args[1]):
            context.declare(divisor, "invertible")
            chain.assume(rf"${latex(divisor)} \neq 0$")
    for equation, reason, sidewise in isolation.moves:
        (chain.equal if sidewise else chain.equivalent)(equation, reason)
    if before or after:
        return solve_singular(chain, unknown, before, after)
    path = simplest_path(chain.line.args[1], context)
    while path and path[-1][0] in context.definitions:  # a name for the answer is no answer
        path.pop()
    chain.follow([(eq(unknown, value), reason) for value, reason in path])
    return Solution(chain.line.args[1])


def solve(equation: Term, unknown: Term, context: Context) -> Working:
    """The solution; of a family of them, the result is the member of least norm."""
    if head(equation) != "eq":
        raise DeriveError(f"solve needs one equation, not {plain(equation)}; write it as `left = right`")
    chain = Chain(context)
    chain.start(equation)
    solution = solve_line(chain, unknown)
    if solution.family is not None:
        chain.notes.append(f"The solution of least norm is ${latex(eq(unknown, solution.value))}$.")
    return chain.finish(solution.value, name=unknown)
