"""Call the solvers of random formulas on badly scaled data, and hold each result against mpmath.

Usage: python -m scripts.random_solvers COUNT [FIRST_SEED] [--floats]

Rows and columns are scaled by up to 1e12 either way. In about one call in five, one declaration is broken.
An entry is accurate if its error is below 1e-8 of its value, or below what a change of 10,000 units in the
last place of each datum does. `--floats` withholds decimal arithmetic, as large data do.
"""

import sys
from collections import Counter
from functools import reduce

import mpmath
import numpy as np
from mpmath import mp, mpf

from derive.errors import DeriveError
from derive.printing.latex import plain
from derive.solvers import compile_solver
from derive.solvers.kernels import checked_calls
from derive.terms import ONE, args, free_symbols, head, shape
from scripts.random_formulas import HARD, HardFormulas, m, n

FAULTS = ("inaccurate", "a number where there is none", "a broken declaration accepted")
DIGITS, ZERO = 700, mpf(10) ** -450


def each(function):
    return np.frompyfunc(function, 1, 1)


def matrix(A):
    return mpmath.matrix(A.tolist())


def array(A):
    return np.array(A.tolist(), dtype=object)


def basis(A):
    """Orthonormal columns that span those of A."""
    Q = A[:, :0]
    for column in A.T:
        rest = column - Q @ (Q.T @ column) if Q.size else column
        if (length := mp.sqrt(rest @ rest)) > ZERO:
            Q = np.column_stack([Q, rest / length])
    return Q


def inverse(A):
    if A.size == 1:
        return 1 / A
    if basis(A).shape != A.shape:
        raise ZeroDivisionError
    return array(matrix(A) ** -1)


def pinv(A):
    left, right = basis(A), basis(A.T)
    if left.shape[1] != right.shape[1]:  # a singular value is near ZERO
        raise OverflowError
    return right @ inverse(left.T @ A @ right) @ left.T if left.size else 0 * A.T


def power(A, exponent):
    if (p := exponent.item()) == int(p):
        return reduce(np.matmul, [A if p > 0 else inverse(A)] * abs(int(p)))
    values, vectors = map(array, mp.eigsy(matrix(A)))
    return vectors * values.T**p @ vectors.T


def exp(x):
    if x > 1e30:
        raise OverflowError
    return mp.exp(max(x, -1e30))


def softmax(z):
    return (powers := each(exp)(z - z.max())) / powers.sum()


ORACLE = {
    "add": lambda *parts: sum(parts),
    "mul": lambda *parts: reduce(lambda A, B: A * B if 1 in (A.size, B.size) else A @ B, parts),
    "hadamard": lambda *parts: reduce(np.multiply, parts),
    "pow": power,
    "inverse": inverse,
    "pinv": pinv,
    "rank": lambda A: mpf(basis(A).shape[1]),
    "det": lambda A: mp.det(matrix(A)) if basis(A).shape == A.shape else mpf(0),
    "transpose": np.transpose,
    "trace": np.trace,
    "diag": np.diagflat,
    "diagonal": lambda A: A.diagonal()[:, None],
    "entry": lambda A, *at: (A if at[1:] else A.ravel())[tuple(int(i.item()) - 1 for i in at)],
    "row": lambda A, i: A[int(i.item()) - 1, :, None],
    "norm": lambda A, _: mp.sqrt((A * A).sum()),
    "abs": abs,
    "exp": each(exp),
    "log": each(mp.log),
    "gamma": each(mp.gamma),
    "tanh": each(lambda x: mp.tanh(max(min(x, 1e4), -1e4))),
    "sigmoid": each(lambda x: 1 / (1 + exp(min(-x, 1e29)))),
    "softmax": softmax,
    "pi": lambda: +mp.pi,
}


def evaluate(term, values):
    if term not in values:
        name, operands = head(term), args(term)
        if name == "number":
            value = mpf(term.p) / term.q
        elif name in ("identity", "ones", "zero"):
            size = [int(evaluate(side, values).item()) for side in shape(term)]
            value = each(mpf)(np.eye(*size) if name == "identity" else np.full(size, float(name == "ones")))
        elif name == "log" and head(operands[0]) == "density":  # as the density itself may be e^(-1e48)
            (mean, C), x = (
                (evaluate(part, values) for part in args(operands[0].args[0])),
                evaluate(operands[0].args[1], values),
            )
            value = -((x - mean).T @ inverse(C) @ (x - mean) + mp.log(mp.det(2 * mp.pi * matrix(C)))) / 2
        elif name == "sum":
            given = {key: value for key, value in values.items() if head(key) == "symbol"}
            count = int(evaluate(operands[3], values).item())
            value = sum(evaluate(operands[0], {**given, operands[1]: mpf(i + 1)}) for i in range(count))
        else:
            value = ORACLE[name](*(evaluate(operand, values) for operand in operands))
        values[term] = value
    found = np.atleast_2d(np.array(values[term], dtype=object))
    if any(isinstance(x, mpmath.mpc) or not mp.isfinite(x) for x in found.flat):
        raise ArithmeticError
    return found


