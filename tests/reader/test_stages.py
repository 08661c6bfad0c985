"""Tokens, trees and terms, as other parts of derive use them."""

from contextlib import suppress
from itertools import islice

import numpy as np
import pytest

from derive import terms
from derive.errors import ReadError
from derive.printing.latex import latex, plain
from derive.reader import (
    AmbiguousError,
    UndeclaredError,
    define_macros,
    names_in,
    parse,
    read,
    read_given,
    read_variable,
    split,
    tokenize,
)
from derive.terms import ONE, Context, make, shape
from scripts import fuzz, random_gradients
from scripts.float_terms import value

CONTEXT = read_given(["X: m x n", "y: m", "w: n", "c: scalar", "sigma > 0", "j: index in 1..n"])
X, y, w, c, sigma, j, m, n = (CONTEXT.symbols[name] for name in ["X", "y", "w", "c", "sigma", "j", "m", "n"])


def test_a_formula_keeps_its_order():
    assert read("y - X w", CONTEXT).args == (y, terms.mul(terms.MINUS_ONE, X, w))
    assert read("c + {w}_{j} + 1", CONTEXT).args == (c, make("entry", w, j), ONE)


def test_a_chain_is_all_of_its_links():
    assert read(r"c = \sigma \le 1", CONTEXT).args == (terms.eq(c, sigma), make("ge", ONE, sigma))


def test_a_wanted_shape_sizes_and_chooses():
    assert read("I", CONTEXT, like=(m, m)) == terms.identity(m)
    assert read("0", CONTEXT, like=(m, n)) == terms.zero((m, n))
    for size in [(n, ONE), (ONE, n)]:
        assert shape(read(r"\frac{\partial w^T w}{\partial w}", CONTEXT, like=size)) == size


def test_only_a_caller_who_asks_gets_new_indices():
    context = CONTEXT.copy()
    with pytest.raises(UndeclaredError) as error:
        read("y_i", context)
    assert (error.value.name, context) == ("i", CONTEXT)
    entry = read("y_i", context, free_indices=True)
    assert context.indices[entry.args[1]] == m


def test_two_readings_come_as_terms():
    with pytest.raises(AmbiguousError) as error:
        read("1/2c", CONTEXT)
    assert [value(reading, {c: np.array(4)}).item() for reading in error.value.readings] == [2, 1 / 8]


def test_variables():
    assert read_variable("σ²", CONTEXT) == terms.power(sigma, 2)
    assert read_variable("w_j", CONTEXT) == make("entry", w, j)
    with pytest.raises(ReadError, match="a variable is"):
        read_variable("X w", CONTEXT)


def test_signs_keep_their_place_in_the_source():
    macros = {}
    assert define_macros(r"a \def\is{=} b", macros).split() == ["a", "b"]
    text = r"\sum_{i=1}^n a_i \is (b = c) \leq d"
    sides, signs = split(tokenize(text, macros))
    assert [(sign.text, sign.at) for sign in signs] == [
        ("=", text.index(r"\is")),
        (r"\le", text.index(r"\leq")),
    ]
    assert len(sides) == 3


def test_a_tree_needs_no_declarations():
    tree = parse(tokenize(r"\sum_i \hat{y}_i \mu_0^T \mathbf{Xw}^* + \log p(y | w)", {}), Context())
    assert names_in(tree) == ["y_hat", "mu_0", "X", "w^*", "p", "y", "w"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("printer", [latex, plain])
def test_a_printed_term_reads_back_to_the_same_value(seed, printer):
    context, objectives = read_given(random_gradients.GIVEN), random_gradients.Objectives(seed)
    sizes, symbols = random_gradients.SIZES, list(random_gradients.SYMBOLS.values())
    numbers = np.random.default_rng(seed)
    values = {s: numbers.uniform(0.2, 1, [sizes[side] for side in shape(s)]) for s in symbols}
    values |= {size: np.array(count) for size, count in sizes.items()}
    for _ in range(60):
        term = objectives.term(shape(objectives.pick(symbols)), 3)
        again = read(printer(term), context, like=shape(term))
        with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError):  # an inverse may not exist
            np.testing.assert_allclose(
                value(again, values), value(term, values), 1e-6, 1e-9, True, printer(term)
            )


@pytest.mark.parametrize(
    ("target", "count"), [("formula", 400), ("declaration", 100), ("worksheet", 3), ("document", 5)]
)
def test_mutated_input_gives_a_verdict_or_an_error_of_derive(target, count):
    found = filter(None, islice(fuzz.faults(target, seed=1), count))
    assert [fault for fault in found if not fault[0].startswith("over")] == []
