"""Finding the steps between two equal terms: rewrite each until they meet."""

from collections.abc import Iterator, Sequence
from itertools import combinations, groupby, pairwise

from derive.engine.moves.blocks import BLOCKS, determinants
from derive.engine.moves.definitions import (
    defined_in,
    eliminating,
    equations,
    hypotheses,
    occurs,
    replacing,
    unfolding,
)
from derive.engine.moves.expand_and_factor import (
    COLLECT,
    DIFFERENTIATING,
    EXPANDING,
    FACTOR,
    FRACTIONS,
    MULTIPLY_OUT,
    TIDYING,
)
from derive.engine.moves.like_terms import LIKENESSES, Keys, opened
from derive.engine.moves.logarithms import EXP_LAWS, LOG_LAWS, PRODUCT_LAWS
from derive.engine.moves.matrix_identities import CANCELLING, OPENING
from derive.engine.moves.moments import MOMENTS
from derive.engine.moves.sums import ALL_ROWS_TO_MATRICES, SUM_LAWS
from derive.engine.rewriting import Match, Rule, last_line, law_moves, move, rewritten
from derive.engine.strategies.simplify import Path, path, tidy
from derive.judge import is_proved
from derive.operations import BINDERS, DERIVATIVES
from derive.printing.latex import plain
from derive.terms import add, inverse, neg, summands, zero
from derive.terms.binders import subterms
from derive.terms.build import eq, factors, is_zero, mul, sub, symbol, transpose
from derive.terms.declarations import Context
from derive.terms.nodes import head
from derive.terms.products import product, size
from derive.terms.properties import has
from derive.terms.shapes import ONE, Term, is_square, shape

REARRANGE = "rearrange"


def _scalar_out(m: Match) -> Term | None:
    """`u v^T w z^T` as `(v^T w) u z^T`."""
    parts = opened(m.term)
    for start, end in combinations(range(len(parts.chain)), 2):
        run, rest = parts.chain[start : end + 1], parts.chain[:start] + parts.chain[end + 1 :]
        if rest and shape(run[0])[0] is ONE and shape(run[-1])[1] is ONE:
            return product(parts.scalar(), mul(*run), mul(*rest))
    return None


def _diagonals_sorted(m: Match) -> Term | None:
    runs = groupby(m.term.args, lambda f: f.is_Matrix and is_square(f) and has("diagonal", f, m.context))
    order = tuple(factor for commute, run in runs for factor in (sorted(run, key=plain) if commute else run))
    return None if order == m.term.args else mul(*order)


def _sherman_morrison(m: Match) -> Term | None:
    for update in summands(m.A):
        parts, rest = (
            opened(update),
            add(zero(shape(m.A)), *(term for term in summands(m.A) if term != update)),
        )
        if len(parts.chain) == 2 and shape(parts.chain[0])[1] is ONE and has("invertible", rest, m.context):
            (u, v), c, base = parts.chain, parts.scalar(), inverse(rest)
            return add(
                base, product(neg(c), inverse(add(ONE, product(c, mul(v, base, u)))), base, u, v, base)
            )
    return None


RANK_ONE = move(
    "use the Sherman–Morrison formula", ("the Sherman–Morrison formula", "A.I", _sherman_morrison)
)
_LAWS = (
    *DIFFERENTIATING,
    *CANCELLING,
    *MOMENTS,
    *TIDYING,
    *OPENING,
    *BLOCKS,
    *ALL_ROWS_TO_MATRICES,
    *EXP_LAWS,
)
_LONGER_LAWS = (*PRODUCT_LAWS, *EXPANDING, *LOG_LAWS, *SUM_LAWS)
_LAST_RESORTS = (
    *move(r"a $1 \times 1$ product is a scalar and moves to the front", ("", "mul(...)", _scalar_out)),
    *move("diagonal matrices commute", ("", "mul(...)", _diagonals_sorted)),
    *FRACTIONS,
    *law_moves("write out the definition", use="prove"),
    *move("write out the definition", ("definition of the sigmoid", "sigmoid(a)", "1 / (1 + exp(-a))")),
    *move("$e^{-a} = 1 / e^a$", ("", "exp(-a)", "1 / exp(a)")),
)
_BACKWARDS = {
    MULTIPLY_OUT: FACTOR,
    COLLECT: "split the terms",
    "write the squared norm as an inner product": "write the inner product as a squared norm",
    "write out the power": "write it as a power",
    "differentiate": "recognise the derivative",
    "write the sum over $i$ with matrices": "write it as a sum over $i$",
}


def _premises(claim: Term, context: Context) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Ways to use what is given, sparing ones first: rules to try before all others, and after."""
    names, known = defined_in(claim, context), equations(context)
    # That a defined matrix is symmetric is to be shown from its definition, not quoted.
    fewest = len(names) if transpose(claim.args[0]) == claim.args[1] else 0
    for count in range(fewest, len(names) + 1):
        if count:
            yield from _as_a_solution(names[count - 1], names, context)
        unfold = unfolding(names[:count], context)
        yield [*hypotheses(context), *unfold], []
        if known:
            yield [*hypotheses(context, backwards=True), *unfold], []
            yield unfold, [rule for one in known for rule in eliminating(context.unfold(one), context)]


def _as_a_solution(
    name: Term, names: list[Term], context: Context
) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Of `x := A^{-1} (b + c)` it is often enough, and much shorter, that `A x = b + c`."""
    first, *rest = factors(context.definitions[name].body)
    if head(first) == "inverse" and "add" in map(head, rest) and not context.definitions[name].parameters:
        unfold = unfolding([other for other in names if other != name], context)
        equation = last_line(eq(mul(first.args[0], name), mul(*rest)), unfold, context)
        yield unfold, eliminating(equation, context)


