"""The meaning of functions, norms, moments and densities."""

from collections.abc import Callable

from derive import terms
from derive.errors import ReadError, ShapeError
from derive.reader.arithmetic import as_size, entrywise, is_square, is_vector, quotient, raised, vector_term
from derive.reader.names import UndeclaredError, is_function
from derive.reader.scope import NO_HINT, Hint, Rule, Scope
from derive.reader.tree import Node
from derive.terms import (
    DISTRIBUTIONS,
    ENTRYWISE,
    HALF,
    ONE,
    TWO,
    Context,
    Term,
    add,
    head,
    make,
    mul,
    neg,
    shape,
    sub,
    transpose,
)


def _one_plus(term: Term) -> Term:
    return add(terms.ones(shape(term)), term)


def _larger(left: Term, right: Term) -> Term:
    model = left if left.is_Matrix else right
    left, right = (side if side.is_Matrix else mul(side, terms.ones(shape(model))) for side in (left, right))
    return add(left, make("relu", sub(right, left))) if not terms.is_zero(right) else make("relu", left)


def _inner(left: Term, right: Term) -> Term:
    """Of two vectors or, entry by entry, of two matrices."""
    terms.eq(left, right)
    if shape(left)[0] is ONE:
        return mul(left, transpose(right))
    return mul(transpose(left), right) if is_vector(left) else make("trace", mul(transpose(left), right))


def _of_matrix(name: str) -> Callable[[Term], Term]:
    return lambda term: make(name, term) if term.is_Matrix else term


# Functions whose arguments are plain values.
_FUNCTIONS: dict[str, Callable[..., Term]] = {
    **{name: (lambda term, name=name: entrywise(name, term)) for name in ENTRYWISE},
    **{
        name: (lambda term, name=name: make(name, term))
        for name in ("rank", "pinv", "softmax", "logsumexp", "diagonal")
    },
    "polygamma": lambda term: make("polygamma", term, terms.ZERO),
    "trace": _of_matrix("trace"),
    "det": _of_matrix("det"),
    "logdet": lambda term: make("log", _of_matrix("det")(term)),
    "inverse": terms.inverse,
    "transpose": transpose,
    "sqrt": lambda term: raised(term, HALF),
    "total": terms.total,
    "eye": lambda size: terms.identity(as_size(size)),
    "tan": lambda term: quotient(make("sin", term), make("cos", term)),
    "cosh": lambda term: mul(HALF, add(entrywise("exp", term), make("exp", neg(term)))),
    "sinh": lambda term: mul(HALF, sub(entrywise("exp", term), make("exp", neg(term)))),
    "softplus": lambda term: make("log", _one_plus(make("exp", term))),
    "logit": lambda term: sub(make("log", term), make("log", _one_plus(neg(term)))),
}
_PAIRS: dict[str, Callable[[Term, Term], Term]] = {
    "solve": lambda matrix, right: mul(terms.inverse(matrix), right),
    "dot": lambda left, right: (
        _inner(left, right) if is_vector(left) and shape(left) == shape(right) else mul(left, right)
    ),
    "outer": lambda left, right: mul(left, transpose(right)),
    "max": _larger,
    "min": lambda left, right: neg(_larger(neg(left), neg(right))),
    "norm": lambda term, order: _norm_of(term, order),
}


def _apply(scope: Scope, node: Node, hint: Hint) -> Term:
    name, (group, *below) = node.text, node.args
    if name in ("expectation", "covariance"):
        return _moment(scope, node, hint)
    if name == "diag" and not below:
        return _diag(scope, group)
    if group.text[1:] == "," and name in _PAIRS and not below:
        return _PAIRS[name](*map(scope.term, group.args))
    if (
        len(group.args) > 1
        or (name not in _FUNCTIONS and name != "norm")
        or (below and name not in ("log", "polygamma"))
    ):
        raise ReadError(f"`{name}` is not supported with these arguments")
    keeps_shape = name in ENTRYWISE or name in ("inverse", "sqrt")
    operand = vector_term(scope, group.args[0], hint if keeps_shape else NO_HINT)
    if below and name == "polygamma":
        return make(name, operand, as_size(scope.term(below[0])))
    value = _FUNCTIONS.get(name, terms.norm)(operand)
    return terms.div(value, make("log", scope.term(below[0]))) if below and below[0].text != "e" else value


