"""The structure that solvers look for in a product: its factors, its diagonals and its Gram matrices."""

from typing import NamedTuple

from derive.terms.build import inverse, ones, power, summands, transpose
from derive.terms.declarations import Context
from derive.terms.gram import gram_factors
from derive.terms.nodes import args, head, make
from derive.terms.products import monomial
from derive.terms.properties import has
from derive.terms.shapes import HALF, ONE, Term, is_square, shape

Chain = list[Term]


def joined(factors: Chain) -> Term:
    """The product of these factors as they stand."""
    return make("mul", *factors) if len(factors) > 1 else factors[0] if factors else ONE


def quotient(top: list[Term], bottom: Term) -> Term:
    """A quotient of scalars, with common factors cancelled."""
    parts = monomial(*top, inverse(bottom))
    above = [power(base, times) for base, times in parts.powers.items() if times > 0]
    below = [inverse(power(base, -times)) for base, times in parts.powers.items() if times < 0]
    return joined([factor for factor in (parts.number, *above, *below) if factor is not ONE])


def is_diagonal(term: Term, context: Context) -> bool:
    return is_square(term) and has("diagonal", term, context)


def mirrored(chain: Chain, context: Context) -> Chain:
    """The factors of the transpose."""
    return [factor if has("symmetric", factor, context) else transpose(factor) for factor in reversed(chain)]


def flatten(term: Term, context: Context) -> tuple[list[Term], Chain]:
    """A term's scalars and its matrices in order, with no identity, and transposes taken inwards."""
    name, operands = head(term), args(term)
    if not term.is_Matrix:
        return [term], []
    if name == "identity":
        return [], []
    if name == "mul":
        return flatten_all(operands, context)
    if name == "ones" and ONE not in shape(term):
        return [], [ones((shape(term)[0], ONE)), transpose(ones((shape(term)[1], ONE)))]
    if name == "transpose":
        scalars, chain = flatten(operands[0], context)
        return scalars, mirrored(chain, context)
    if name == "pow" and operands[1].is_Integer and abs(operands[1]) <= 4:
        base = operands[0] if operands[1] >= 0 else inverse(operands[0])
        return flatten_all((base,) * abs(int(operands[1])), context)
    if name == "inverse":
        scalars, chain = flatten(operands[0], context)
        parts = chain if all(map(is_square, chain)) else [joined(chain)]
        return list(map(inverse, scalars)), [_inverted(part) for part in reversed(parts)]
    if name == "pinv":
        return _flatten_pseudoinverse(operands[0], context)
    return [], [term]


def flatten_all(factors: tuple[Term, ...], context: Context) -> tuple[list[Term], Chain]:
    parts = [flatten(factor, context) for factor in factors]
    return [s for scalars, _ in parts for s in scalars], [f for _, chain in parts for f in chain]


def _inverted(term: Term) -> Term:
    return transpose(inverse(term.args[0])) if head(term) == "transpose" else inverse(term)


def _flatten_pseudoinverse(matrix: Term, context: Context) -> tuple[list[Term], Chain]:
    scalars, chain = flatten(matrix, context)
    if has("invertible", matrix, context):
        return flatten(inverse(matrix), context)
    if head(matrix) == "transpose":
        return flatten(transpose(make("pinv", matrix.args[0])), context)
    scale, design, weight = gram_term(matrix, context)
    W = joined(weight)
    has_root = is_diagonal(W, context) and has("positive semidefinite", W, context)
    if design and has_root and has("positive", scale, context):
        half = make("pinv", joined([power(W, HALF), *design] if weight else design))  # (B^T B)^+ = B^+ B^+T
        return list(map(inverse, scalars)), flatten_all((half, transpose(half)), context)[1]
    return [], [make("pinv", matrix)]


def pushed_summands(term: Term) -> list[Term]:
    """The terms of a sum, or of a transposed one."""
    if head(term) == "transpose":
        return list(map(transpose, pushed_summands(term.args[0])))
    return [p for part in summands(term) for p in pushed_summands(part)] if head(term) == "add" else [term]


def is_implicit_sum(term: Term, context: Context) -> bool:
    """Whether a factor is a square sum, such as I - P, that is cheaper to apply than to form."""
    parts = pushed_summands(term)
    if len(parts) == 1 or not is_square(term) or is_diagonal(term, context):
        return False
    chains = (flatten(part, context)[1] for part in parts)
    return any(len(c) != 1 or head(c[0]) in ("inverse", "diag") for c in chains)


class GramTerm(NamedTuple):
    """The term `scale design^T weight design` of a Gram matrix. An empty chain is the identity."""

    scale: Term
    design: Chain
    weight: Chain

    def opening(self, context: Context) -> Chain:
        """X^T W, which stands before the targets in the normal equations."""
        return mirrored(self.design, context) + self.weight


def gram_term(term: Term, context: Context) -> GramTerm:
    scalars, chain = flatten(term, context)
    weight, design = gram_factors(chain, lambda left, right: [left] == mirrored([right], context))
    return GramTerm(joined(scalars), design, weight)


def gram_terms(matrix: Term, context: Context) -> list[GramTerm]:
    """The matrix as a sum of terms c X^T W X, of which the first has an X, or else []."""
    shares = [gram_term(part, context) for part in pushed_summands(matrix)]
    shares.sort(key=lambda share: not share.design)
    for _, design, weight in shares:
        if weight and not is_diagonal(joined(weight), context):
            # H P H^T + R is a covariance, which is cheaper to form than to stack.
            spread = design and head(design[0]) == "transpose" and head(weight[0]) != "inverse"
            if len(weight) > 1 or is_implicit_sum(weight[0], context) or (spread and len(shares) > 1):
                return []
    return shares if shares[0].design else []
