"""Claims evaluated with mpmath at 150 digits: an oracle that shares no code with the judge."""

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import product
from random import Random

import mpmath
import numpy as np

from derive.terms import Context, Term, args, free_symbols, head, make, neg, shape, sub

mp = mpmath.mp.clone()
mp.dps = 150
SMALL, STEP, HUGE = mp.mpf("1e-52"), mp.mpf("1e-36"), mp.mpf("1e14")
Array = np.ndarray
Values = dict[Term, Array]


class NoValue(Exception):
    """A term does not exist here, or is too large or too near a pole to be trusted."""


def array(rows: object) -> Array:
    return np.frompyfunc(mp.mpf, 1, 1)(np.array(rows, dtype=object, ndmin=2))


def eye(size: int) -> Array:
    return array(np.eye(size))


def vanishes(a: Array) -> bool:
    return all(abs(x) < SMALL for x in a.flat)


def _basis(a: Array) -> list[Array]:
    """Orthonormal columns with the same span."""
    found: list[Array] = []
    for column in a.T:
        for earlier in found:
            column = column - earlier * (earlier @ column)
        if (length := mp.sqrt(column @ column)) > SMALL:
            _require(length > 1e-25)
            found.append(column / length)
    return found


def _require(condition: bool) -> None:
    if not condition:
        raise NoValue


def _inverse(a: Array) -> Array:
    _require(len(_basis(a)) == len(a))
    return array(mp.inverse(mp.matrix(a.tolist())).tolist())


def _pinv(a: Array) -> Array:
    if not (basis := _basis(a)):
        return a.T * 0
    rows = np.array(basis) @ a
    return rows.T @ _inverse(rows @ rows.T) @ np.array(basis)


def _det(a: Array) -> object:
    return mp.det(mp.matrix(a.tolist())) if len(_basis(a)) == len(a) else 0


def _spectrum(a: Array) -> list[object]:
    return list(mp.eigsy(mp.matrix(a.tolist()), eigvals_only=True))


def _scalar_power(x: object, exponent: object) -> object:
    _require(abs(exponent) < 1000)
    if abs(x) < SMALL and not (mp.isint(exponent) and exponent >= 0):
        _require(exponent > 0)
        return mp.zero
    _require(x > 0 or mp.isint(exponent))
    return x**exponent


def _power(a: Array, exponent: Array) -> Array:
    times = exponent.item()
    if a.size == 1:
        return array(_scalar_power(a.item(), times))
    if mp.isint(times):
        return reduce(np.matmul, [_inverse(a) if times < 0 else a] * int(abs(times)), eye(len(a)))
    roots, vectors = (mp.eigsy if vanishes(a - a.T) else mp.eig)(mp.matrix(a.tolist()))
    _require(abs(mp.det(vectors)) > 1e-30)
    powers = [z**times if abs(z.imag) > SMALL else _scalar_power(z.real, times) for z in roots]
    return array((vectors * mp.diag(powers) * vectors**-1).apply(mp.re).tolist())


def _product(*factors: Array) -> Array:
    return reduce(lambda a, b: a * b if 1 in (a.size, b.size) else a @ b, factors)


def _norm(a: Array, order: Array) -> object:
    return mp.norm(list(a.flat), order.item())


def _eigenvalues(a: Array) -> object:
    values = mp.eig(mp.matrix(a.tolist()), right=False) if len(a) > 1 else a.flat
    _require(all(abs(mp.im(x)) < SMALL for x in values))
    return sorted(map(mp.re, values), reverse=True)


def _log(x: object) -> object:
    _require(x > SMALL)
    return mp.log(x)


def _exp(x: object) -> object:
    _require(abs(x) < 50)
    return mp.exp(x)


def _gamma(x: object) -> object:
    _require(abs(x) < 50 and (x > SMALL or abs(x - mp.nint(x)) > SMALL))
    return mp.gamma(x)


def _sign(x: object) -> int:
    return 0 if abs(x) < SMALL else mp.sign(x)


def _at(index: Array, count: int) -> int:
    _require(mp.isint(index.item()) and 1 <= index.item() <= count)
    return int(index.item()) - 1


def _entry(a: Array, *indices: Array) -> object:
    a = a.ravel() if len(indices) == 1 else a
    return a[tuple(map(_at, indices, a.shape))]


