"""One problem in many habits of writing. No habit may flip a verdict, and few may lose it."""

from random import Random

import pytest
import sympy

import derive

LETTERS = {
    "scalar": ["a", "b", "c", "q", "s", "t", "u", "x", "z", r"\alpha", r"\theta", r"\mu"],
    "vector": ["g", "p", "r", "v", "w", "y", r"\beta", r"\gamma"],
    "matrix": ["A", "B", "M", "W", "X", r"\Phi"],
}


class Writer:
    """Someone's habits, drawn once."""

    def __init__(self, chance):
        self.chance, self.latex = chance, chance.random() < 0.5
        self.unused = {kind: chance.sample(names, len(names)) for kind, names in LETTERS.items()}
        self.given = []

    def pick(self, latex, typed):
        return self.chance.choice(latex if self.latex else typed)

    def letter(self, kind):
        name = self.unused[kind].pop()
        return name if self.latex else name.lstrip("\\")

    def declare(self, name, *sizes):
        power = "^{" + r" \times ".join(sizes) + "}" if sizes else ""
        self.given.append(
            self.pick([rf"{name} \in \mathbb{{R}}{power}"], [f"{name}: {' x '.join(sizes) or 'scalar'}"])
        )
        return name

    def symbol(self, *sizes):
        return self.declare(self.letter(("scalar", "vector", "matrix")[len(sizes)]), *sizes)

    def define(self, formula, *sizes):
        name = (
            self.symbol(*sizes)
            if self.chance.random() < 0.6
            else self.letter(("scalar", "vector")[len(sizes)])
        )
        self.given.append(f"{name} {self.chance.choice(['=', ':='])} {formula}")
        return name

    def times(self, *factors):
        return self.pick([" ", r" \, "], [" ", " * "]).join(factors)

    def flipped(self, name):
        return name + self.pick([r"^\top", "^T", r"^{\mathsf T}"], ["'", "^T", ".T"])

    def squared_norm(self, name):
        bars = self.pick(
            [rf"\lVert {name} \rVert^2", rf"\|{name}\|_2^2"], [f"||{name}||^2", f"norm({name})^2"]
        )
        return self.chance.choice([bars, self.times(self.flipped(name), name)])

    def slope(self, f, x):
        return self.pick(
            [rf"\frac{{d}}{{d {x}}} ({f})", rf"\frac{{\partial ({f})}}{{\partial {x}}}"], [f"d({f})/d {x}"]
        )

    def formula(self, expression, names):
        names = {sympy.Symbol(key): name for key, name in names.items()}
        if self.latex:
            return sympy.latex(expression, symbol_names=names)
        return str(expression.xreplace({old: sympy.Symbol(name) for old, name in names.items()}))

    def normal(self, mean, variance):
        return self.pick([r" \sim \mathcal{N}", r" \sim N"], [" ~ N", " ~ Normal"]) + f"({mean}, {variance})"


X, Y = sympy.symbols("X Y")


def chain_rule(write, numbers):
    x = write.symbol()
    inner, outer = numbers[0] * X**2 + numbers[1] * X, numbers[2] * Y**2 + numbers[3] * X * Y
    names = {"X": x, "Y": write.define(write.formula(inner, {"X": x}))}
    left, partial = write.slope(write.formula(outer, names), x), outer.diff(X)
    total = partial + outer.diff(Y) * inner.diff(X)
    return [f"{left} = {write.formula(sympy.expand(right), names)}" for right in (total, partial)]


def residual(write, numbers):
    A, y, w = write.symbol("m", "n"), write.symbol("m"), write.symbol("n")
    r = write.define(f"{y} - {write.times(A, w)}", "m")
    f = f"{write.squared_norm(r)} + {write.times(str(numbers[0]), write.squared_norm(w))}"
    left, penalty = write.pick([rf"\nabla_{{{w}}}"], [f"∇_{{{w}}}"]) + f" ({f})", f"{2 * numbers[0]} {w}"
    return f"{left} = {penalty} - 2 {write.times(write.flipped(A), r)}", f"{left} = {penalty}"


def declared_variance(write, numbers):
    s, z = write.letter("scalar"), write.letter("scalar")
    write.given += [f"{s} > 0", f"{z}: scalar, random, variance {s}^2"]
    left = write.pick([r"\operatorname{Var}", r"\mathrm{Var}"], ["Var", "var"]) + f"({numbers[0]} {z} / {s})"
    return f"{left} = {numbers[0] ** 2}", f"{left} = {numbers[0] ** 2} {s}"


def correlation(write, numbers):
    y, z, c = write.letter("scalar"), write.letter("scalar"), write.symbol()
    stated = write.chance.choice([f"Cov({y}, {z})", f"Cov({z}, {y})", f"E[{write.times(y, z)}]"])
    write.given += [y + write.normal(0, numbers[0]), z + write.normal(0, numbers[1]), f"{stated} = {c}"]
    apart = f"Var({y} + {z}) = {numbers[0] + numbers[1]}"
    return f"{apart} + 2 {c}", apart


def posterior(write, numbers):
    m, y, (prior, noise) = write.letter("scalar"), write.letter("scalar"), numbers[:2]
    write.given.append(m + write.normal(0, prior))
    if write.chance.random() < 0.5:
        write.given.append(y + write.normal(m, noise))
    else:
        write.given += [(e := write.letter("scalar")) + write.normal(0, noise), f"{y} = {m} + {e}"]
    left, spread = m + write.pick([r" \mid "], [" | "]) + y, f"{prior * noise}/{prior + noise}"
    return left + write.normal(f"({prior}/{prior + noise}) {y}", spread), left + write.normal(y, spread)


def optimum_in_a_range(write, numbers):
    x, edge, centre = write.symbol(), numbers[0], -numbers[1]
    write.given.append(
        write.pick([rf"{x} \geq {edge}", rf"{edge} \le {x}"], [f"{x} >= {edge}", f"{edge} <= {x}"])
    )
    left = write.pick([rf"\arg\min_{{{x}}}"], [f"argmin_{{{x}}}"]) + f" ({x} + {-centre})^2"
    return f"{left} = {edge}", f"{left} = {centre}"


@pytest.mark.parametrize(
    "problem", [chain_rule, residual, declared_variance, correlation, posterior, optimum_in_a_range]
)
def test_no_spelling_flips_a_verdict(problem):
    statuses = []
    for seed in range(40):
        write = Writer(chance := Random(seed))
        claims = problem(write, [chance.randint(2, 7) for _ in range(4)])
        chance.shuffle(write.given)
        true, false = (derive.check(claim, write.given) for claim in claims)
        assert true.status != "refuted" and not false.holds, (claims, write.given)
        statuses += [true.status, false.status]
    assert statuses.count("unknown") <= len(statuses) // 10
