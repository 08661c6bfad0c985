"""The Python calls, and the command's core."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import derive
from derive.cli import main
from scripts.fuzz import claims

DATA = ["X: m x n, full column rank", "y: m", "w: n", "b: n", "sigma > 0", "tau > 0"]
GIVEN = [*DATA, r"y ~ N(X w, \sigma^2 I)", r"w ~ N(0, \tau^2 I)", r"\lambda := \sigma^2 / \tau^2"]
LOSS, RIDGE = r"\|y - X w\|^2", r"(X^T X + \lambda I)^{-1} X^T y"


@pytest.mark.parametrize(
    ("call", "inputs", "expected"),
    [
        ("expand", [LOSS], "y'y - 2 w'X'y + w'X'Xw"),
        ("simplify", ["X (w + b) - X b"], "X w"),
        ("gradient", [LOSS, "w"], "2 X'(X w - y)"),
        ("jacobian", ["X w", "w"], "X"),
        ("hessian", [LOSS, "w"], "2 X'X"),
        ("solve", ["X'X w = X'y", "w"], "X^+ y"),
        ("solve", ["X'X w - X'y", "w"], "X^+ y"),
        ("minimize", [LOSS, "w"], "X^+ y"),
        ("maximize", ["b'w - w'w", "w"], "b / 2"),
        ("log_likelihood", ["w"], r"\log N(y | X w, \sigma^2 I)"),
        ("mle", ["w"], "X^+ y"),
        ("map_estimate", ["w"], RIDGE),
    ],
)
def test_each_call_derives_its_result(call, inputs, expected):
    derivation = getattr(derive, call)(*inputs, GIVEN)
    assert isinstance(derivation, derive.Derivation) and all(step.verdict for step in derivation.steps)
    assert derive.check(f"{derive.latex(derivation.result)} = {expected}", GIVEN).holds


@pytest.mark.parametrize("constraint", ["b'w = 1", ["b'w = 1"]])
def test_a_constraint(constraint):
    solve = derive.minimize("w'w", "w", GIVEN, subject_to=constraint).solver()
    np.testing.assert_allclose(solve(b=np.array([3.0, 4.0])), [0.12, 0.16])


def test_a_derivation_shows_and_solves():
    ridge = derive.map_estimate("w", "\n".join(GIVEN))
    assert r"\lambda" in ridge.latex() and "λ" in str(ridge) and "$" in ridge._repr_markdown_()
    numbers = np.random.default_rng(0)
    X, y = numbers.normal(size=(9, 3)), numbers.normal(size=9)
    expected = np.linalg.solve(X.T @ X + np.eye(3) / 16, X.T @ y)
    for solve in (ridge.solver(), ridge.solver("qr"), derive.solver(RIDGE, GIVEN)):
        np.testing.assert_allclose(solve(X=X, y=y, sigma=0.5, tau=2.0), expected)


def test_a_gradient_in_an_inverse():
    gradient = derive.gradient("x^T S^{-1} x", "S^{-1}", ["S: n x n", "x: n"])
    assert derive.latex(gradient.result) == r"x x^\top"


def test_a_proof_and_a_posterior():
    assert all(step.verdict for step in derive.prove("X^T (y - X X^+ y) = 0", DATA).steps)
    text = derive.latex(derive.posterior("w", GIVEN).result)
    assert text.startswith(r"\mathcal{N}") and derive.latex(derive.parse(text, GIVEN)) == text


def test_parse_and_latex_undo_each_other():
    assert derive.latex(derive.parse("inv(X'X + λI) X'y", GIVEN)) == r"(X^\top X + \lambda I)^{-1} X^\top y"


@pytest.mark.parametrize(
    ("call", "inputs", "words"),
    [
        ("gradient", ["w'w = 1", "w"], "not a relation"),
        ("gradient", ["w'w", "z"], "`z` is not declared"),
        ("prove", ["X w"], "needs a sign"),
        ("expand", ["X y"], "do not fit"),
        ("parse", ["(X"], "never closed"),
    ],
)
def test_bad_input_is_an_error_of_derive(call, inputs, words):
    with pytest.raises(derive.DeriveError, match=words):
        getattr(derive, call)(*inputs, GIVEN)


def test_every_exported_name_exists():
    assert all(callable(getattr(derive, name)) for name in dir(derive))
    assert not hasattr(derive, "nothing")


def test_threads_agree_with_one_thread():
    jobs = [lambda claim=claim: derive.check(claim.text, claim.given) for claim in list(claims())[::4]]
    jobs += [lambda: derive.map_estimate("w", GIVEN).latex()] * 4
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            together = list(pool.map(lambda job: job(), jobs))
    finally:
        sys.setswitchinterval(interval)
    assert together == [job() for job in jobs]


@pytest.mark.parametrize(
    ("words", "code", "shown"),
    [
        (["check", "-e", "-A^T = (-A)^T", "-g", "A: n x n"], 0, "proved"),
        (["check", "-e", "A^T = A", "-g", "A: n x n"], 1, "refuted"),
        (["check", "-e", "A = A", "-g", "A: n x n, symetric"], 2, "error: declaration 1"),
        (["check", "-e", "A = A"], 3, "not declared"),
        (["nothing"], 2, "No such command"),
        (["--version"], 0, "derive 0."),
    ],
)
def test_exit_codes(words, code, shown, capsys):
    with pytest.raises(SystemExit) as stop:
        main(words)
    assert stop.value.code == code
    assert shown in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("words", "unneeded"),
    [
        (["--help"], {"sympy", "numpy", "rich"}),
        (["check", "-e", "1 = 1"], {"numpy", "rich", "derive.engine", "derive.solvers", "derive.render"}),
    ],
)
def test_a_command_imports_only_what_it_needs(words, unneeded):
    program = (
        "import atexit, sys, derive.cli; atexit.register(lambda: print(*sys.modules)); derive.cli.main()"
    )
    output = subprocess.run(
        [sys.executable, "-c", program, *words], capture_output=True, text=True, check=True
    )
    assert "derive.cli" in output.stdout and unneeded.isdisjoint(output.stdout.split())
