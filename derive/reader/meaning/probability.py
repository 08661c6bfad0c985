"""The meaning of moments, distributions and densities."""

from collections.abc import Sequence

from derive import terms
from derive.errors import ReadError
from derive.judge.kernel.independence import drawn, random_symbols
from derive.judge.kernel.joint_density import factors_in, joint
from derive.operations.distributions import DISTRIBUTIONS
from derive.reader.meaning.scope import NO_HINT, Hint, Scope
from derive.reader.syntax.tree import Node
from derive.terms import ONE, Term, head, make, mul, shape

OF_VECTORS = ("normal", "categorical")


def moment(scope: Scope, node: Node) -> Term:
    context, (group, *below) = scope.context, node.args
    count = (group.text[1:].replace(";", "|") + "|").index("|") + 1
    if count > (1 if node.text == "expectation" else 2):
        raise ReadError(f"too many arguments for this {node.text}")
    values = [scope.term(item) for item in group.args]
    if not context.models and not context.random:
        raise ReadError("nothing is declared random; add a line such as `z: n, random` or `z ~ N(0, I)`")
    averaged = random_symbols(context, *(term for term in map(scope.find, below) if term is not None))
    is_partial = averaged and not random_symbols(context, *values[:count]) <= averaged
    if is_partial or random_symbols(context, *values[count:]):
        raise ReadError("a moment that holds some random symbols fixed is not supported")
    operands = values[:1] if node.text == "expectation" else [values[0], values[count - 1]]
    if node.text == "covariance" and any(ONE not in shape(operand) for operand in operands):
        raise ReadError("the covariance of a matrix is not supported")
    return make(node.text, *operands)


def distribution(scope: Scope, node: Node, draw: Term | None, index: Term | None = None) -> Term:
    """A distribution of the draw, which it may repeat: `N(y | m, S)`. With an index, that of one entry."""
    law, (group,) = DISTRIBUTIONS[node.text], node.args
    written = group.args[1:] if group.text[1:2] in ("|", ";") else group.args
    if len(written) != len(law.parameters):
        raise ReadError(f"{law.names[0]} takes its {' and '.join(law.parameters)}")
    if draw is not None and draw.is_Matrix and (ONE not in shape(draw) or node.text not in OF_VECTORS):
        raise ReadError(f"{law.names[0]} of something that is {terms.describe(shape(draw))} is not supported")
    if node.text == "normal":
        return _normal(scope, written, NO_HINT if draw is None else shape(draw))
    values = [scope.term(item) for item in written]
    if index is not None:
        values = [make("entry", value, index) if value.is_Matrix else value for value in values]
    return make(node.text, *values)


def _normal(scope: Scope, written: Sequence[Node], hint: Hint) -> Term:
    """A scalar mean is that of each entry, and so is a scalar variance."""
    mean = scope.term(written[0], hint)
    size = terms.length(mean) if mean.is_Matrix else hint[0]
    spread = scope.term(written[1], (size, size))
    size = shape(spread)[0] if size is None else size
    mean = mean if mean.is_Matrix else mul(mean, terms.ones((size, ONE)))
    return make("normal", mean, spread if spread.is_Matrix else mul(spread, terms.identity(size)))


def density(scope: Scope, node: Node, hint: Hint) -> Term:
    if node.args[0].text[1:2] not in ("|", ";"):
        raise ReadError("a distribution stands after `~`, and its density is written `N(x | m, S)`")
    point = scope.term(node.args[0].args[0])
    law = distribution(scope, node, point)
    terms.eq(point, law)
    return make("density", law, point)


def model_density(scope: Scope, group: Node) -> Term:
    """`p(y | X, w)` is the density that a model states, if it is given just what the model is."""
    context, (point, *given) = scope.context, map(scope.term, group.args)
    for model in context.models if group.text[1:2] != "," else ():
        if random_symbols(context, *given) != random_symbols(context, model.distribution):
            continue
        value = make("density", model.distribution, model.variable)
        if point == model.variable:
            return value
        if model.index is not None and point == model.variable.args[0]:
            return make("product", value, model.index, ONE, context.indices[model.index])
        if model.index is not None and head(point) == head(model.variable):
            value = terms.substitute(value, {model.index: point.args[1]})
            if value.args[1] == point:
                return value
    if "|" in group.text and scope.tree.kind == "chain" and point in map(drawn, context.models):
        found = factors_in(point, context, random_symbols(context, *given))
        if found.data and not found.observations:
            name = terms.symbol(f"p({point.name} | {len(scope.posteriors)})")
            known = [term for term in given if random_symbols(context, term)]
            scope.posteriors[name] = point, joint([*found.data, *found.priors], context), known
            return name
    raise ReadError("no model states this density; define it, as in `p(w | y) := ...`")


def with_posteriors(scope: Scope, claim: Term) -> Term:
    """A claim about `p(w | y)` as one about the joint density, where the constant `p(y)` cannot matter."""
    name, sides = head(claim), claim.args[:2]
    for posterior in [s for s in terms.free_symbols(claim) if s in scope.posteriors]:
        x, whole, given = scope.posteriors[posterior]
        logs = make("log", posterior), terms.neg(make("log", posterior))
        law = next((side.args[0] for side in sides if head(side) == "density" and side.args[1] == x), None)
        if name == "eq" and posterior in sides and law is not None:
            return make("distributed", x, law, *given)
        forms = {"proportional": [posterior], "up_to_constant": [*logs]}.get(name, [])
        forms += [make(slope, log, x) for slope in ("gradient", "argmin", "argmax") for log in logs]
        forms += [make("argmax", posterior, x), *(make("hessian", log, x) for log in logs if ONE in shape(x))]
        if any(terms.depends_on(side, posterior) and side not in forms for side in sides):
            raise ReadError(
                "a posterior density is read only up to its constant: use `\\propto` or `+ const`"
            )
        claim = make(name, *(_put(side, posterior, whole) for side in claim.args[:2]), *claim.args[2:])
        claim = make(name, *claim.args[:2], x) if claim.args[2:] else claim
    return claim


def _put(term: Term, old: Term, new: Term) -> Term:
    """Unlike `substitute`, this lets a derivative or an optimiser capture the new term's variable."""
    return new if term == old else terms.map_args(term, lambda part: _put(part, old, new))