def _diag(scope: Scope, group: Node) -> Term:
    items = [vector_term(scope, item) for item in group.args]
    if len(items) > 1:
        cells = [
            a if i == j else terms.zero((shape(a)[0], shape(b)[1]))
            for i, a in enumerate(items)
            for j, b in enumerate(items)
        ]
        return make("block", terms.number(len(items)), *cells)
    if not is_square(items[0]):
        return _of_matrix("diag")(items[0])
    vector = make("diagonal", items[0])
    return make("diag", vector) if scope.other_way("diag as a matrix", False) else vector


def _norm_of(term: Term, order: Term) -> Term:
    if is_square(order):
        return terms.sqrt(mul(transpose(term), order, term))
    if order.is_Matrix or (order.is_Rational and order <= 0):
        raise ReadError("this subscript of a norm is not supported")
    if not term.is_Matrix or is_vector(term):
        return make("norm", term, order)
    if order == TWO:
        return make("spectral_norm", term)
    raise ReadError(
        "this norm of a matrix may be the induced one or that of its entries; for the latter write `_{p,p}`"
    )


def _norm(scope: Scope, node: Node, hint: Hint) -> Term:
    term, below = vector_term(scope, node.args[0]), node.args[1:]
    if not below or below[0].text.startswith("f") and below[0].kind == "const":
        return terms.norm(term)
    if below[0].kind == "const":
        if below[0].text != "op":
            raise ReadError("the nuclear norm is not supported")
        return _norm_of(term, TWO)
    if len(below) == 2 and below[0] == below[1]:
        return make("norm", term, scope.term(below[0]))
    if len(below) > 1:
        raise ReadError("mixed norms are not supported")
    return _norm_of(term, scope.term(below[0]))


def _bars(scope: Scope, node: Node, hint: Hint) -> Term:
    term = scope.term(node.args[0])
    if is_vector(term) and not scope.other_way("bars on a vector"):
        return terms.norm(term)
    return make("det" if term.is_Matrix and not is_vector(term) else "abs", term)


def _binomial(scope: Scope, node: Node, hint: Hint) -> Term:
    whole, part = map(scope.term, node.args)
    top, left, right = (entrywise("factorial", term) for term in (whole, part, sub(whole, part)))
    return terms.div(top, mul(left, right))


def parameters_of(context: Context, function: Term) -> tuple[Term, ...]:
    return (
        context.functions[function]
        if function in context.functions
        else context.definitions[function].parameters
    )


def _call(scope: Scope, node: Node, hint: Hint) -> Term:
    name, function = node.args[0].text, scope.find(node.args[0])
    if not is_function(scope.context, function):
        density = _model_density(scope, node.args[1]) if name in ("p", "P", "f", "Pr") else None
        if density is None:
            raise (
                UndeclaredError(name)
                if function is None
                else ReadError(f"`{name}` is not declared as a function")
            )
        return density
    parameters = parameters_of(scope.context, function)
    if len(node.args) == 1:
        return make("call", function, *parameters)
    written = node.args[1].args
    if len(written) != len(parameters):
        raise ReadError(f"`{name}` takes {len(parameters)} arguments, not {len(written)}")
    values = [
        fitted(scope.term(item, shape(wanted)), shape(wanted)) for item, wanted in zip(written, parameters)
    ]
    for value, wanted in zip(values, parameters):
        if shape(value) != shape(wanted):
            cause = f"`{name}` takes {terms.describe(shape(wanted))}, not {terms.describe(shape(value))}"
            raise ShapeError(cause) if wanted.is_Matrix else ReadError(cause)
    return make("call", function, *values)


