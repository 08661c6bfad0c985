"""The meaning of subscripts, and of sums and products over an index."""

from derive import terms
from derive.errors import ReadError, ShapeError
from derive.reader import limits
from derive.reader.arithmetic import as_size, is_vector
from derive.reader.names import UndeclaredError, capitalised, lookup
from derive.reader.scope import Hint, Rule, Scope
from derive.reader.tree import Node, nodes
from derive.terms import ONE, Term, head, make, shape


def _place(scope: Scope, node: Node, size: Term) -> Term:
    """An index into something of this size."""
    if scope.free_indices is not None:
        for name in (part for part in nodes(node) if part.kind == "name" and scope.find(part) is None):
            scope.bound[name.text] = terms.symbol(name.text)
            scope.free_indices[scope.bound[name.text]] = size
    index = scope.term(node)
    if index.is_Matrix or (index.is_Rational and not index.is_Integer):
        raise ReadError("an index is a whole number")
    if index.is_Integer:
        limits.SIZE.check(int(index))
        if index < 1 or (size.is_Integer and index > size):
            raise ShapeError(f"there is no entry {index} among {size}, counting from 1")
    scope.uses.append((index, size))
    limit = _limit(scope, index)
    if limit is not None and _surely_differ(scope, limit, size):
        raise ShapeError(f"the index {index} runs to {limit}, but what it indexes has {size} entries")
    return index


def _limit(scope: Scope, index: Term) -> Term | None:
    if index in scope.limits:
        return scope.limits[index]
    return scope.context.indices.get(index, (scope.free_indices or {}).get(index))


def _surely_differ(scope: Scope, limit: Term, size: Term) -> bool:
    """Whether an index that runs to the limit may leave the size. A partial sum is no mistake."""
    if limit == size or head(limit) == "infinity":
        return limit != size
    if limit.is_Integer and size.is_Integer:
        return bool(limit > size)
    context = scope.context
    sizes = {side for term in context.symbols.values() for side in shape(term)} | set(
        context.indices.values()
    )
    is_related = any(limit in terms.free_symbols(claim) for claim in context.hypotheses)
    return head(limit) == head(size) == "symbol" and limit in sizes and not is_related


def _owner(scope: Scope, node: Node, places: tuple[Node, ...]) -> tuple[Term | None, bool]:
    """What a name's subscript indexes, and whether one index names a row: `x_i` may be a row of X."""
    context, own = scope.context, scope.find(node)
    if node.text in context.families:
        return context.families[node.text], True
    stacked = lookup(context, capitalised(node.text)) if node.text != capitalised(node.text) else None
    if stacked is None or not stacked.is_Matrix:
        return own, False
    if own is None or not own.is_Matrix:
        return stacked, True
    limit = _limit(scope, scope.find(places[0])) if places[0].kind == "name" else None
    is_row = (
        limit == shape(stacked)[0]
        if limit is not None and shape(stacked)[0] != shape(own)[0]
        else node.font == "bold"
    )
    return (stacked, True) if is_vector(own) and (len(places) == 2 or is_row) else (own, False)


def _index(scope: Scope, node: Node, hint: Hint) -> Term:
    base, places = node.args[0], node.args[1:]
    context, has_rows = scope.context, False
    if base.kind != "name":
        term = scope.term(base)
    elif base.text in context.indexed:
        definition, size = context.indexed[base.text]
        term = terms.substitute(definition.body, {definition.parameters[0]: _place(scope, places[0], size)})
        places = places[1:]
    else:
        term, has_rows = _owner(scope, base, places)
        if term is None and base.text == "e" and len(places) == 1:
            size = scope.size("e_i", hint[0], _limit(scope, scope.find(places[0])))
            return make("unit", _place(scope, places[0], size), size)
        if term is None and base.text == "delta" and len(places) == 2:
            term = terms.identity(
                scope.size(r"\delta", *(_limit(scope, scope.find(place)) for place in places))
            )
        if term is None or not (term.is_Matrix or has_rows):
            raise UndeclaredError(
                base.text if term is None else f"{base.text}_{''.join(p.text for p in places)}"
            )
        if has_rows and (count := context.spellings.get((base.text, "member"))) is not None:
            term, places = make("member", term, _place(scope, places[0], count)), places[1:]
    return _part(scope, term, places, has_rows) if places else term


def _part(scope: Scope, term: Term, places: tuple[Node, ...], has_rows: bool) -> Term:
    rows, columns = shape(term)
    kinds = [place.kind == "slice" for place in places]
    if (
        len(places) == 1
        and places[0].text.isdigit()
        and len(places[0].text) == 2
        and ONE not in (rows, columns)
    ):
        return _part(scope, term, tuple(Node("number", (), digit) for digit in places[0].text), has_rows)
    if kinds == [False] and is_vector(term):
        return make("entry", term, _place(scope, places[0], terms.length(term)))
    if term.is_Matrix and not is_vector(term):
        if kinds == [False, False]:
            return make("entry", term, _place(scope, places[0], rows), _place(scope, places[1], columns))
        if kinds == [True, False]:
            return make("column", term, _place(scope, places[1], columns))
        if (
            kinds == [False]
            and has_rows
            and _limit(scope, scope.find(places[0])) == columns != rows
            and term not in scope.context.families.values()
        ):
            return make("column", term, _place(scope, places[0], columns))
        if kinds == [False, True] or (kinds == [False] and has_rows):
            row = make("row", term, _place(scope, places[0], rows))
            return row if len(kinds) == 1 else terms.transpose(row)
        if kinds == [False]:
            raise ReadError("one index on a matrix may name a row or a column; write `X_{i,:}` or `X_{:,j}`")
    raise ReadError(f"this subscript does not fit {terms.describe((rows, columns))}")


def _big(scope: Scope, node: Node, hint: Hint) -> Term:
    body, name, *bounds = node.args
    declared = scope.find(name)
    index = declared if declared in scope.context.indices else terms.symbol(name.text)
    start, *end = (scope.term(bound) for bound in bounds)
    if start.is_Matrix or any(bound.is_Matrix for bound in end):
        raise ReadError("the bounds of a sum are whole numbers")
    end = [bound if head(bound) == "infinity" else as_size(bound) for bound in end]
    outer, first_use = (scope.bound, scope.limits), len(scope.uses)
    scope.bound, scope.limits = (
        {**scope.bound, name.text: index},
        {**scope.limits, index: end[0] if end else None},
    )
    try:
        term = scope.term(body, hint)
    finally:
        free = {text: term for text, term in scope.bound.items() if text != name.text}
        scope.bound, scope.limits = free | outer[0], outer[1]
    sizes = list(dict.fromkeys(size for used, size in scope.uses[first_use:] if used == index))
    if not end and len(sizes) > 1:
        raise ShapeError(f"the index {index} runs over both {sizes[0]} and {sizes[1]} entries")
    end = end or sizes or [scope.context.indices.get(index)]
    if end[0] is None or head(end[0]) == "infinity":
        raise ReadError(f"the index {index} needs a finite range, such as `_{{{index}=1}}^n`")
    if sizes and start.is_Integer and start < 1:
        raise ReadError(f"the index {index} starts at {start}, but entries are counted from 1")
    return make(node.text, term, index, as_size(start), end[0])


RULES: dict[str, Rule] = {"index": _index, "big": _big}
