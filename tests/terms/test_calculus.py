"""Every row of the table of differentials, against finite differences."""

import numpy as np
import pytest

from derive.errors import DeriveError
from derive.judge.kernel.derivatives import differentiate, rule_for
from derive.operations import DERIVATIVES, INTEGRALS
from derive.operations.piecewise import INDICATORS
from derive.terms import (
    HALF,
    ONE,
    OPERATIONS,
    TWO,
    ZERO,
    Context,
    Model,
    add,
    div,
    entrywise_power,
    hadamard,
    head,
    inner,
    inverse,
    make,
    mul,
    norm,
    number,
    ones,
    power,
    shape,
    subterms,
    symbol,
    transpose,
)
from scripts.float_terms import slopes, value

m, n, i, j, k, t = map(symbol, "mnijkt")
x, r, b, y = (symbol(name, size) for name, size in zip("xrby", [(n, ONE), (ONE, n), (n, ONE), (m, ONE)]))
A, B, X = symbol("A", (n, n)), symbol("B", (n, n)), symbol("X", (m, n))
CONTEXT = Context()
CONTEXT.declare(k, "integer", "positive")

_random = np.random.default_rng(0)
VALUES = {m: 4, n: 3, i: 2, j: 3, k: 3, t: 0.7}
VALUES |= {s: _random.uniform(0.2, 0.9, [VALUES.get(z, 1) for z in shape(s)]) for s in (x, r, b, y, A, B, X)}
VALUES[A] += np.eye(3)

# A scalar, a vector and a matrix, each positive and moved by each of t, x, r and A.
s = add(mul(t, r, A, x), ONE)
v = mul(t, A, add(x, transpose(r)))
M = add(A, mul(t, x, r), make("diag", x))
_EACH_ENTRY = "exp log sigmoid tanh sin cos abs relu sign step gamma factorial".split()  # noqa: SIM905
SAMPLES = [
    *(make(name, u) for name in _EACH_ENTRY for u in (s, v)),
    *(make(name, M) for name in ("transpose", "inverse", "trace", "det", "diagonal", "tanh")),
    *(make(name, u) for name in ("softmax", "logsumexp", "diag") for u in (v, transpose(v))),
    *(make("norm", u, p) for u in (v, M) for p in (ONE, TWO, number(3))),
    *(power(M, p) for p in (2, 3, -2, 0, 9, k)),
    *(entrywise_power(u, p) for u in (s, v) for p in (HALF, TWO, -ONE, t)),
    *(make("entry", u, i) for u in (v, transpose(v))),
    *(make("log", make(name, u)) for name, u in (("det", M), ("abs", v), ("sigmoid", v), ("softmax", v))),
    *(make(name, M, i) for name in ("row", "column")),
    *(make(name, power(M, p)) for name in ("trace", "det") for p in (-2, k)),
    make("entry", M, i, j),
    *(make(name, mul(number(1, 9), make("tanh", v))) for name in ("arctan", "arcsin", "arccos", "erf")),
    *(make(name, s, ONE) for name in INDICATORS),
    make("only_if", v, make("is_gt", s, ONE)),
    make("cases", x, make("is_lt", s, ONE), make("only_if", v, make("is_gt", s, ONE))),
    make("kron", M, mul(t, X)),
    make("vec", mul(X, M, B)),
    make("unvec", make("kron", v, x), n, n),
    make("polygamma", v, ONE),
    make("pinv", mul(X, M)),
    make("pinv", mul(M, transpose(X))),
    power(norm(v), 2),
    add(v, x),
    div(v, s),
    mul(s, M, v, r, b),
    mul(transpose(v), transpose(M), B),
    mul(hadamard(M, B, M), v),
    hadamard(v, x, b),
    make("sum", mul(make("entry", v, i), make("row", M, i)), i, ONE, n),
    mul(make("sum", mul(make("row", M, i), r), i, ONE, n), make("row", B, i)),
    make("product", make("entry", v, i), i, ONE, n),
    make("block", TWO, M, v, r, s),
    make("block", ONE, v, s),
]


def _scalar_of(term):
    return inner(make("sin", term), add(term, ones(shape(term))))


def _agrees(derivative, expected, values=VALUES):
    formula = differentiate(derivative, CONTEXT)
    assert shape(formula) == shape(derivative)
    assert not any(head(part) in DERIVATIVES for part in subterms(formula))
    np.testing.assert_allclose(value(formula, values).ravel(), np.ravel(expected), rtol=1e-6, atol=1e-6)


def test_the_samples_cover_the_table():
    used = {rule_for(sample, lambda part: t in set(subterms(part)), CONTEXT) for sample in SAMPLES}
    unused = {name for name, record in OPERATIONS.items() if not used.issuperset(record.differentials)}
    assert unused == {"member", "expectation", "covariance", *INTEGRALS}