def draw(random, broken):
    """Data for each symbol. Those of the broken one miss its declaration by a margin, in their own units."""
    columns = int(random.integers(2, 4))
    rows, decades = columns + int(random.integers(0, 4)), random.choice([0, 2, 6, 12, 12])

    def units(count):
        return 10 ** (decades * random.uniform(-1, 1, count) * random.choice([0, 1, 1, 1]))

    def dense(*size):
        A = random.normal(size=size)
        return A + 10 ** random.uniform(0, 8) if random.random() < 0.15 else A

    def definite(count, rank):
        B = random.normal(size=(count, rank))
        return B @ B.T

    def orthonormal(count):
        return np.linalg.qr(random.normal(size=(count, columns)))[0]

    B, M = random.normal(size=(columns, columns)), random.normal(size=(rows, rows))
    data = {
        "X": dense(rows, columns), "Z": dense(rows, columns), "A": dense(columns, columns),
        "P": definite(columns, columns + 2), "S": definite(rows, rows + 2),
        "H": definite(columns, columns + 1), "M": M + M.T, "N": B - B.T,
        "D": np.diag(random.normal(size=rows)), "U": np.triu(B),
        "Q": orthonormal(columns), "E": orthonormal(rows), "y": dense(rows, 1), "w": dense(columns, 1),
        "k": random.poisson(3, (rows, 1)) * 1.0,
    }  # fmt: skip
    if broken in ("P", "S", "H") and random.random() < 0.5:
        data[broken][0, 0] *= -1
    elif broken == "X":
        data["X"][:, 1] = data["X"][:, 0]
    elif broken in ("D", "N"):  # everywhere, as units can make any one entry look like round-off
        data[broken] += 0.25
    elif broken in data:
        data[broken][1, 0] += 0.25
    for name, A in data.items():
        left, right = units(len(A)), units(A.shape[1])
        left = right if name in "PSHMN" else 1 if name in "EQk" else left
        data[name] = A * np.outer(left, 1 if name in "Qk" else right)
    s, c = random.uniform(0.5, 2) * units(1)[0], random.normal() * units(1)[0]
    scalars = {"s": -s if broken == "s" else s, "c": c, "r": s * (1.01 if broken == "r" else 0.5)}
    return data | scalars | {"m": rows, "n": columns}


def exact(term, data, random=None):
    """The value, or with `random` the value after each datum is changed by about 1e-40 of itself."""
    values = {}
    for name, value in data.items():
        A = each(mpf)(np.atleast_2d(value))
        if random and name not in "mn":
            change = random.normal(size=A.shape)
            A = A * (1 + mpf(10) ** -40 * each(mpf)(change + change.T if name in "PSHMN" else change))
        values[HARD.symbols[name]] = A
    return evaluate(term, values).ravel()


def case(seed):
    formulas, random = HardFormulas(seed), np.random.default_rng(seed)
    term = formulas.term(
        formulas.pick([m, n, ONE]), formulas.pick([m, n, ONE, ONE]), formulas.pick([1, 2, 2, 3])
    )
    declared = sorted({symbol.name for symbol in free_symbols(term)} & set("XPSHMNDUQEksr"))
    broken = random.choice(declared) if declared and random.random() < 0.2 else None
    return term, draw(random, broken), broken


@mp.workdps(DIGITS)
def outcome(seed):
    term, data, broken = case(seed)
    solver = compile_solver(term, HARD)
    try:
        found = np.ravel(solver(**{name: data[name] for name in solver.accepted}))
    except DeriveError:
        found = None
    if broken:
        return "refused, with a broken declaration" if found is None else FAULTS[2]
    try:
        right = exact(term, data)
    except OverflowError:
        return "beyond the range of mpmath"
    except ArithmeticError:
        return "refused, with no value" if found is None else FAULTS[1]
    if abs(right).max() > sys.float_info.max:
        return "refused, with no value" if found is None else FAULTS[1]
    if found is not None and (abs(found - right) <= 1e-8 * abs(right) + 1e-300).all():
        return "accurate"
    random = np.random.default_rng(seed)
    moved = np.max([abs(exact(term, data, random) - right) for _ in range(3)], axis=0) * 1e40 * 2.0**-53
    if found is None:
        return (
            "refused, with valid data"
            if (moved < 1e-3 * abs(right) + 1e-300).all()
            else "refused, as ill-posed"
        )
    return "accurate" if (abs(found - right) <= 1e-8 * abs(right) + 1e4 * moved + 1e-300).all() else FAULTS[0]


def main(count, first=0):
    tally = Counter()
    for seed in range(first, first + count):
        tally[found := outcome(seed)] += 1
        if found in (*FAULTS, "refused, with valid data"):
            print(f"{seed}: {found}: {plain(case(seed)[0])}", flush=True)
    print(*(f"{number:6} {found}" for found, number in tally.most_common()), sep="\n")
    return any(tally[fault] for fault in FAULTS)


if __name__ == "__main__":
    if "--floats" in sys.argv:
        checked_calls.precise_values = lambda *_: None
    numbers = [int(word) for word in sys.argv[1:] if word.isdigit()]
    sys.exit(main(*numbers) if numbers else __doc__)
