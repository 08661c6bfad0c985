"""SymPy's methods on every operation and on every line of the lessons, against an oracle of their own."""

import copy
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import cache
from inspect import Parameter, signature

import numpy as np
import pytest
import sympy

from derive.api import parse
from derive.errors import DeriveError
from derive.operations.distributions import density
from derive.operations.piecewise import INDICATORS
from derive.symbolic import owned
from derive.symbolic.calculus import parts
from derive.terms import ONE, OPERATIONS, TWO, Context, args, head, make, operation, shape, subterms, symbol
from derive.terms import free_symbols as variables
from derive.worksheets import read_worksheet
from derive.worksheets.reading import lessons
from scripts.soundness_oracle import NoValue, Point, array

m, n, i = symbol("m"), symbol("n"), symbol("i")


class Oracle(Point):
    """The soundness run's arithmetic of many digits, which shares no code with derive."""

    def moved(self, symbol, value):
        return Oracle({**self.values, symbol: value}, self.context)

    def _evaluate(self, term, size):
        name, parts = head(term), args(term)
        if name == "density":
            return self[density(*parts)]
        return super()._evaluate(term, size)


def samples(record):
    """The operation on a scalar, a vector, a square matrix and an oblong one, where they fit."""
    count = sum(p.kind != Parameter.VAR_POSITIONAL for p in signature(record.shape).parameters.values())
    sizes = [(ONE, ONE), (n, ONE), (n, n), (m, n), (m * n, ONE)]
    sizes = (
        sizes if record.entrywise or record.name in ("add", "mul", "pow", "rank", *INDICATORS) else sizes[1:]
    )
    lists = [
        (size,) * max(count, 2 * bool(record.infix or record.linear in ("each", "jointly")), 1)
        for size in sizes
    ]
    for operands in ([symbol(name, size) for name, size in zip("ABC", each)] for each in lists):
        if record.indexed:
            first = operands[0]
            rest = {"sum": (i, ONE, n), "product": (i, TWO, n), "unvec": (m, n)}.get(record.name)
            takes_one = record.name in ("entry", "polygamma", "norm") or count == 2
            operands = [first, *(rest or (TWO,) * takes_one)]
        with suppress(DeriveError, TypeError, ValueError):
            yield make(record.name, *operands)


GIVEN = "X: m x n\ny: m\nw: n\nA: n x n\nB: n x n\nt > 0\nP := X^T X + t I\nf(w) := \\sigma(w^T A w)"
FORMULAS = [
    r"[A, w; w^T, t]",
    r"A^{1/2} B^{-3/2} w",
    r"\sum_i \sum_j X_{ij}^2 w_j + \prod_i y_i",
    r"\sum_i t (x_i - w) (x_i - w)^T",
    r"w^T w \, w + (w^T A w)^2 w",
    r"\log\det(t A + B) + \|y - X w\|^2 / (m - n)",
    r"P^{-1} X^T y + f(B w) w",
    r"\nabla_w \log(w^T P w)",
    r"t \nabla_w^2 f(w)",
    r"\|w\|_1 + \|X\|_F + \|X\|_2",
    r"\begin{cases} t w & t > 1 \\ A w & t \le 1 \end{cases}",
    r"N(w \mid A w, B)",
]
HAS_VALUE = ("value", "derivative")
# These are no functions of their operands' values, or are among the formulas.
SPECIAL = ("block", "member", "unit", "call", "subs", "density", "cases", "only_if")
VALUED = [
    r for r in OPERATIONS.values() if r.role == "value" and r.name not in SPECIAL and (r.numpy or not r.binds)
]


@cache
def lesson(path):
    return [goal.derivation for goal in read_worksheet(path).goals]


def lines(derivation):
    steps = [*derivation.steps, *(substep for step in derivation.steps for substep in step.substeps)]
    return list(dict.fromkeys([derivation.result, *(step.expr for step in steps)]))


def sides(term):
    if operation(term).role in ("claim", "distribution") or isinstance(term, sympy.Tuple):
        return [side for part in args(term)[:2] for side in sides(part)]
    return [term]


def unfolded(term):
    return Context(definitions=getattr(term, "definitions", {})).unfold(term)


def drawn(term):
    """Values of few digits, with each square matrix positive definite. Other entries are between 0 and 1."""
    random, parts = np.random.default_rng(0), list(subterms(unfolded(term)))
    sizes = {size for part in parts for side in shape(part) for size in side.free_symbols}
    sizes |= {
        size for part in parts if head(part) in ("sum", "product") for size in part.args[3].free_symbols
    }
    values = {size: 2 + (size.name in "mN") for size in sizes}
    indices = {
        index for part in parts if operation(part).selects or head(part) == "unit" for index in args(part)
    }
    for name in (name for name in variables(unfolded(term)) if name not in sizes):
        size = [int(side.subs({size: values[size] for size in sizes})) for side in shape(name)]
        value = random.integers(1, 16, size) / 16
        value = value @ value.T + np.eye(size[0]) if size[0] == size[1] > 1 else value
        values[name] = value if name.is_Matrix else 2 if name in indices else value.item()
    return values


