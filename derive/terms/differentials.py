"""The table of differentials: one row for each operation, with the identity as a textbook writes it.

Every entry of a variable is free. A kink (abs, relu, the 1-norm, a change of rank under a pseudoinverse) is
differentiated almost everywhere, and the rules for det and for an indexed product need a value other than 0.
"""

from collections.abc import Callable
from typing import NamedTuple

from derive.terms.build import (
    add,
    column,
    diag,
    div,
    entrywise_power,
    hadamard,
    identity,
    inner,
    inverse,
    is_zero,
    mul,
    neg,
    number,
    ones,
    power,
    sub,
    trace,
    transpose,
    zero,
)
from derive.terms.context import Context
from derive.terms.nodes import args, head, make
from derive.terms.properties import has
from derive.terms.shapes import MINUS_ONE, ONE, TWO, ZERO, Term, shape
from derive.terms.walk import fresh

Differential = Callable[[Term], Term]
_LONGEST_WRITTEN_POWER = 8


class Rule(NamedTuple):
    identity: str  # LaTeX
    apply: Callable[..., Term]  # of d, the term and its operands


def _one_minus(term: Term) -> Term:
    return sub(ones(shape(term)), term)


def _less_one(exponent: Term) -> Term:
    return exponent - ONE if head(exponent) == "number" else sub(exponent, ONE)


def _raised(base: Term, exponent: Term) -> Term:
    return ones(shape(base)) if exponent is ZERO else entrywise_power(base, exponent)


def _leibniz(times: Callable[..., Term]) -> Callable[..., Term]:
    def rule(d: Differential, term: Term, *parts: Term) -> Term:
        moving = [at for at, part in enumerate(parts) if not is_zero(d(part))]
        changes = (times(*parts[:at], d(parts[at]), *parts[at + 1 :]) for at in moving)
        return add(zero(shape(term)), *changes)

    return rule


def _power(d: Differential, term: Term, base: Term, exponent: Term) -> Term:
    parts = [zero(shape(term))]
    if not is_zero(d(base)):
        parts.append(mul(exponent, hadamard(_raised(base, _less_one(exponent)), d(base))))
    if not is_zero(d(exponent)):
        parts.append(mul(hadamard(term, make("log", base)), d(exponent)))
    return add(*parts)


def _matrix_power(d: Differential, term: Term, base: Term, exponent: Term) -> Term:
    def raised(to: int) -> list[Term]:
        return [power(base, to)] if to else []

    if exponent.is_Integer and exponent.p < 0:
        return neg(mul(term, _matrix_power(d, term, base, -exponent), term))
    if exponent.is_Integer and exponent.p <= _LONGEST_WRITTEN_POWER:
        places = range(exponent.p)
        return add(
            zero(shape(term)), *(mul(*raised(r), d(base), *raised(exponent.p - 1 - r)) for r in places)
        )
    r = fresh("r", ONE, term, d(base))
    return make(
        "sum", mul(power(base, sub(r, ONE)), d(base), power(base, sub(exponent, r))), r, ONE, exponent
    )


def _pseudoinverse(d: Differential, plus: Term, a: Term) -> Term:
    rows, columns = shape(a)
    left, right = sub(identity(rows), mul(a, plus)), sub(identity(columns), mul(plus, a))
    return add(
        neg(mul(plus, d(a), plus)),
        mul(plus, transpose(plus), transpose(d(a)), left),
        mul(right, transpose(d(a)), transpose(plus), plus),
    )


def _p_norm(d: Differential, term: Term, u: Term, p: Term) -> Term:
    slope = hadamard(make("sign", u), _raised(make("abs", u), _less_one(p)))
    return div(inner(slope, d(u)), _raised(term, _less_one(p)))


def _softmax(d: Differential, s: Term, u: Term) -> Term:
    jacobian = sub(diag(s), mul(column(s), transpose(column(s))))
    return mul(jacobian, d(u)) if shape(u)[1] is ONE else mul(d(u), jacobian)


def _linear(identity_: str) -> Rule:
    """An operation that is linear in its first operand. The others are indices."""
    return Rule(identity_, lambda d, term, u, *indices: make(head(term), d(u), *indices))