def fitted(term: Term, size: Hint) -> Term:
    return terms.zero(size) if terms.is_zero(term) and None not in size else term


def random_symbols(context: Context, term: Term) -> set[Term]:
    """The random symbols in a term."""
    drawn = {terms.free_symbols(model.variable)[0] for model in context.models} | set(context.random)
    return drawn.intersection(terms.free_symbols(context.unfold(term)))


def _model_density(scope: Scope, group: Node) -> Term | None:
    """`p(y | X, w)` is the density that a model states, if it is given just what the model is."""
    if group.text[1:2] == ",":
        return None
    context, (point, *given) = scope.context, map(scope.term, group.args)
    for model in context.models:
        conditions = set().union(*(random_symbols(context, term) for term in given))
        if conditions != random_symbols(context, model.distribution):
            continue
        density = make("density", model.distribution, model.variable)
        if point == model.variable:
            return density
        if model.index is not None and point == model.variable.args[0]:
            return make("product", density, model.index, ONE, context.indices[model.index])
        if (
            model.index is not None
            and head(point) == head(model.variable)
            and point.args[0] == model.variable.args[0]
        ):
            return terms.substitute(density, {model.index: point.args[1]})
    return None


def _moment(scope: Scope, node: Node, hint: Hint) -> Term:
    context, (group, *below) = scope.context, node.args
    separators = group.text[1:].replace(";", "|")
    count = (separators + "|").index("|") + 1
    if count > (1 if node.text == "expectation" else 2):
        raise ReadError(f"too many arguments for this {node.text}")
    operands = [scope.term(item) for item in group.args[:count]]
    if not context.models and not context.random:
        raise ReadError("nothing is declared random; add a line such as `z: n, random` or `z ~ N(0, I)`")
    inside = set().union(*(random_symbols(context, term) for term in operands))
    named = {term for term in map(scope.find, below) if term is not None and random_symbols(context, term)}
    if (named and not inside <= named) or any(
        random_symbols(context, scope.term(item)) for item in group.args[count:]
    ):
        raise ReadError("a moment that holds some random symbols fixed is not supported")
    return make(node.text, *operands * (2 // count if node.text == "covariance" else 1))


def distribution(scope: Scope, name: str, written: tuple[Node, ...], hint: Hint) -> Term:
    wanted = DISTRIBUTIONS[name].parameters
    if len(written) != len(wanted):
        raise ReadError(f"{DISTRIBUTIONS[name].names[0]} takes its {' and '.join(wanted)}")
    if name != "normal":
        return make(name, *map(scope.term, written))
    mean = scope.term(written[0], hint)
    size = terms.length(mean) if mean.is_Matrix else hint[0]
    covariance = scope.term(written[1], (size, size))
    size = shape(covariance)[0] if size is None else size
    mean = mean if mean.is_Matrix else mul(mean, terms.ones((size, ONE)))
    return make(name, mean, covariance if covariance.is_Matrix else mul(covariance, terms.identity(size)))


def _distribution(scope: Scope, node: Node, hint: Hint) -> Term:
    (group,) = node.args
    if group.text[1:2] not in ("|", ";"):
        raise ReadError("a distribution stands after `~`, and its density is written `N(x | m, S)`")
    point = scope.term(group.args[0])
    law = distribution(scope, node.text, group.args[1:], shape(point))
    terms.eq(point, law)
    return make("density", law, point)


RULES: dict[str, Rule] = {
    "apply": _apply,
    "norm": _norm,
    "bars": _bars,
    "inner": lambda scope, node, hint: _inner(*scope.alike(node.args)),
    "factorial": lambda scope, node, hint: entrywise("factorial", scope.term(node.args[0])),
    "binomial": _binomial,
    "call": _call,
    "distribution": _distribution,
}