@pytest.mark.parametrize("sample", SAMPLES, ids=head)
def test_a_rule_matches_finite_differences(sample):
    small = {**VALUES, A: VALUES[A] / 2, t: 0.2}
    f = _scalar_of(sample)
    _agrees(make("gradient", sample, t), slopes(sample, t, small), small)
    for variable in (x, A):
        _agrees(make("gradient", f, variable), slopes(f, variable, small, 1e-5), small)
    for variable in (x, r, t):
        vector = sample if ONE in shape(sample) else mul(sample, ones((shape(sample)[1], ONE)))
        _agrees(make("jacobian", vector, variable), slopes(vector, variable, small), small)


@pytest.mark.parametrize("f", [make("logsumexp", v), make("log", make("det", M)), norm(v), div(ONE, s)])
@pytest.mark.parametrize("variable", [x, r, t])
def test_hessians(f, variable):
    first = differentiate(make("gradient", f, variable), CONTEXT)
    _agrees(make("hessian", f, variable), slopes(first, variable, VALUES))


def test_a_hessian_is_a_matrix_formula():
    f = inner(y, make("log", make("sigmoid", mul(X, x))))
    assert "sum" not in map(head, subterms(differentiate(make("hessian", f, x), CONTEXT)))


def test_variables_that_are_parts_or_functions_of_a_symbol():
    f = make("sum", power(make("entry", v, i), 2), i, ONE, n)
    in_a = slopes(f, A, VALUES).reshape(3, 3)
    _agrees(make("gradient", f, make("entry", x, i)), slopes(f, x, VALUES)[0, 1])
    _agrees(make("gradient", f, make("entry", A, i, j)), in_a[1, 2])
    _agrees(make("gradient", f, make("row", A, i)), in_a[1])
    _agrees(make("gradient", f, transpose(A)), in_a.T)
    _agrees(make("gradient", f, inverse(A)), -VALUES[A].T @ in_a @ VALUES[A].T)
    _agrees(make("gradient", f, power(t, 2)), slopes(f, t, VALUES) / (2 * VALUES[t]))
    _agrees(make("gradient", f, make("log", t)), slopes(f, t, VALUES) * VALUES[t])


def test_a_differential_is_linear_in_a_free_value():
    dx = make("differential", x, x)
    second = differentiate(make("differential", make("differential", inner(x, mul(A, x)), x), x), CONTEXT)
    expected = 2 * VALUES[b].T @ VALUES[A] @ VALUES[b]
    np.testing.assert_allclose(value(second, {**VALUES, dx: VALUES[b]}), expected)


def test_a_defined_symbol_is_free_in_its_own_derivative_and_unfolded_in_others():
    z, context = symbol("z", (m, ONE)), Context()
    context.define(z, mul(X, x))
    fitted = VALUES[X] @ VALUES[x]
    for variable, expected in ((z, 2 * fitted), (x, 2 * VALUES[X].T @ fitted)):
        formula = differentiate(make("gradient", inner(z, z), variable), context)
        np.testing.assert_allclose(value(formula, VALUES), expected)


def test_the_chain_rule_stops_at_an_opaque_function():
    g = symbol("g")
    own = make("gradient", make("call", g, x), x)
    assert differentiate(own, CONTEXT) == own
    outer = differentiate(make("gradient", make("call", g, mul(X, x)), x), CONTEXT)
    at_the_point = next(part for part in subterms(outer) if head(part) == "subs")
    assert at_the_point.args[2] == mul(X, x)
    np.testing.assert_allclose(value(outer, {**VALUES, at_the_point: VALUES[y]}), VALUES[X].T @ VALUES[y])


def test_a_derivative_passes_into_an_average_only_if_the_distribution_stays():
    mean = make("gradient", make("expectation", inner(y, mul(X, x))), x)
    assert head(differentiate(mean, CONTEXT)) == "expectation"
    context = Context(models=[Model(y, make("normal", mul(X, x), make("diag", ones((m, ONE)))))])
    assert differentiate(mean, context) == mean
    assert differentiate(make("gradient", make("expectation", inner(y, y)), x), context) != ZERO


@pytest.mark.parametrize("f", [make("spectral_norm", A), make("rank", A)])
def test_what_has_no_rule_is_left(f):
    assert differentiate(make("gradient", f, A), CONTEXT) == make("gradient", f, A)


def test_a_variable_must_be_one():
    with pytest.raises(DeriveError, match="must be a symbol"):
        differentiate(make("gradient", s, mul(A, x)), CONTEXT)
