"""Seeded claims: true ones by rewriting the laws of soundness_laws.txt, and near misses by mutation."""

from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from random import Random
from typing import NamedTuple

from derive import DeriveError, terms
from derive.judge.kernel.derivatives import differentiate
from derive.operations import CLAIMS
from derive.reader import read, read_given
from derive.terms import ONE, Context, Term, args, eq, free_symbols, head, make, shape, subterms


class Case(NamedTuple):
    claim: Term
    given: list[str]
    context: Context
    is_law: bool  # true by construction, wherever its terms exist


def _sections() -> dict[str, list[str]]:
    text = Path(__file__).with_name("soundness_laws.txt").read_text(encoding="utf-8")
    blocks = (block.splitlines() for block in text.split("\n[")[1:])
    return {name[:-1]: [line for line in lines if line and line[0] != "#"] for name, *lines in blocks}


class Generator:
    def __init__(self) -> None:
        sections = _sections()
        kinds = [(*line.split(" ; ")[0].split(" : "), line.split(" ; ")[1:]) for line in sections["kinds"]]
        groups = [[f"{name}: {kind}"] for names, kind, _ in kinds for name in names.split()]
        groups += [line.split(" | ") for line in sections["others"]]
        pool = read_given([line for group in groups for line in group])
        self.lines = {
            read(line.split(":")[0], pool): group for group in groups for line in group if ":" in line
        }
        self.alike: dict[Term, list[Term]] = {}  # the terms that may stand for a symbol
        for names, _, productions in kinds:
            symbols = [pool.symbols[name] for name in names.split()]
            made = [read(text, pool, like=shape(symbols[0])) for text in productions]
            self.alike |= dict.fromkeys(symbols, symbols + made)
        self.laws, self.traps = ([read(text, pool) for text in sections[k]] for k in ("laws", "traps"))
        self.pool = pool

    def case(self, seed: int) -> Case:
        chance = Random(seed)
        origin = chance.choices(["law", "trap", "derivative"], [16, 2, 2])[0]
        if origin == "derivative":
            claim = self._derivative(chance)
        else:
            claim = chance.choice(self.laws if origin == "law" else self.traps)
            for _ in range(chance.randrange(3)):
                claim = chance.choice([self._grown, self._grown, self._wrapped])(claim, chance)
        is_mutated = origin != "trap" and chance.random() < 0.55
        if is_mutated:
            claim = self._mutated(claim, chance)
        given = self._declarations(claim)
        context = read_given(given)
        ranks = {
            name
            for symbol, names in context.properties.items()
            if len(set(shape(symbol))) > 1
            for name in names
        }
        if {"full column rank", "full row rank"} <= ranks:  # these would need m = n
            return self.case(chance.getrandbits(64))
        return Case(claim, given, context, origin != "trap" and not is_mutated)

    def _declarations(self, claim: Term) -> list[str]:
        used = set(subterms(claim))
        if used & {*self.pool.random, *(model.variable for model in self.pool.models)}:
            used |= {self.pool.symbols["mu"], self.pool.symbols["Sigma"]}
        lines = [line for symbol, group in self.lines.items() if symbol in used for line in group]
        return ["m: positive integer", "n: positive integer", *dict.fromkeys(lines)]

    def _grown(self, term: Term, chance: Random) -> Term:
        """The term with some symbols replaced by terms of their kind."""
        chosen = [s for s in free_symbols(term) if s in self.alike and chance.random() < 0.5]
        return terms.substitute(term, {s: chance.choice(self.alike[s]) for s in chosen})

    def _wrapped(self, claim: Term, chance: Random) -> Term:
        """An equation with the same thing done to both sides."""
        slots = [s for s in self.alike if not self.pool.declared(s) and shape(s) == shape(claim.args[0])]
        if head(claim) != "eq" or not slots or head(claim.args[0]).startswith("arg"):
            return claim
        around = [(s, t) for made in self.alike.values() for t in made for s in slots if s in free_symbols(t)]
        slot, outside = chance.choice(around)
        return eq(*(terms.substitute(outside, {slot: side}) for side in claim.args))

    def _derivative(self, chance: Random) -> Term:
        while True:
            function = self.pool.symbols["a"]
            for _ in range(4):
                function = self._grown(function, chance)
            variables = [symbol for symbol in free_symbols(function) if symbol in self.alike]
            with suppress(DeriveError, IndexError):
                derivative = make("gradient", function, chance.choice(variables))
                return eq(derivative, differentiate(derivative, self.pool))

    def _mutated(self, claim: Term, chance: Random) -> Term:
        while True:
            with suppress(DeriveError, IndexError):
                if chance.random() < 0.3:  # the same law, of a symbol that may lack a property
                    old = chance.choice(
                        [s for s in free_symbols(claim) if self.pool.declared(s) and s in self.alike]
                    )
                    changed = terms.substitute(claim, {old: self._stranger(old, chance)})
                else:
                    changed = self._edited(claim, chance)
                if changed != claim and all(s.name in self.pool.symbols for s in free_symbols(changed)):
                    return changed

    def _stranger(self, symbol: Term, chance: Random) -> Term:
        return chance.choice([other for other in self.alike if shape(other) == shape(symbol)])

    def _edited(self, term: Term, chance: Random) -> Term:
        """The term with one slip in it."""
        name, parts = head(term), list(args(term))
        places = range(len(parts))[_EDITABLE.get(name, slice(None))]
        if name in _SWAPS and chance.random() < 0.25:
            return make(_SWAPS[name], *parts)
        if parts and (name in CLAIMS or name.startswith("arg") or chance.random() < 0.65):
            place = chance.choice(places)
            return make(name, *parts[:place], self._edited(parts[place], chance), *parts[place + 1 :])
        tiny = terms.number(Fraction(1, 10**40))
        edits: list[Callable[[], Term]] = [
            lambda: terms.neg(term),
            lambda: terms.transpose(term),
            lambda: terms.transpose(term),
            lambda: terms.mul(chance.choice([terms.TWO, ONE + tiny]), term),
            lambda: terms.add(term, terms.mul(tiny, terms.ones(shape(term)))),
            lambda: self._stranger(term, chance) if term in self.alike else term,
            lambda: chance.choice([parts[place] for place in places]),
            lambda: make(name, *parts[::-1]) if name == "mul" else term,
            lambda: make(name, *chance.sample(parts, len(parts))) if name == "mul" else term,
            lambda: terms.inverse(term) if all(s in self.alike for s in free_symbols(term)) else term,
        ]
        edited = chance.choice(edits)()
        return edited if shape(edited) == shape(term) else term


_FIRST_ONLY = ("sum", "product", "gradient", "jacobian", "hessian", "subs", "entry", "row", "column", "norm")
_EDITABLE = {
    **dict.fromkeys([*_FIRST_ONLY, "pow", "entrywise_pow", "argmin", "argmax", "polygamma"], slice(1)),
    **dict.fromkeys(["up_to_constant", "proportional", "minimises"], slice(2)),
    "block": slice(1, None),
    "unit": slice(0),
}
_SWAPS = {
    "ge": "gt",
    "succeq": "succ",
    "implies": "iff",
    "inverse": "pinv",
    "argmin": "argmax",
    "trace": "det",
    "sin": "cos",
    "abs": "relu",
    "hadamard": "mul",
    "sum": "product",
}
