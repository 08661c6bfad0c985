"""A gradient term by term: linearity, the chain rule for scalars, and then identities that have a name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from derive.engine.moves.sums import CONSTANTS_OUT
from derive.engine.rewriting import rewritten
from derive.engine.strategies.differentiate.final_form import replaced, simplest_slope, tidy_slope
from derive.engine.strategies.differentiate.variable import Variable
from derive.judge.kernel.adjoints import Linear
from derive.judge.kernel.derivatives import by_rule, rule_for
from derive.printing.latex import latex
from derive.terms import ONE, TWO, Term, add, args, free_symbols, has, head, make, mul, shape, subterms, zero
from derive.terms.patterns import Pattern, match, parse
from derive.terms.products import product

_LETTER = re.compile(r"\\operatorname\{\w+\}|\\[A-Za-z]+|_F|([A-Za-z])")


@dataclass(frozen=True)
class Identity:
    """In a form, W is the variable, U and V are affine in it, the rest are constant, and S is symmetric."""

    forms: str  # patterns, separated by semicolons
    function: str
    column: str
    row: str = ""  # the same in numerator layout
    condition: str = ""

    @cached_property
    def patterns(self) -> list[Pattern]:
        return [parse(form) for form in self.forms.split("; ")]

    def fits(self, term: Term, x: Variable) -> bool:
        def allowed(name: str, part: Term) -> bool:
            if name in "UVW":
                return x.is_affine(part)
            return not x.moves(part) and (name != "S" or has("symmetric", part, x.context))

        found = (bound for pattern in self.patterns for bound in match(pattern, term, {"W": x.term}))
        return any(all(allowed(*pair) for pair in bound.items()) for bound in found)

    def sentence(self, x: Term, part: Term, as_row: bool, used: set[str]) -> str:
        """The identity in the author's variable, and in no letter that the author uses for something else."""
        text = rf"$\nabla\,{self.function} = {self.column}$"
        text = rf"$\partial({self.function})/\partial x = {self.row}$" if as_row else text
        pieces = (text + self.condition).split("$")
        own = dict.fromkeys(letter for piece in pieces[1::2] for letter in _LETTER.findall(piece) if letter)
        names = {"x": latex(x), "X": latex(x)}

        def renamed(formula: str) -> str:
            return _LETTER.sub(lambda found: names.get(found[1], found[0]), formula)

        if renamed(self.function).replace(" ", "") != latex(part).replace(" ", ""):
            for letter in (each for each in own if each in used and each not in "xXIei"):
                spare = "MNKGHJ" if letter.isupper() else "cdrsgh"
                names[letter] = next(
                    (new for new in spare if new not in {*used, *own, *names.values()}), letter
                )
        pieces[1::2] = map(renamed, pieces[1::2])
        return "$".join(pieces)


_SYMMETRIC = " for symmetric $A$"
OF_VECTORS = [
    Identity("A * W; W.T * A", r"a^\top x", "a", r"a^\top"),
    Identity("W.T * W", r"x^\top x", "2x", r"2x^\top"),
    Identity("norm(W, 2) ** 2", r"\lVert x \rVert^2", "2x", r"2x^\top"),
    Identity("W.T * S * W", r"x^\top Ax", r"(A + A^\top)x = 2Ax", r"2x^\top A", _SYMMETRIC),
    Identity("W.T * A * W", r"x^\top Ax", r"(A + A^\top)x", r"x^\top(A + A^\top)"),
    Identity("A * U; U.T * A", r"a^\top(Bx + b)", r"B^\top a", r"a^\top B"),
    Identity("norm(U, 2) ** 2; U.T * U", r"\lVert Ax + b \rVert^2", r"2A^\top(Ax + b)", r"2(Ax + b)^\top A"),
    Identity("U.T * S * U", r"u^\top Au", r"2B^\top Au", r"2u^\top AB", _SYMMETRIC + " and $u = Bx + b$"),
    Identity(
        "U * V",
        r"u^\top v",
        r"A^\top v + B^\top u",
        r"v^\top A + u^\top B",
        " for $u = Ax + a$ and $v = Bx + b$",
    ),
    Identity("entry(W, i)", "x_i", "e_i", r"e_i^\top"),
    Identity("norm(W, 2)", r"\lVert x \rVert", r"x / \lVert x \rVert", r"x^\top / \lVert x \rVert"),
    Identity("norm(W, 1)", r"\lVert x \rVert_1", r"\operatorname{sign}(x)", r"\operatorname{sign}(x)^\top"),
]
OF_MATRICES = [
    Identity("trace(W); trace(W.T)", r"\operatorname{tr} X", "I"),
    Identity("trace(A * W); trace(W * A)", r"\operatorname{tr}(AX)", r"A^\top"),
    Identity("trace(A * W.T); trace(W.T * A)", r"\operatorname{tr}(X^\top A)", "A"),
    Identity("trace(A * W * B)", r"\operatorname{tr}(A X B)", r"A^\top B^\top"),
    Identity("trace(W.T * W); trace(W * W.T)", r"\operatorname{tr}(X^\top X)", "2X"),
    Identity("A * W * B; A * W.T * B", r"a^\top X b", r"ab^\top"),
    Identity("norm(W, 2) ** 2", r"\lVert X \rVert_F^2", "2X"),
    Identity(
        "norm(U, 2) ** 2; trace(U.T * U); trace(U * U.T)",
        r"\lVert A X B + C \rVert_F^2",
        r"2A^\top(A X B + C)B^\top",
    ),
]