def backwards(lines: Path) -> Path:
    """The steps from a path's last line to its first."""
    return [(line, _BACKWARDS.get(reason, reason)) for (line, _), (_, reason) in pairwise(lines)][::-1]


def _bridged(left: Path, right: Path, reason: str) -> tuple[Path, Path]:
    """Paths whose last lines are alike, made to end in the same one. Reordering needs no step of its own."""
    if left[1:] and (reason == REARRANGE or reason in left[-1][1]):
        return [*left[:-1], (right[-1][0], left[-1][1])], right
    if right[1:] and (reason == REARRANGE or reason in right[-1][1]):
        return left, [*right[:-1], (left[-1][0], right[-1][1])]
    return [*left, (right[-1][0], reason)], right


def _joined(left: Path, right: Path, context: Context) -> tuple[Path, Path] | None:
    """The two paths, cut where they first meet."""
    options = []
    for likenesses in ((), ("mul",), ("mul", "trace")):
        key, reason = Keys(context, likenesses), LIKENESSES[likenesses[-1]] if likenesses else REARRANGE
        places = {key(line): at for at, (line, _) in reversed(list(enumerate(right)))}
        for at, (line, _) in enumerate(left):
            if (other := places.get(key(line))) is not None:
                options.append(_bridged(left[: at + 1], right[: other + 1], reason))
                break
    if not options and is_zero(last_line(sub(left[-1][0], right[-1][0]), FRACTIONS, context)):
        return [*left, (right[-1][0], "bring to a common denominator")], right
    return min(options, key=_length, default=None)


def _length(paths: tuple[Path, Path]) -> int:
    return sum(10 + size(line) for line, _ in paths[0] + paths[1])


def _search(left: Term, right: Term, context: Context, extra: Sequence[Rule]) -> tuple[Path, Path] | None:
    claim = eq(left, right)
    for first, last in _premises(claim, context):
        rules = [
            *first,
            *(extra if extra is RANK_ONE else ()),
            *_LAWS,
            *determinants(claim),
            *_LONGER_LAWS,
            *last,
            *extra,
            *_LAST_RESORTS,
        ]
        if paths := _joined(path(left, rules, context), path(right, rules, context), context):
            return paths
    return None


def _shared_brackets(left: Term, right: Term, context: Context) -> list[Term]:
    """The sums of matrices that stand in both terms, longest first."""
    sums = [part for part in subterms(eq(left, right)) if head(part) == "add" and part.is_Matrix]
    binds = any(
        head(part) in (*BINDERS, *DERIVATIVES, "expectation", "covariance")
        for part in subterms(eq(left, right))
    )
    shared = [
        part
        for part in sums
        if part not in (left, right) and all(occurs(part, side, context) for side in (left, right))
    ]
    return [] if binds else sorted(shared, key=size, reverse=True)


def meeting(
    left: Term, right: Term, context: Context, extra: Sequence[Rule] = ()
) -> tuple[Path, Path] | None:
    """A path from each side to one common line. Brackets that both sides have stay closed, if they can."""
    if brackets := _shared_brackets(left, right, context):
        inner, key = context.copy(), Keys(context)
        names = {bracket: symbol(f"#{at}", shape(bracket)) for at, bracket in enumerate(brackets)}
        for bracket, name in names.items():
            written = context.unfold(bracket)
            if key(tidy(written, context)) == key(tidy(transpose(written), context)):
                inner.declare(name, "symmetric")
        close = [replacing(bracket, name, name.name) for bracket, name in names.items()]
        reopen = [replacing(name, bracket, "") for bracket, name in names.items()]
        paths = _search(last_line(left, close, inner), last_line(right, close, inner), inner, extra)
        if paths and not any("#" in reason for _, reason in paths[0] + paths[1]):
            first, second = (
                [(side, ""), *((rewritten(line, reopen, inner), why) for line, why in lines[1:])]
                for side, lines in zip((left, right), paths)
            )
            return first, second
    return _search(left, right, context, extra)


def shortened(paths: tuple[Path, Path], context: Context) -> tuple[Path, Path]:
    """Two paths again, if they are shorter with each projector kept as its letter."""
    sides, inner = (paths[0][0][0], paths[1][0][0]), context.copy()
    for name in defined_in(eq(*sides), context):
        if name.is_Matrix and is_square(name) and is_proved(eq(mul(transpose(name), name), name), context):
            inner = inner.without([name])
            inner.declare(name, "symmetric")
            inner.hypotheses.append(eq(mul(name, name), name))
    is_new = inner.definitions != context.definitions and eq(*sides) not in inner.hypotheses
    return min(paths, (is_new and meeting(*sides, inner)) or paths, key=_length)