def _entrywise(identity_: str, slope: Callable[..., Term]) -> Rule:
    """A function of each entry, by its slope, which is given the value and the operands."""
    return Rule(identity_, lambda d, term, u, *rest: hadamard(slope(term, u, *rest), d(u)))


_FLAT = Rule(r"d \operatorname{sign} u = 0", lambda d, term, u: zero(shape(u)))

RULES: dict[str, Rule] = {
    "add": Rule("d(U + V) = dU + dV", lambda d, t, *parts: add(*map(d, parts))),
    "mul": Rule(r"d(UV) = dU\,V + U\,dV", _leibniz(mul)),
    "hadamard": Rule(r"d(U \odot V) = dU \odot V + U \odot dV", _leibniz(hadamard)),
    "pow": Rule(r"(u^p)' = p\,u^{p-1}", _power),
    "varying exponent": Rule(r"d(u^v) = v\,u^{v-1}\,du + u^v \log u\,dv", _power),
    "matrix power": Rule(r"d(U^k) = \sum_r U^{r-1}\,dU\,U^{k-r}", _matrix_power),
    "trace of matrix power": Rule(
        r"d \operatorname{tr} U^k = k \operatorname{tr}(U^{k-1}\,dU)",
        lambda d, t, p: mul(p.args[1], trace(mul(power(p.args[0], _less_one(p.args[1])), d(p.args[0])))),
    ),
    "det of matrix power": Rule(
        r"d \det U^k = k \det U^k \operatorname{tr}(U^{-1}\,dU)",
        lambda d, t, p: mul(p.args[1], t, trace(mul(inverse(p.args[0]), d(p.args[0])))),
    ),
    "transpose": Rule(r"d(U^\top) = (dU)^\top", lambda d, t, u: transpose(d(u))),
    "inverse": Rule(r"d(U^{-1}) = -U^{-1}\,dU\,U^{-1}", lambda d, t, u: neg(mul(t, d(u), t))),
    "pinv": Rule(r"d(U^+) = -U^+\,dU\,U^+ + \dots", _pseudoinverse),
    "det": Rule(
        r"d \det U = \det U \operatorname{tr}(U^{-1}\,dU)",
        lambda d, t, u: mul(t, trace(mul(inverse(u), d(u)))),
    ),
    "log of det": Rule(
        r"d \log \det U = \operatorname{tr}(U^{-1}\,dU)",
        lambda d, t, det: trace(mul(inverse(det.args[0]), d(det.args[0]))),
    ),
    "squared norm": Rule(
        r"d\lVert u \rVert^2 = 2\,u^\top du", lambda d, t, n, _: mul(TWO, inner(n.args[0], d(n.args[0])))
    ),
    "2-norm": Rule(
        r"d\lVert u \rVert = u^\top du / \lVert u \rVert", lambda d, t, u, _: div(inner(u, d(u)), t)
    ),
    "1-norm": Rule(r"d\lVert u \rVert_1 = \operatorname{sign}(u)^\top du", _p_norm),
    "norm": Rule(
        r"d\lVert u \rVert_p^p = p\,(\operatorname{sign}(u) \odot \lvert u \rvert^{p-1})^\top du", _p_norm
    ),
    "softmax": Rule(r"ds = (\operatorname{diag}(s) - s s^\top)\,du", _softmax),
    "logsumexp": Rule(
        r"d \operatorname{logsumexp}(u) = \operatorname{softmax}(u)^\top du",
        lambda d, t, u: inner(make("softmax", u), d(u)),
    ),
    "product": Rule(
        r"d \prod_i u_i = \prod_i u_i \sum_i du_i / u_i",
        lambda d, t, u, *limits: mul(t, make("sum", div(d(u), u), *limits)),
    ),
    "block": Rule("d[U, V] = [dU, dV]", lambda d, t, width, *cells: make("block", width, *map(d, cells))),
    "trace": _linear(r"d \operatorname{tr} U = \operatorname{tr} dU"),
    "diag": _linear(r"d \operatorname{diag}(u) = \operatorname{diag}(du)"),
    "diagonal": _linear(r"d \operatorname{diag}(U) = \operatorname{diag}(dU)"),
    "entry": _linear("d(u_i) = (du)_i"),
    "row": _linear("d(u_i) = (dU)_i"),
    "column": _linear("d(U e_j) = dU e_j"),
    "member": _linear("d(U_i) = dU_i"),
    "sum": _linear(r"d \sum_i u_i = \sum_i du_i"),
    "expectation": _linear(r"d\,\mathbb{E}[u] = \mathbb{E}[du]"),
    "covariance": Rule(
        r"d \operatorname{Cov}(u, v) = \operatorname{Cov}(du, v) + \operatorname{Cov}(u, dv)",
        _leibniz(lambda u, v: make("covariance", u, v)),
    ),
    "exp": _entrywise(r"(e^u)' = e^u", lambda t, u: t),
    "log": _entrywise(r"(\log u)' = 1/u", lambda t, u: entrywise_power(u, MINUS_ONE)),
    "log of abs": Rule(
        r"(\log \lvert u \rvert)' = 1/u",
        lambda d, t, a: hadamard(entrywise_power(a.args[0], MINUS_ONE), d(a.args[0])),
    ),
    "log of sigmoid": Rule(
        r"(\log \sigma)' = 1 - \sigma", lambda d, t, s: hadamard(_one_minus(s), d(s.args[0]))
    ),
    "log of softmax": Rule(
        r"d \log \operatorname{softmax}(u) = du - \mathbf{1} \operatorname{softmax}(u)^\top du",
        lambda d, t, s: sub(d(s.args[0]), mul(inner(s, d(s.args[0])), ones(shape(s)))),
    ),
    "sigmoid": _entrywise(r"\sigma' = \sigma\,(1 - \sigma)", lambda t, u: hadamard(t, _one_minus(t))),
    "tanh": _entrywise(r"\tanh' = 1 - \tanh^2", lambda t, u: _one_minus(entrywise_power(t, TWO))),
    "sin": _entrywise(r"\sin' = \cos", lambda t, u: make("cos", u)),
    "cos": _entrywise(r"\cos' = -\sin", lambda t, u: neg(make("sin", u))),
    "abs": _entrywise(r"\lvert u \rvert' = \operatorname{sign} u", lambda t, u: make("sign", u)),
    "relu": _entrywise(r"\operatorname{relu}' = \operatorname{step}", lambda t, u: make("step", u)),
    "sign": _FLAT,
    "step": _FLAT,
    "gamma": _entrywise(r"\Gamma' = \Gamma\,\psi", lambda t, u: hadamard(t, make("polygamma", u, ZERO))),
    "factorial": _entrywise(
        r"(u!)' = u!\,\psi(u + 1)", lambda t, u: hadamard(t, make("polygamma", add(u, ones(shape(u))), ZERO))
    ),
    "polygamma": _entrywise(
        r"\psi_k' = \psi_{k+1}", lambda t, u, order: make("polygamma", u, order + number(1))
    ),
}
# After the first, the operands of these count or choose, and nothing is differentiated in them.
_INDEXED = frozenset({"entry", "row", "column", "member", "sum", "product", "norm", "polygamma"})