def listed(sentences: Iterable[str]) -> str:
    *most, last = dict.fromkeys(sentences)
    return f"{', '.join(most)} and {last}" if most else last


class Termwise:
    """Gradients of scalars, as columns or as rows."""

    def __init__(self, x: Variable, as_row: bool) -> None:
        self.x, self.as_row = x, as_row
        self.identities = OF_VECTORS if ONE in shape(x.term) else OF_MATRICES
        self.chain_rules: list[str] = []
        self.atoms: dict[Term, Identity | None] = {}

    def node(self, f: Term) -> Term:
        return make("jacobian" if self.as_row else "gradient", f, self.x.term)

    def lines(self, f: Term) -> list[tuple[Term, str]]:
        """The lines that follow the gradient of f, or none if some part of f has no named identity."""
        spread = self._spread(f)
        named = {part: identity for part, identity in self.atoms.items() if identity}
        if len(named) < len(self.atoms):
            return []
        values = {self.node(atom): self.x.differentiated(self.node(atom)) for atom in self.atoms}

        how = "differentiate term by term"
        how = f"the chain rule, with {listed(self.chain_rules)}" if self.chain_rules else how
        used = {each.name for each in free_symbols(self.x.written_out(f))}
        sentences = [
            identity.sentence(self.x.term, part, self.as_row, used) for part, identity in named.items()
        ]
        why = listed(sentences or ["a constant"])
        lines = [(spread, how), (tidy_slope(replaced(spread, values), self.x.context), why)]
        return lines[1:] if spread in values else lines

    def _spread(self, f: Term) -> Term:
        """The gradient of f as a combination of the gradients of what is not a function of scalars."""
        change = self._change(f)
        marks = [part for part in subterms(change) if head(part) == "differential"]
        parts = [zero(shape(self.node(f)))]
        for mark in marks:
            atom = mark.args[0]
            slope = Linear(mark).gradient(change)
            slope = simplest_slope(slope, self.x.context) if self.chain_rules else slope
            gradient = self.node(atom)
            if head(atom) == "sum":
                gradient = make("sum", self._spread(atom.args[0]), *atom.args[1:])
                gradient = rewritten(gradient, [CONSTANTS_OUT], self.x.context)
            parts.append(product(slope, gradient))
        return add(*parts)

    def _change(self, f: Term) -> Term:
        if not self.x.moves(f):
            return zero(shape(f))
        if (meaning := self.x.meaning(f)) is not None:
            return self._change(meaning)
        scalars = [part for part in args(f) if not part.is_Matrix]
        matrices = [part for part in args(f) if part.is_Matrix]
        if head(f) == "mul" and scalars and matrices:
            return self._change(make("mul", *scalars, mul(*matrices)))
        rule = rule_for(f, self.x.moves, self.x.context)
        if rule and not matrices and self._stays_scalar(f):
            if not self.x.is_linear_step(f):
                self.chain_rules.append("$(uv)' = u'v + uv'$" if head(f) == "mul" else f"${rule.identity}$")
            return by_rule(rule, self._change, f)
        if head(f) != "sum":
            self.atoms[f] = next((identity for identity in self.identities if identity.fits(f, self.x)), None)
        return make("differential", f, self.x.term)

    def _stays_scalar(self, f: Term) -> bool:
        """Whether f's rule asks for the differentials of scalars only, and binds no index."""
        if head(f) == "pow" and head(f.args[0]) == "norm":
            return bool(f.args[1] != TWO or f.args[0].args[1] != TWO)
        binds = head(f) in ("sum", "product", "expectation", "covariance")
        return not binds and (head(f), head(f.args[0])) != ("log", "det")
