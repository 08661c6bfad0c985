"""Naming a mistake: one search for an edit that makes the wrong formula and the right one agree."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from derive import terms
from derive.errors import DeriveError
from derive.grading import edits
from derive.judge import Probe, judge, probes
from derive.reader import Formula, Node, interpret, links, names_in, parse, read, tokenize
from derive.reader.tree import bracketed
from derive.terms import ONE, Context, Term, head, make, shape
from derive.terms.printer import latex

MOST_CANDIDATES = 600
HINTS = {
    "sign": "Check the signs, above all where a minus meets a bracket or the chain rule.",
    "transpose": "Write each factor's shape under it, and check the transposes.",
    "order of factors": "Matrices do not commute: check the order of the factors.",
    "ratio upside down": "Check which way up each fraction goes.",
    "inverse": "Check what should be inverted, and what should not.",
    "distributed inverse": "An inverse does not split over a sum, or over factors that are not square.",
    "symmetry assumed": "This needs a symmetry that the question does not give.",
    "rank assumed": "This needs a rank or an inverse that the question does not give.",
    "constant factor": "Check the constant factors of each term.",
    "lost term": "A term has gone missing: account for each one.",
    "extra term": "One of the terms does not belong.",
    "square": "Check what is squared.",
    "lost factor": "A matrix or a vector has gone missing from a product.",
    "extra factor": "One of the factors does not belong.",
    "wrong symbol": "One symbol stands where another should.",
}


class Mend(NamedTuple):
    name: str
    mended: Term  # the wrong formula after the edit, or the right one if the edit was not made on it

    @property
    def hint(self) -> str:
        return HINTS[self.name]


def sameness(one: Term, other: Term, variables: Sequence[Term] = ()) -> Term:
    """The claim that two answers agree. With variables, they may differ by a constant in them."""
    if head(one) in terms.CLAIMS or head(other) in terms.CLAIMS:
        return make("iff", one, other)
    if head(one) == head(other) == "density" and head(one.args[0]) == head(other.args[0]):
        parts = [(*density.args[0].args, density.args[1]) for density in (one, other)]
        return make("all", *map(terms.eq, *parts))
    return make("up_to_constant", one, other, *variables) if variables else terms.eq(one, other)


def diagnose(
    wrong: Formula | Node, right: Formula, context: Context, variables: Sequence[Term] = ()
) -> Mend | None:
    """The likeliest single edit that mends `wrong`. Both are expressions, or both equations."""
    with suppress(DeriveError):
        search = _Search(_tree(wrong, context), read(right, context), context, variables)
        for name, *rest in islice(search.candidates(), MOST_CANDIDATES):
            with suppress(DeriveError):
                if (mended := search.confirmed(*rest)) is not None:
                    return Mend(name, mended)
    return None


def _tree(formula: Formula | Node, context: Context) -> Node:
    if not isinstance(formula, Node):
        text = formula if isinstance(formula, str) else latex(formula)
        formula = parse(tokenize(text, context.macros), context)
    return formula if formula.kind == "chain" else bracketed(formula)


class _Search:
    def __init__(self, tree: Node, right: Term, context: Context, variables: Sequence[Term]) -> None:
        self.tree, self.right, self.context, self.variables = tree, right, context, variables
        self.symbols = [context.symbols[name] for name in names_in(tree) if name in context.symbols]
        self.probes: dict[Term, list[Probe]] = {}
        self.wrong = None
        with suppress(DeriveError):
            self.wrong = interpret(tree, context, shape(right))

    def candidates(self) -> Iterator[tuple[str, Node, Term, Context]]:
        """A name, an edited formula, what it should equal, and under which declarations. Likeliest first."""
        yield from self.mends("sign", edits.in_terms(edits.negated))
        yield from self.mends("transpose", edits.transposed)
        yield from self.mends("order of factors", edits.reordered)
        yield from self.mends("ratio upside down", edits.flipped)
        yield from self.mends("inverse", edits.inverted)
        yield from self.mends("distributed inverse", edits.distributed)
        yield from self.assumptions()
        yield from self.mends("rank assumed", edits.generalised)
        yield from self.mends("constant factor", edits.in_terms(edits.scaled))
        yield from self.mends("constant factor", edits.without_factor(self.is_scalar))
        # What the student left out, or wrote in another form, is found by making the slip in the reference.
        right = _tree(self.right, self.context)
        yield from self.slips("lost term", edits.without_term, right)
        yield from self.slips("sign", edits.in_terms(edits.negated), right)
        yield from self.slips("constant factor", edits.in_terms(edits.scaled), right)
        yield from self.slips("constant factor", edits.without_factor(self.is_scalar), right)
        yield from self.slips("ratio upside down", edits.flipped, right)
        yield from self.slips("distributed inverse", edits.distributed, right)
        yield from self.mends("extra term", edits.without_term)
        yield from self.mends("square", edits.squared)
        yield from self.slips("lost factor", edits.without_factor(bool), right)
        yield from self.mends("extra factor", edits.without_factor(bool))
        yield from self.mends("wrong symbol", edits.renamed(names_in(right)))
        if self.wrong is not None and head(self.right) not in terms.CLAIMS:
            from derive.engine import expand

            expanded = _tree(expand(self.right, self.context).result, self.context)
            yield from self.slips("lost term", edits.without_term, expanded)

    def mends(self, name: str, edit: edits.Edit) -> Iterator[tuple[str, Node, Term, Context]]:
        return ((name, tree, self.right, self.context) for tree in edits.edited(self.tree, edit))

    def slips(self, name: str, edit: edits.Edit, right: Node) -> Iterator[tuple[str, Node, Term, Context]]:
        if self.wrong is not None:
            yield from ((name, tree, self.wrong, self.context) for tree in edits.edited(right, edit))

    def assumptions(self) -> Iterator[tuple[str, Node, Term, Context]]:
        """Edits of the declarations: one more property of one matrix."""
        for matrix in terms.free_symbols(self.context.unfold(self.right)) if self.wrong is not None else ():
            rows, columns = shape(matrix)
            square = ("invertible", "symmetric")
            for name in square if rows == columns else ("full column rank", "full row rank"):
                if ONE not in (rows, columns) and name not in self.context.declared(matrix):
                    context = self.context.copy()
                    context.properties[matrix] = context.declared(matrix) - {"rank deficient"}
                    context.declare(matrix, name)
                    kind = "symmetry" if name == "symmetric" else "rank"
                    yield f"{kind} assumed", self.tree, self.right, context

    def is_scalar(self, node: Node) -> bool:
        return not any(getattr(self.context.symbols.get(name), "is_Matrix", True) for name in names_in(node))

    def confirmed(self, tree: Node, target: Term, context: Context) -> Term | None:
        """The mended formula, if a candidate agrees with its target at one instance and the judge concurs."""
        candidate = interpret(tree, context, shape(target))
        claim = sameness(candidate, target, self.variables)
        if context is self.context and not self.fits(claim, target):
            return None
        if not judge(claim, context, granted=[target]):
            return None
        return candidate if target is self.right else self.right

    def fits(self, claim: Term, target: Term) -> bool:
        if target not in self.probes:
            premises = [target] * (head(target) == "eq")
            self.probes[target] = probes([target, self.right, *self.symbols], self.context, 1, premises)
        pairs = [link.args[:2] for link in links(claim.args[0] if head(claim) == "iff" else claim)]
        if head(claim) == "up_to_constant":
            pairs = [[make("gradient", side, self.variables[0]) for side in pairs[0]]]
        return bool(self.probes[target]) and all(self.probes[target][0].equal(*pair) for pair in pairs)
