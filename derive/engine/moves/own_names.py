"""Writing a formula in the author's own names: a part is replaced by a defined symbol of the same value."""

from collections.abc import Iterator

from derive.engine.moves.expand_and_factor import TIDYING
from derive.engine.rewriting import rewritten
from derive.judge import is_proved, probes
from derive.operations import CLAIMS
from derive.terms import ONE, Context, Term, args, eq, free_symbols, head, inverse, is_square, neg, shape
from derive.terms.products import Monomial, build, monomial, product, size, transposed


def _forms(name: Term, body: Term, context: Context) -> Iterator[Term]:
    """What a definition can stand for: `x̄ := (1/n) Σ x_i` gives `Σ x_i` too, as `n x̄`."""
    parts = monomial(body)
    counts = {base: k for base, k in parts.powers.items() if set(free_symbols(base)) <= context.sizes}
    for form in dict.fromkeys([name, product(inverse(Monomial(parts.number, counts).term()), name)]):
        yield from dict.fromkeys([form, neg(form), transposed(form), neg(transposed(form))])


def _products(part: Term, names: list[Term]) -> Iterator[Term]:
    """A named square matrix M as it may stand in a long part: `M y`, or `Xᵀ M y`."""
    matrices = [s for s in free_symbols(part) if s.is_Matrix]
    for name in names if head(part) in ("add", "mul") else ():
        for right in (s for s in matrices if shape(s) == (shape(name)[0], shape(part)[1])):
            lefts = [ONE, *(transposed(s) for s in matrices if shape(s)[0] == shape(name)[0])]
            yield from (product(sign, left, name, right) for left in lefts for sign in (ONE, -ONE))


def in_own_names(term: Term, context: Context, *unknowns: Term) -> Term:
    """The term with names for its parts, if that is shorter. No name that hides an unknown is used."""
    symbols = set(free_symbols(context.unfold(term))) | context.sizes
    forms = [
        form
        for name, definition in context.definitions.items()
        if not definition.parameters and set(free_symbols(context.unfold(name))) <= symbols - {*unknowns}
        for form in _forms(name, definition.body, context)
    ]
    squares = [form for form in forms if head(form) == "symbol" and form.is_Matrix and is_square(form)]
    sides = args(term) if head(term) in (*CLAIMS, "tuple") else (term,)
    if not forms or not (found := probes([*sides, *forms], context)):
        return term

    def named(part: Term) -> Term:
        if not args(part):
            return part
        if head(part) not in (*CLAIMS, "tuple"):
            scale = monomial(part).number
            options = [*forms, *(product(scale, form) for form in (*forms, *_products(part, squares)))]
            for form in (form for form in options if shape(form) == shape(part) and size(form) < size(part)):
                if found[0].equal(part, form) and is_proved(eq(part, form), context):
                    return form
        operands = [named(operand) for operand in args(part)]
        return part if tuple(operands) == args(part) else build(head(part), operands)

    if (shorter := named(term)) == term:
        return term
    return min(term, shorter, rewritten(shorter, TIDYING, context), key=size)