def _block(width: Array, *cells: Array) -> Array:
    step = int(width.item())
    return np.block([list(cells[at : at + step]) for at in range(0, len(cells), step)])


def _indicator(test: Callable[[object, int], bool], a: Array, b: Array) -> int:
    return int(test(_sign((a - b).item()), 0))


_ENTRYWISE: dict[str, Callable[..., object]] = {
    "exp": _exp,
    "log": _log,
    "tanh": lambda x: 1 - 2 / (1 + _exp(2 * x)),
    "sin": mp.sin,
    "arctan": mp.atan,
    "arcsin": lambda x: _require(abs(x) <= 1) or mp.asin(x),
    "arccos": lambda x: _require(abs(x) <= 1) or mp.acos(x),
    "erf": mp.erf,
    "cos": mp.cos,
    "abs": abs,
    "sign": _sign,
    "gamma": _gamma,
    "factorial": lambda x: _gamma(x + 1),
    "polygamma": lambda x, order: _gamma(x) * 0 + mp.psi(order, x),
    "sigmoid": lambda x: 1 / (1 + _exp(-x)),
    "relu": lambda x: max(x, 0),
    "step": lambda x: int(_sign(x) > 0),
    "entrywise_pow": _scalar_power,
}
_exps = np.frompyfunc(_exp, 1, 1)
_OPERATIONS: dict[str, Callable[..., object]] = {
    "add": lambda *parts: sum(parts),
    "mul": _product,
    "pow": _power,
    "transpose": np.transpose,
    "inverse": _inverse,
    "pinv": _pinv,
    "trace": np.trace,
    "det": _det,
    "rank": lambda a: len(_basis(a)),
    "norm": _norm,
    "spectral_norm": lambda a: _scalar_power(max(_spectrum(a.T @ a)), mp.mpf(0.5)),
    "eigenvalues": _eigenvalues,
    "hadamard": lambda *parts: math.prod(parts),
    "kron": np.kron,
    "vec": lambda a: a.T.reshape(-1, 1),
    "unvec": lambda v, m, n: v.reshape(int(n.item()), -1).T,
    **{
        f"is_{name}": partial(_indicator, getattr(operator, name))
        for name in ("eq", "ne", "ge", "gt", "le", "lt")
    },
    "diag": np.diagflat,
    "diagonal": np.diag,
    "entry": _entry,
    "row": lambda a, i: a[_at(i, len(a))],
    "column": lambda a, j: a.T[_at(j, len(a.T))],
    "unit": lambda i, size: eye(int(size.item()))[_at(i, size.item())],
    "block": _block,
    "softmax": lambda a: _exps(a) / _exps(a).sum(),
    "logsumexp": lambda a: mp.log(_exps(a).sum()),
}