def rule_for(term: Term, moves: Callable[[Term], bool], context: Context) -> Rule | None:
    """The row for a term's outermost operation, if one applies while the operands that `moves` names vary."""
    name, operands = _row_name(term, moves, context), args(term)
    return None if name in _INDEXED and any(map(moves, operands[1:])) else RULES.get(name)


def _row_name(term: Term, moves: Callable[[Term], bool], context: Context) -> str:
    name, operands = head(term), args(term)
    if name == "pow" and term.is_Matrix:
        counts = has("integer", operands[1], context) and has("positive", operands[1], context)
        return "matrix power" if (operands[1].is_Integer or counts) and not moves(operands[1]) else ""
    if name in ("pow", "entrywise_pow"):
        if operands[1] == TWO and head(operands[0]) == "norm" and operands[0].args[1] == TWO:
            return "squared norm"
        return "varying exponent" if moves(operands[1]) else "pow"
    if name == "norm":
        return (
            "" if head(operands[1]) == "infinity" else {ONE: "1-norm", TWO: "2-norm"}.get(operands[1], name)
        )
    if not operands:
        return name
    inside = _row_name(operands[0], moves, context) if name in ("trace", "det") else head(operands[0])
    composite = f"{name} of {inside}"
    return composite if composite in RULES else name
