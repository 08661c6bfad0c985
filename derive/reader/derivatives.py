"""The meaning of derivatives, differentials and optimisers."""

from derive import terms
from derive.errors import ReadError
from derive.reader.arithmetic import is_vector
from derive.reader.functions import fitted, parameters_of
from derive.reader.scope import Hint, Rule, Scope
from derive.reader.tree import Node, core, nodes, unbracketed
from derive.terms import ONE, TWO, ZERO, Term, head, make, shape, transpose


def as_variable(term: Term) -> Term:
    """The term, if one can differentiate in it: a symbol, its square, or an entry or row of it."""
    name = head(term)
    is_part = name in ("entry", "row", "column", "member") or (
        name == "pow" and term.args[1] == TWO and not term.is_Matrix
    )
    if name != "symbol" and not (is_part and head(term.args[0]) == "symbol"):
        raise ReadError("a variable is a symbol, an entry of one, or a square such as `\\sigma^2`")
    return term


def _unstated(scope: Scope, body: Term) -> Term:
    """The variable of a `\\nabla` or an `argmin` that names none."""
    context = scope.context
    calls = [part.args[0] for part in terms.subterms(body) if head(part) == "call"]
    present = terms.free_symbols(context.unfold(body))
    for candidates in (
        dict.fromkeys(parameter for function in calls for parameter in parameters_of(context, function)),
        [unknown for unknown in context.unknowns if unknown in present],
        present,
    ):
        if len(candidates) == 1:
            return next(iter(candidates))
    raise ReadError("name the variable, as in `\\nabla_w` or `\\arg\\min_w`, or declare it `unknown`")


def _first(scope: Scope, body: Term, variable: Term, is_nabla: bool) -> Term:
    layout, is_row = scope.context.layout, head(variable) == "transpose"
    variable = as_variable(transpose(variable) if is_row else variable)
    if body.is_Matrix and variable.is_Matrix:
        if not (is_vector(body) and is_vector(variable)):
            raise ReadError("a derivative with more than two indices is not supported")
        if is_row or shape(body)[0] is ONE:
            flipped = not is_row and layout != "numerator" or (is_row and shape(body)[0] is ONE)
        elif head(body) == "gradient" and body.args[1] == variable:
            return make("hessian", *body.args)
        else:
            flipped = layout == "denominator" or (
                is_nabla and not layout and scope.other_way("the layout of ∇")
            )
        jacobian = make("jacobian", body, variable)
        return transpose(jacobian) if flipped else jacobian
    gradient = make("gradient", body, variable)
    if is_row or is_nabla or not gradient.is_Matrix:
        flipped = is_row
    elif body.is_Matrix:
        flipped = (
            layout == "denominator" and is_vector(body) and scope.other_way("a derivative as a row", False)
        )
    else:
        flipped = layout == "numerator" or (
            not layout and is_vector(variable) and scope.other_way("a derivative as a row", False)
        )
    if flipped and is_vector(variable) and shape(variable)[1] is ONE:
        return make("jacobian", body, variable)
    return transpose(gradient) if flipped else gradient


def _second(scope: Scope, body: Term, outer: Term, inner: Term) -> Term:
    left, right = (as_variable(transpose(v) if head(v) == "transpose" else v) for v in (outer, inner))
    if not (is_vector(left) and is_vector(right)) or body.is_Matrix:
        return _first(scope, _first(scope, body, inner, False), outer, False)
    if left == right:
        return make("hessian", body, left)
    if head(outer) == "transpose" or (
        head(inner) != "transpose" and scope.other_way("the order of a mixed derivative")
    ):
        left, right = right, left
    return make("jacobian", make("gradient", body, left), right)