class Point:
    """Values for the symbols and sizes of a context."""

    def __init__(self, values: Values, context: Context) -> None:
        self.values, self.context, self.known = values, context, dict(values)

    def moved(self, symbol: Term, value: Array) -> "Point":
        return Point({**self.values, symbol: value}, self.context)

    def __getitem__(self, term: Term) -> Array:
        if term not in self.known:
            size = [side.p if side.is_Integer else int(self[side].item()) for side in shape(term)]
            self.known[term] = array(self._evaluate(term, size)).reshape(size)
            _require(all(abs(x) < HUGE for x in self.known[term].flat))
        return self.known[term]

    def _evaluate(self, term: Term, size: list[int]) -> object:
        name, parts = head(term), args(term)
        if name in ("number", "pi"):
            return +mp.pi if name == "pi" else mp.mpf(term.p) / term.q
        if name in ("identity", "zero", "ones"):
            return np.eye(size[0]) if name == "identity" else np.full(size, float(name == "ones"))
        if name in ("sum", "product"):
            steps = range(int(self[parts[2]].item()), int(self[parts[3]].item()) + 1)
            found = [self.moved(parts[1], array(step))[parts[0]] for step in steps]
            return sum(found, np.zeros(size, object)) if name == "sum" else math.prod(found)
        if name in ("gradient", "jacobian", "hessian"):
            slopes = self.slopes(make("gradient", *parts) if name == "hessian" else parts[0], parts[1])
            return slopes.T if name == "jacobian" else slopes
        if name in ("cases", "only_if"):
            _require((applies := self[parts[1]].item()) or name == "cases")
            return self[parts[0 if applies else 2]]
        if name == "subs":
            return self.moved(parts[1], self[parts[2]])[parts[0]]
        if name == "expectation":
            return sum(point[parts[0]] * weight for weight, point in self._outcomes(term))
        if name == "covariance":
            x, y = (self[make("expectation", part)] for part in parts)
            return sum((at[parts[0]] - x) @ (at[parts[1]] - y).T * w for w, at in self._outcomes(term))
        if name in ("argmin", "argmax"):
            best, free = self.minimum(parts[0] if name == "argmin" else neg(parts[0]), parts[1])
            _require(best is not None and vanishes(free))
            return best
        operands = [self[part] for part in parts]
        if name in _ENTRYWISE:
            return np.frompyfunc(_ENTRYWISE[name], len(operands), 1)(*operands)
        return _OPERATIONS[name](*operands)

    def slopes(self, function: Term, variable: Term) -> Array:
        """Central differences, with a row for each entry of the variable."""
        rows, centre, middle = [], self[variable], self[function]
        for direction in eye(centre.size):
            move = direction.reshape(centre.shape) * STEP
            above, below = (self.moved(variable, centre + way * move)[function] for way in (1, -1))
            _require(all(abs(x) < STEP * 1e-20 for x in (above + below - 2 * middle).flat))
            rows.append(((above - below) / (2 * STEP)).ravel())
        return np.array(rows)

    def _outcomes(self, term: Term) -> Iterator[tuple[object, "Point"]]:
        """Gauss-Hermite nodes for a normal vector, and a skewed coin for each entry of any other."""
        laws = {x: (law.mean, law.covariance) for x, law in self.context.random.items()}
        laws |= {model.variable: args(model.distribution) for model in self.context.models}
        present = [x for x in free_symbols(term) if x in laws]
        if not present:
            yield 1, self
            return
        (x,), root = present, mp.sqrt(3)
        mean, spread = (self[part] for part in laws[x])
        skewed = [(mp.mpf(1) / 5, 2), (mp.mpf(4) / 5, -0.5)]
        normal = [(mp.mpf(1) / 6, root), (mp.mpf(2) / 3, 0), (mp.mpf(1) / 6, -root)]
        factor = array(mp.cholesky(mp.matrix(spread.tolist())).tolist())
        for nodes in product(skewed if x in self.context.random else normal, repeat=mean.size):
            yield (
                math.prod(w for w, _ in nodes),
                self.moved(x, mean + factor @ array([[z] for _, z in nodes])),
            )

    def solutions(self, affine: Term, unknown: Term) -> tuple[Array | None, Array]:
        """A zero of an affine term if it has one, and the projector on the directions that keep it."""
        slopes, here = self.slopes(affine, unknown).T, self[affine].reshape(-1, 1)
        inverse = _pinv(slopes)
        point = self[unknown] - inverse @ here
        _require(vanishes(self.moved(unknown, point)[affine].reshape(-1, 1) - here + slopes @ inverse @ here))
        return point if vanishes(here - slopes @ inverse @ here) else None, eye(len(point)) - inverse @ slopes

    def minimum(self, objective: Term, unknown: Term) -> tuple[Array | None, Array]:
        best, free = self.solutions(make("gradient", objective, unknown), unknown)
        return best if min(_spectrum(self[make("hessian", objective, unknown)])) > -SMALL else None, free

    def holds(self, claim: Term) -> bool:
        name, parts = head(claim), args(claim)
        if name in ("iff", "implies"):
            return self._implies(*parts) and (name == "implies" or self._implies(*parts[::-1]))
        if name == "eq" and head(parts[0]) in ("argmin", "argmax"):
            objective, unknown = parts[0].args
            sense = objective if head(parts[0]) == "argmin" else neg(objective)
            return self.holds(make("minimises", parts[1], sense, unknown))
        if name == "minimises":
            there = self.moved(parts[2], self[parts[0]])
            best, _ = there.minimum(*parts[1:])
            return best is not None and vanishes(best - there[parts[2]])
        if name in ("up_to_constant", "proportional"):
            shifts = [array([[mp.sin(k + j)] for j in range(self[parts[2]].size)]) for k in range(3)]
            points = [self, *(self.moved(parts[2], shift) for shift in shifts)]
            left, right = (np.array([point[side].ravel() for point in points]) for side in parts[:2])
            if name == "up_to_constant":
                return vanishes(left - right - (left - right)[0])
            _require(not vanishes(left * 1e-20))
            return not vanishes(right) and vanishes(np.outer(left, right) - np.outer(right, left))
        return _RELATIONS[name](self[parts[0]] - self[parts[1]])

    def _implies(self, premise: Term, conclusion: Term) -> bool:
        self[sub(*conclusion.args)]
        if self.holds(premise):
            return self.holds(conclusion)
        for unknown in self.context.unknowns:
            if (point := self.solutions(sub(*premise.args), unknown)[0]) is not None:
                return self.moved(unknown, point).holds(conclusion)
        return True

    def meets_declarations(self) -> bool:
        declared = [(x, names) for x, names in self.context.properties.items() if x in self.values]
        proper = all(_PROPERTIES.get(name, len)(self[x]) for x, names in declared for name in names)
        return proper and all(map(self.holds, self.context.hypotheses))


