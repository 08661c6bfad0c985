"""A syntax tree to a term: the one reading whose shapes fit."""

from collections.abc import Callable

from derive.errors import ReadError, ShapeError
from derive.reader import arithmetic, claims, derivatives, functions, indices, limits
from derive.reader.scope import NO_HINT, Scope, UnsizedError
from derive.reader.tree import Node, names_in, unbracketed
from derive.terms import CLAIMS, ONE, Context, Shape, Term, head, shape

RULES = arithmetic.RULES | indices.RULES | functions.RULES | derivatives.RULES


class AmbiguousError(ReadError):
    """A formula with several plausible `readings`."""

    def __init__(self, doubt: str, readings: list[Term]) -> None:
        from derive.terms.printer import plain  # seldom needed, and slow to import

        shown = list(dict.fromkeys(map(plain, readings)))
        if doubt.startswith("the variable"):
            names = ", ".join(dict.fromkeys(plain(_link(reading).args[-1]) for reading in readings))
            super().__init__(f"the constant may be free of any of {names}; declare one `unknown`")
        else:
            super().__init__(f"{doubt} is unclear: this may be `{shown[0]}` or `{shown[-1]}`")
        self.readings = readings


def _link(claim: Term) -> Term:
    return next((part for part in claim.args if len(part.args) > 2), claim) if head(claim) == "all" else claim


def interpret(tree: Node, context: Context, like: Shape | None = None, free_indices: bool = False) -> Term:
    """The term of an expression or a claim.

    `like` is the shape that an expression should have: it sizes a bare I or 0, and chooses among readings.
    With `free_indices`, an undeclared index such as the i of `y_i` is added to the context.
    """

    def whole(scope: Scope) -> Term:
        if unbracketed(tree).kind in claims.CLAIM_KINDS:
            return claims.claim(scope, tree)
        return functions.fitted(arithmetic.vector_term(scope, tree, like or NO_HINT), like or NO_HINT)

    return settle(whole, tree, context, like, free_indices)


def settle(
    read: Callable[[Scope], Term],
    tree: Node,
    context: Context,
    like: Shape | None = None,
    free_indices: bool = False,
) -> Term:
    """Read a tree each way that is in doubt, and keep the reading that fits."""
    fitting: dict[frozenset[str], tuple[Term, Scope]] = {}
    misfits: list[Term | ShapeError] = []
    ways: list[frozenset[str]] = [frozenset()]
    for others in ways:
        limits.READINGS.check(len(ways))
        scope = Scope(context, RULES, tree, others, free_indices={} if free_indices else None)
        plausible, fits = frozenset[str](), False
        try:
            term = _with_usual_size(read, scope)
            fits = like is None or head(term) in CLAIMS or shape(term) == like
            misfits.append(term)
        except ShapeError as error:
            misfits.append(error)
        if fits:
            plausible = frozenset(doubt for doubt in others if scope.doubts.get(doubt))
            fitting.setdefault(plausible, (term, scope))
        for doubt, is_plausible in scope.doubts.items():
            if (is_plausible or not fits) and others | {doubt} not in ways:
                ways.append(others | {doubt})
    if not fitting:
        best = min(misfits, key=lambda misfit: isinstance(misfit, ShapeError))
        if isinstance(best, ShapeError):
            raise best
        return best
    for _, scope in fitting.values():
        for index, size in (scope.free_indices or {}).items():
            context.declare(index, "positive", "integer")
            context.indices[index] = size
    readings = list(dict.fromkeys(term for term, _ in fitting.values()))
    if len(readings) > 1:
        raise AmbiguousError(min(frozenset().union(*fitting)), readings)
    return readings[0]


def _with_usual_size(read: Callable[[Scope], Term], scope: Scope) -> Term:
    """An I that nothing sizes takes the only size that the formula names, or the only one there is."""
    try:
        return read(scope)
    except UnsizedError:
        context, names = scope.context, names_in(scope.tree)
        sizes = {side for term in context.symbols.values() for side in shape(term)} - {ONE}
        named = {context.symbols[name] for name in names if name in context.symbols}
        whole = {term for term in named if "integer" in context.declared(term)} - set(context.indices)
        candidates = whole or sizes
        if len(candidates) != 1:
            raise
        scope.usual_size = candidates.pop()
        return read(scope)
