"""Finding the steps between two equal terms: rewrite each until they meet."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product as combinations

from derive.engine.algebra import Path
from derive.engine.blocks import BLOCKS, block_determinants
from derive.engine.collecting import LIKENESSES, Keys, opened
from derive.engine.givens import defined_in, eliminating, equations, hypotheses, unfolding
from derive.engine.laws import DIFFERENTIATING, EXPANDING, FRACTIONS, OPENING, TIDYING
from derive.engine.logarithms import EXP_LAWS, LOG_LAWS, PRODUCT_LAWS
from derive.engine.moments import MOMENTS
from derive.engine.monomials import monomial, product, size
from derive.engine.rules import Match, Rule, last_line, moves
from derive.engine.sums import ALL_ROWS_TO_MATRICES, SUM_LAWS
from derive.errors import LimitError
from derive.terms import (
    ONE,
    Context,
    Term,
    add,
    eq,
    factors,
    head,
    identity,
    inverse,
    mul,
    shape,
    sub,
)

SHORT = 3  # steps in a proof that is not worth bettering


def _scalar_out(m: Match) -> Term | None:
    """`u v^T w z^T` as `(v^T w) u z^T`."""
    parts = opened(m.term)
    for start, end in combinations(range(len(parts.chain)), repeat=2):
        run, rest = parts.chain[start : end + 1], parts.chain[:start] + parts.chain[end + 1 :]
        if run and rest and shape(run[0])[0] is ONE and shape(run[-1])[1] is ONE:
            return product(parts.scalar(), mul(*run), mul(*rest))
    return None


def _absorbed(inverse_first: bool) -> Rule:
    """`(A + B)^{-1} B = I - (A + B)^{-1} A`, where B is the longer term."""

    def result(m: Match) -> Term | None:
        longest = max(m.A.args, key=lambda term: (sum(map(size, monomial(term).chain)), str(term)))
        parts = monomial(longest)
        if parts.chain != factors(m.B):
            return None
        m.C = add(*(term for term in m.A.args if term != longest))
        m.D, pair = longest, (inverse(m.A), m.C)
        whole = sub(identity(shape(m.A)[0]), product(*(pair if inverse_first else pair[::-1])))
        return product(inverse(parts.scalar()), whole)

    reason = "add and subtract $<C>$ beside $<D>$, and cancel the inverse"
    return Rule(
        "add and subtract to cancel the inverse",
        reason,
        "A.I * B" if inverse_first else "B * A.I",
        result,
        lambda m: head(m.A) == "add",
    )


ABSORBING = (_absorbed(True), _absorbed(False))
_LAST_RESORTS = (
    Rule(
        "move the scalar",
        r"a $1 \times 1$ product is a scalar and moves to the front",
        "mul(...)",
        _scalar_out,
    ),
    Rule(
        "write out the pseudoinverse",
        "$<A>$ has full column rank",
        "pinv(A)",
        "(A.T * A).I * A.T",
        {"A": "full column rank"},
    ),
    Rule(
        "write out the pseudoinverse",
        "$<A>$ has full row rank",
        "pinv(A)",
        "A.T * (A * A.T).I",
        {"A": "full row rank"},
    ),
    Rule(
        "write out the norm",
        "a norm is the root of an inner product",
        "norm(A, 2)",
        "(A.T * A) ** (1 / 2)",
        lambda m: shape(m.A)[1] is ONE,
    ),
    Rule("write out the sigmoid", "definition of the sigmoid", "sigmoid(a)", "1 / (1 + exp(-a))"),
)


def _premises(claim: Term, context: Context) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Ways to use what is given, sparing ones first: rules to try before all others, and after."""
    names, known = defined_in(claim, context), equations(context)
    for count in range(len(names) + 1):
        unfold = unfolding(names[:count], context)
        yield [*hypotheses(context), *unfold], []
        if known:
            yield [*hypotheses(context, backwards=True), *unfold], []
            yield (
                unfold,
                [rule for equation in known for rule in eliminating(context.unfold(equation), context)],
            )
    for name in names:  # of `x := A^{-1} b`, it may be enough that `A x = b`
        first, *rest = factors(context.definitions[name].body)
        if head(first) == "inverse" and rest and not context.definitions[name].parameters:
            unfold = unfolding([other for other in names if other != name], context)
            equation = last_line(eq(mul(first.args[0], name), mul(*rest)), unfold, context)
            yield unfold, eliminating(equation, context)


def path(term: Term, rules: list[Rule], context: Context) -> Path:
    lines = [(term, "")]
    with suppress(LimitError):  # the lines so far may still meet the other side
        lines.extend(moves(term, rules, context))
    return lines


def _joined(left: Path, right: Path, context: Context) -> tuple[Path, Path] | None:
    """The two paths, cut where they first meet, with the first going on to the end of the second."""
    options = []
    for likenesses in ((), ("mul",), ("mul", "trace")):
        key = Keys(context, likenesses)
        places = {key(line): at for at, (line, _) in reversed(list(enumerate(right)))}
        for at, (line, _) in enumerate(left):
            if (other := places.get(key(line))) is not None:
                reason = LIKENESSES[likenesses[-1]] if likenesses else "rearrange"
                bridge = [(right[other][0], reason)] if line != right[other][0] else []
                options.append(([*left[: at + 1], *bridge], right[: other + 1]))
    return min(options, key=_length, default=None)


def _length(paths: tuple[Path, Path]) -> int:
    return sum(10 + size(line) for line, _ in paths[0] + paths[1])


def meeting(left: Term, right: Term, context: Context, absorb: bool = True) -> tuple[Path, Path] | None:
    """A path from each side to one common line, if the rules find it."""
    claim, found = eq(left, right), []
    laws = [
        *DIFFERENTIATING, *TIDYING, *MOMENTS, *OPENING, *BLOCKS, *block_determinants(claim), *ALL_ROWS_TO_MATRICES,
        *EXP_LAWS, *PRODUCT_LAWS, *EXPANDING, *LOG_LAWS, *SUM_LAWS,
    ]  # fmt: skip
    for first, last in _premises(claim, context):
        rules = [*first, *laws, *last, *ABSORBING * absorb, *FRACTIONS, *_LAST_RESORTS]
        if paths := _joined(path(left, rules, context), path(right, rules, context), context):
            found.append(paths)
            if len(paths[0] + paths[1]) - 2 <= SHORT:
                break
    return min(found, key=_length, default=None)
