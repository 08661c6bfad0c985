"""The search for which definitions an equation needs opened."""

from collections.abc import Iterator

from derive.terms import Context, Term, free_symbols, head, subterms

SHALLOW = 3  # definitions that are nested no deeper are simply unfolded
ATTEMPTS = 3
MOST_OPENED = 8  # in one attempt, before the sides are compared


def is_deep(term: Term, context: Context) -> bool:
    depths: dict[Term, int] = {}
    for name in context.behind(term) if len(context.definitions) > SHALLOW else ():
        if name in context.definitions:
            depths[name] = 1 + max(
                (depths.get(each, 0) for each in context.definitions[name].symbols), default=0
            )
    return max(depths.values(), default=0) > SHALLOW


def folded_names(equation: Term, context: Context) -> Iterator[set[Term]]:
    """Sets of names to leave folded, each smaller than the last.

    The latest name that only one side has is opened, until both sides have the same ones.
    """
    definitions = context.definitions
    order = [name for name in context.behind(equation) if name in definitions]
    folded = {name for name in order if not definitions[name].parameters}
    changes = (part for part in subterms(equation) if head(part) == "differential")
    moving = {name for part in changes for name in context.moving(part.args[1], part)}

    def reached(symbols: list[Term]) -> set[Term]:
        inner = (reached(definitions[s].symbols) for s in symbols if s in definitions and s not in folded)
        return folded.intersection(symbols).union(*inner)

    def names(side: Term) -> tuple[set[Term], set[Term]]:
        """Those whose values it has, and those whose differentials."""
        inside = (part.args[0] for part in subterms(side) if head(part) == "differential")
        return reached(free_symbols(side)), moving & reached([s for f in inside for s in free_symbols(f)])

    for _ in range(ATTEMPTS):
        for _ in range(MOST_OPENED):
            (left, d_left), (right, d_right) = map(names, equation.args)
            if not (apart := (left ^ right) | (d_left ^ d_right)):
                break
            folded.remove(max(apart, key=order.index))
        yield set(folded)
        folded -= left | right
