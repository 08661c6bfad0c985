"""The Kronecker product and vec, from text to verdicts, results and solvers."""

import tracemalloc

import numpy as np
import pytest

import derive
from derive.printing.latex import plain

GIVEN = ["A: m x n", "X, Y: n x p", "B: p x q", "C: n x n", "D: p x p", "u: n", "v: p", "z: n p"]
GIVEN += ["S: n x n, positive definite", "T: p x p, positive definite"]


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        (r"vec(A X B) = (B^T \otimes A) vec(X)", "proved"),
        (r"vec(C X D) = (D \otimes C) vec(X)", "refuted"),
        (r"\operatorname{vec}(C X + X D) = (I ⊗ C + D^T ⊗ I) \text{vec}(X)", "proved"),
        (r"(A \otimes B)^T = B^T \otimes A^T", "refuted"),
        (r"(C \otimes D)(C^{-1} \otimes D^{-1}) = I", "proved"),
        (r"(A \otimes D)(X \otimes B) = A X \otimes D B", "proved"),
        (r"\log \det(S \otimes T) = p \log \det S + n \log \det T", "proved"),
        (r"\det(C \otimes D) = \det(C)^n \det(D)^p", "refuted"),
        (r"tr(I \otimes C) = m tr(C)", "unknown"),  # nothing gives the size of I
        (r"S \otimes T \succ 0", "proved"),
        (r"C \otimes S = C \odot S", "refuted"),
        (r"C \otimes S = S \otimes C", "refuted"),
        (r"u \otimes v = u v^T", "proved"),  # some texts mean the outer product
        (r"v \otimes u = vec(u v^T)", "proved"),
        (r"z^T (D \otimes C) z = z^T (D^T \otimes C^T) z", "proved"),
        (r"\nabla_S \log \det(S \otimes T) = p S^{-1}", "proved"),
        (r"vec(X) = vec(Y) \implies X = Y", "proved"),
    ],
)
def test_verdict(claim, status):
    assert derive.check(claim, GIVEN).status == status


@pytest.mark.parametrize(
    ("call", "operands", "result"),
    [
        ("simplify", [r"(S \otimes T)^{-1} (S \otimes D)"], "I_n ⊗ (T^-1 D)"),
        ("expand", [r"(C + S) \otimes D"], "C ⊗ D + S ⊗ D"),
        ("gradient", [r"vec(X)^T (T \otimes S) vec(X)", "X"], "2 S X T"),
        ("jacobian", ["vec(A X B)", "vec(X)"], "B^T ⊗ A"),
        ("hessian", [r"\|A X B\|^2", "vec(X)"], "2 ((B B^T) ⊗ (A^T A))"),
        ("solve", [r"(T^T \otimes S) vec(X) = vec(Y)", "X"], "S^-1 Y T^-1"),
        ("minimize", [r"\|vec(Y) - (T \otimes S) z\|^2", "z"], "vec(S^-1 Y T^-1)"),
    ],
)
def test_result(call, operands, result):
    found = getattr(derive, call)(*operands, GIVEN)
    assert plain(found.result) == result
    assert {step.verdict.status for step in found.steps} == {found.verdict.status} == {"proved"}


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        (r"(D^T \otimes C) vec(X)", lambda C, D, x: np.kron(D.T, C) @ x),
        (r"(D \otimes C) z", lambda C, D, x: np.kron(D, C) @ x),
        (r"(D^T \otimes C)^{-1} z", lambda C, D, x: np.linalg.solve(np.kron(D.T, C), x)),
        (r"z^T (D \otimes C) z", lambda C, D, x: x @ np.kron(D, C) @ x),
        (r"tr(D \otimes C)", lambda C, D, x: np.trace(np.kron(D, C))),
    ],
)
def test_a_solver_does_not_form_the_product(formula, value):
    solver, random = derive.solver(formula, GIVEN), np.random.default_rng(0)

    def data(n, p):
        C, D, X = (random.normal(size=size) for size in ((n, n), (p, p), (n, p)))
        return {"C": C, "D": D, "X": X, "z": X.ravel("F")}

    small = data(3, 4)
    np.testing.assert_allclose(solver(**small), value(small["C"], small["D"], small["z"]))
    large = data(150, 200)  # the product would take 7 GB
    tracemalloc.start()
    solver(**large)
    assert tracemalloc.get_traced_memory()[1] < 50e6
    tracemalloc.stop()


def test_a_vector_of_the_wrong_length_is_refused():
    with pytest.raises(derive.DeriveError, match="cannot be 7"):
        derive.solver(r"(D \otimes C) z", GIVEN)(C=np.eye(2), D=np.eye(3), z=np.ones(7))