_RELATIONS: dict[str, Callable[[Array], bool]] = {
    "eq": vanishes,
    "ge": lambda gap: min(gap.flat) > -SMALL,
    "gt": lambda gap: min(gap.flat) > SMALL,
    "succeq": lambda gap: vanishes(gap - gap.T) and min(_spectrum(gap)) > -SMALL,
    "succ": lambda gap: vanishes(gap - gap.T) and min(_spectrum(gap)) > SMALL,
}
_PROPERTIES: dict[str, Callable[[Array], bool]] = {
    "positive": _RELATIONS["gt"],
    "positive semidefinite": _RELATIONS["succeq"],
    "full column rank": lambda a: len(_basis(a)) == a.shape[1],
    "full row rank": lambda a: len(_basis(a)) == a.shape[0],
    "rank deficient": lambda a: len(_basis(a)) < min(a.shape),
    "symmetric": lambda a: vanishes(a - a.T),
    "orthonormal columns": lambda a: vanishes(a.T @ a - eye(a.shape[1])),
    "upper triangular": lambda a: vanishes(np.tril(a, -1)),
    "lower triangular": lambda a: vanishes(np.triu(a, 1)),
}


def random_point(context: Context, sizes: tuple[int, int], loses_rank: bool, chance: Random) -> Point:
    """Values for the symbols of soundness_laws.txt. Its hypotheses are met by construction."""
    named = {"m": array(sizes[0]), "n": array(sizes[1])}

    def plain(rows: int, columns: int) -> Array:
        return array([[chance.uniform(-1.5, 1.5) for _ in range(columns)] for _ in range(rows)])

    for name, symbol in context.symbols.items():
        if name in named:
            continue
        rows, columns = (int(named[side.name].item()) if side.is_Symbol else 1 for side in shape(symbol))
        has = context.declared(symbol)
        lost = "rank deficient" in has or (loses_rank and not has & {"full column rank", "full row rank"})
        inner = min(rows, columns) - (lost and min(rows, columns) > 1)
        factor = plain(rows, inner)
        value = factor @ plain(inner, columns)
        if "orthonormal columns" in has:
            value = np.array(_basis(value)).T
            _require(value.shape == (rows, columns))
        elif "positive semidefinite" in has:
            value = factor @ factor.T
        elif "symmetric" in has:
            value = factor @ np.diagflat(plain(inner, 1)) @ factor.T
        value = np.triu(value) if "upper triangular" in has else value
        value = np.tril(value) if "lower triangular" in has else value
        named[name] = array(abs(value) if "positive" in has else value)
    if "K" in named:
        left, right = plain(sizes[1], sizes[1] - 1), plain(sizes[1] - 1, sizes[1])
        named["K"] = left @ _inverse(right @ left) @ right
    if "J" in named:
        named["J"] = named["J_0"] @ named["J_0"] - named["J_0"] + eye(sizes[1])
    if "N" in named:
        named["N"] = named["N"] - named["N"] @ named["N_0"] @ _pinv(named["N_0"])
    if "O" in named:
        named["O"] = named["O_0"] @ named["O_0"].T
    return Point({symbol: named[name] for name, symbol in context.symbols.items()}, context)
