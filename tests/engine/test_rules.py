import pytest

from derive.engine.chain import Chain
from derive.engine.rewriting import Rule, move, moves, rewritten
from derive.errors import DeriveError, LimitError
from derive.printing.latex import plain
from derive.reader import read
from derive.terms.products import product
from tests.engine.instances import problem

GIVEN = "A: n x n; B: n x n; S: n x n, symmetric; u: n; v: n; a > 0; b: scalar"


@pytest.mark.parametrize(
    ("pattern", "result", "start", "goal"),
    [
        ("A.I * A", "A.T", "u^T (A B)^{-1} A B v", "u^T (A B)^T v"),  # a variable spans a run of factors
        ("A * A.I", "A", "2 A B (A B)^{-1} u", "2 A B u"),
        ("A.I * A", "A.T", "A^{-1} B A", "A^-1 B A"),  # matrices match only side by side
        ("exp(a) * exp(b)", "exp(a + b)", r"\exp(a) A \exp(b)", "exp(a + b) A"),
        ("trace(c * A)", "c * trace(A)", "tr(A a B)", "a tr(A B)"),
        ("trace(c * A)", "c * trace(A)", "tr(A B)", "tr(A B)"),  # a small letter is no matrix
        ("A - A.T", "A", "B + A - B^T", "B + A"),
        ("log(a / b)", "log(a) - log(b)", r"\log \frac{a b}{3 + a}", "log(a b) - log(3 + a)"),
    ],
)
def test_patterns(pattern, result, start, goal):
    term, context = problem(start, GIVEN)
    assert plain(rewritten(term, [Rule("", "", pattern, result)], context)) == goal


def test_a_move_acts_wherever_its_condition_holds_and_names_what_it_matched():
    term, context = problem("S^T A^T S^T", GIVEN)
    rules = move("use symmetry", ("$<A>$ is symmetric", "A.T", "A", {"A": "symmetric"}))
    assert [(plain(line), why) for line, why in moves(term, rules, context)] == [
        ("S A^T S", "$S$ is symmetric")
    ]


def test_properties_are_not_used_under_a_derivative_in_their_matrix():
    term, context = problem(r"\nabla_S (u^T S^T v)", GIVEN)
    assert rewritten(term, [Rule("", "", "A.T", "A", {"A": "symmetric"})], context) == term


def test_rules_that_undo_each_other_meet_the_limit():
    term, context = problem("A B", GIVEN)
    with pytest.raises(LimitError, match="rewrites"):
        rewritten(term, [Rule("", "", "A * B", "B * A")], context)


def test_a_product_gathers_its_scalars_into_one_fraction():
    term, _ = problem(r"A \frac{b}{2 a^3} I B (-a)", GIVEN)
    assert plain(product(term)) == "-(b/(2 a^2)) A B"


def test_a_false_line_is_refused_with_how_far_the_chain_got():
    term, context = problem("(A B)^T", GIVEN)
    chain = Chain(context)
    chain.start(term)
    chain.equal(read("B^T A^T", context), "reverse")
    with pytest.raises(DeriveError, match=r"(?s)A\^T B\^T is refuted.*as far as B\^T A\^T"):
        chain.equal(read("A^T B^T", context), "swap")
    assert len(chain.steps) == 2


def test_a_group_keeps_its_substeps_and_their_assumptions():
    term, context = problem("A^{-1} A B^{-1} B u", GIVEN)
    chain = Chain(context)
    chain.start(term)
    with chain.group("cancel"):
        chain.equal(read("B^{-1} B u", context), "cancel A")
        chain.equal(read("u", context), "cancel B")
    working = chain.finish()
    _, step = working.steps
    assert (step.reason, step.boxed, plain(working.result)) == ("cancel", True, "u")
    assert [inner.reason for inner in step.substeps] == ["cancel A", "cancel B"]
    assert set(step.verdict.assumes) == set(working.assumes) == {"$A$ is invertible", "$B$ is invertible"}


def test_a_long_run_hides_its_longest_lines_under_a_short_reason():
    term, context = problem("u + 4 v - v - v - v - v", GIVEN)
    chain = Chain(context)
    chain.start(term)
    texts = ["u + 3 v - v - v - v", "u + 2 v - v - v", "u + v - v", "u"]
    chain.follow([(read(text, context), f"move {at}") for at, text in enumerate(texts)], most=2)
    assert [step.reason for step in chain.steps[1:]] == ["move 0; then simplify", "move 3"]
    assert len(chain.steps[1].substeps) == 3


def test_a_failed_attempt_leaves_no_trace():
    term, context = problem("A", GIVEN)
    chain = Chain(context)
    chain.start(term)
    with pytest.raises(DeriveError), chain.attempt():
        chain.context.declare(term, "symmetric")
        chain.equal(read("A B B^{-1}", context), "pad")
        chain.equal(read("B", context), "wrong")
    assert (chain.line, chain.now.assumes, chain.context.declared(term)) == (term, (), frozenset())