def oracle(term, values):
    point = Oracle(
        {name: array(np.atleast_2d(value).astype(float)) for name, value in values.items()}, Context()
    )
    return point[unfolded(term)].astype(float)


def agree(found, expected):
    np.testing.assert_allclose(np.array(found, float).reshape(expected.shape), expected, rtol=1e-7, atol=1e-9)


def lambdified(term, values):
    return sympy.lambdify(list(values), term)(*values.values())


def check_form(term):
    for again in pickle.loads(pickle.dumps(term)), copy.deepcopy(term):
        assert [(type(p), args(p)) for p in subterms(again)] == [(type(p), args(p)) for p in subterms(term)]
        assert again == term and hash(again) == hash(term) and unfolded(again) == unfolded(term)
    bound = {s for part in subterms(term) if operation(part).binds for s in variables(part.args[1])}
    assert set(variables(term)) - bound <= term.free_symbols
    assert all(name.is_Symbol for name in term.free_symbols - set(variables(term)))  # sizes
    assert sympy.latex(term).count("{") == sympy.latex(term).count("}") and str(term)


def check_values(term, exactly=True):
    values = drawn(term)
    expected = oracle(term, values)
    agree(lambdified(term, values), expected)
    agree(lambdified(owned(term.doit(), getattr(term, "definitions", {})), values), expected)
    if exactly and args(term):
        is_rational = not any(operation(part).entrywise for part in subterms(unfolded(term)))
        exact = {name: sympy.Matrix(v) if name.is_Matrix else sympy.S(v) for name, v in values.items()}
        exact = {name: sympy.nsimplify(v, rational=True) if is_rational else v for name, v in exact.items()}
        value = term.subs(exact).doit()
        agree((value.as_explicit() if value.is_Matrix else value).evalf(), expected)


def check_slopes(term):
    """The number of derivatives that were compared."""
    values, count = drawn(term), 0
    for x in (x for x in values if not isinstance(values[x], int) and args(term)):
        try:
            slope = lambdified(term.diff(x), values)
        except DeriveError:
            continue
        agree(
            slope,
            oracle(make("gradient", unfolded(term), x), values)
            if not (term.is_Matrix and x.is_Matrix)
            else oracle(make("jacobian", unfolded(term), x), values).T,
        )
        count += 1
    return count


@pytest.mark.parametrize("record", VALUED, ids=lambda record: record.name)
def test_an_operation(record):
    terms, slopes = list(samples(record)), 0
    assert terms
    for term in terms:
        check_form(term)
        with suppress(KeyError, NoValue):  # the oracle lacks it, or a column has no second one
            check_values(term, bool(record.explicit or any(record.classes) or record.binds))
            slopes += check_slopes(term)
            assert slopes or not record.differentials or term.is_Matrix


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula(formula):
    term = parse(formula, GIVEN)
    check_form(term)
    check_values(term, "1/2" not in formula)  # exact roots are slow
    assert check_slopes(term)


@pytest.mark.parametrize("path", lessons(), ids=lambda path: path.stem)
def test_a_lesson(path):
    compared = 0
    for derivation in lesson(path):
        again = pickle.loads(pickle.dumps(derivation))
        assert (
            again == derivation and copy.deepcopy(derivation) == derivation and str(again) == str(derivation)
        )
        for term in lines(derivation):
            check_form(term)
            for part in sides(term):
                if any(
                    head(p) in ("call", "differential") or operation(p).role not in HAS_VALUE
                    for p in parts(unfolded(part))
                ):
                    with pytest.raises(DeriveError):
                        lambdified(part, drawn(part))
                elif args(part):
                    with suppress(NoValue):
                        check_values(part, exactly=term is derivation.result)
                        compared += 1 + (term is derivation.result and check_slopes(part))
    assert compared


def test_a_fresh_process_reads_what_was_pickled():
    derivations = [derivation for path in lessons()[:2] for derivation in lesson(path)]
    terms = [term for derivation in derivations for term in lines(derivation)]
    code = "import pickle, sys; sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer)))"
    for sent in terms, derivations:
        done = subprocess.run(
            [sys.executable, "-c", code], input=pickle.dumps(sent), capture_output=True, check=True
        )
        assert pickle.loads(done.stdout) == sent