def _derivative(scope: Scope, node: Node, hint: Hint) -> Term:
    body, *variables = map(scope.term, node.args)
    variables = (variables or [_unstated(scope, body)]) * (2 if node.text == "hessian" else 1)
    # In `\nabla_w L(\hat w)` the derivative is taken first, and then its value at the point.
    points: dict[Term, Term] = {}
    if head(body) == "call":
        named = {terms.free_symbols(variable)[0] for variable in variables if terms.free_symbols(variable)}
        parameters = parameters_of(scope.context, body.args[0])
        for parameter, value in zip(parameters, body.args[1:]):
            is_fixed = len(node.args) == 1 or not terms.depends_on(value, parameter)
            if parameter in named and value != parameter and is_fixed:
                points[parameter] = value
        body = make(
            "call", body.args[0], *(p if p in points else v for p, v in zip(parameters, body.args[1:]))
        )
    if len(variables) == 2:
        body = _second(scope, body, *variables)
    else:
        for variable in reversed(variables):
            body = _first(scope, body, variable, node.text == "nabla")
    for variable, value in points.items():
        body = make("subs", body, variable, value)
    return body


def _primed(scope: Scope, node: Node, hint: Hint) -> Term:
    """`f'(a)` is the derivative of f at a."""
    order = 0
    while node.kind == "primed":
        node, order = node.args[0], order + 1
    value = scope.term(node)
    if head(value) in terms.ENTRYWISE:
        point, step = value.args[0], terms.fresh("t", ONE, value, *scope.context.symbols.values())
        moved = terms.add(point, terms.mul(step, terms.ones(shape(point))))
        value = make(head(value), moved, *value.args[1:])
        for _ in range(order):
            value = make("gradient", value, step)
        return make("subs", value, step, ZERO)
    if head(value) != "call" or len(value.args) != 2 or order > 2:
        raise ReadError("a prime needs a function of one variable")
    if (
        value.is_Matrix
        and value.args[1].is_Matrix
        and order == 1
        and not scope.other_way("a prime on a function")
    ):
        return transpose(value)
    (variable,) = parameters_of(scope.context, value.args[0])
    body = make("call", value.args[0], variable)
    body = _first(scope, body, variable, False) if order == 1 else _second(scope, body, variable, variable)
    return body if value.args[1] == variable else make("subs", body, variable, value.args[1])


def _differential(scope: Scope, node: Node, hint: Hint) -> Term:
    """`d(XY)` moves each symbol whose own differential the formula writes."""
    context, body = scope.context, scope.term(node.args[0])
    written = [core(unbracketed(n.args[0])) for n in nodes(scope.tree) if n.kind == "differential"]
    moving = [scope.symbol(name) for name in written if name.kind == "name"]
    moving = [symbol for symbol in moving if symbol not in context.definitions] or context.unknowns
    parts = [
        make("differential", body, x)
        for x in dict.fromkeys(moving)
        if terms.depends_on(context.unfold(body), x)
    ]
    return (
        terms.add(*parts)
        if parts
        else make("differential", body, moving[0] if moving else _unstated(scope, body))
    )


def _at(scope: Scope, node: Node, hint: Hint) -> Term:
    body, variable = scope.term(node.args[0], hint), scope.term(node.args[1])
    if head(variable) != "symbol":
        raise ReadError("a value at a point needs a symbol on the left of `=`")
    return make("subs", body, variable, fitted(scope.term(node.args[2], shape(variable)), shape(variable)))


def _optimum(scope: Scope, node: Node, hint: Hint) -> Term:
    body, unknown, *conditions = node.args
    objective = scope.term(body)
    variable = as_variable(_unstated(scope, objective) if unknown.kind == "slice" else scope.term(unknown))
    if any(condition.kind != "chain" or condition.text != "=" for condition in conditions):
        raise ReadError(f"`{node.text}` takes one variable, and only equations as constraints")
    constraints = [terms.eq(*scope.alike(condition.args)) for condition in conditions]
    optimiser = make("arg" + node.text[-3:], objective, variable, *constraints)
    if node.text.startswith("arg"):
        return optimiser
    if head(variable) != "symbol":
        raise ReadError(f"`{node.text}` needs a symbol as its variable")
    return make("subs", objective, variable, optimiser)


RULES: dict[str, Rule] = {
    "derivative": _derivative,
    "primed": _primed,
    "differential": _differential,
    "at": _at,
    "optimum": _optimum,
}
