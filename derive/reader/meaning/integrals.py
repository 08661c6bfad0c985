"""The meaning of integrals, entropies and divergences."""

from derive import terms
from derive.errors import ReadError
from derive.judge.kernel.independence import drawn
from derive.judge.kernel.joint_density import limits_of
from derive.operations.distributions import DISTRIBUTIONS, WHOLE_LINE, interval
from derive.operations.integrals import as_expectation, density_at, mean_under
from derive.reader.meaning.probability import model_density, named_law, under
from derive.reader.meaning.scope import Hint, Rule, Scope, UnsizedError
from derive.reader.syntax.names import UndeclaredError
from derive.reader.syntax.tree import Node
from derive.terms import Term, head, make, subterms


def _integral(scope: Scope, node: Node, hint: Hint) -> Term:
    written, name, *bounds = node.args
    if name.kind != "name":
        raise ReadError("the variable of an integral must be a symbol")
    if (x := scope.find(name)) is None:
        x = terms.symbol(name.text)
    if x.is_Matrix and (bounds or terms.shape(x)[1] is not terms.ONE):
        raise ReadError("an integral is over a scalar, or with no limits over a column vector")
    body, limits = under(scope, written, x), tuple(map(scope.term, bounds))
    if node.text:
        limits = () if x.is_Matrix else WHOLE_LINE
    elif not bounds and (limits := limits_of(x, scope.context)) == WHOLE_LINE:
        laws = [part.args[0] for part in subterms(body) if head(part) == "density" and part.args[1] == x]
        limits = next((ends for law in laws if (ends := interval(law)) not in (None, WHOLE_LINE)), limits)
    return make("integral", body, x, *limits)


def _law(scope: Scope, node: Node, like: Term | None) -> Term:
    """A distribution, a declared density, or a symbol that stands for its model."""
    x = scope.find(node) if node.kind == "name" else None
    laws = [model.distribution for model in scope.context.models if model.variable == x]
    if laws and not terms.depends_on(laws[0], x) and not _has_parents(scope, laws[0]):
        return laws[0]
    return named_law(scope, node, like if like is not None and head(like) != "symbol" else None)


def _has_parents(scope: Scope, law: Term) -> bool:
    return any(terms.depends_on(scope.context.unfold(law), drawn(model)) for model in scope.context.models)


def information(scope: Scope, node: Node) -> Term:
    """`entropy(p)` or `KL(p \\| q)`."""
    context, items = scope.context, node.args[0].args
    if node.args[1:] or len(items) != (1 if node.text == "entropy" else 2):
        raise ReadError("write `entropy(p)`, or `KL(p \\| q)` with a double bar")
    try:
        first = _law(scope, items[0], None)
    except UnsizedError:
        first = _law(scope, items[0], _law(scope, items[-1], None))
    x = context.functions[first][0] if head(first) == "symbol" else None
    if x is not None and items[1:] and (other := _of_models(scope, items[1], x)) is not None:
        return mean_under(make("log", terms.div(density_at(first, x), other)), x, first)
    like = first if x is None else terms.zero(terms.shape(x))
    laws = [first, *(_law(scope, item, like) for item in items[1:])]
    variables = [context.functions[law][0] for law in laws if head(law) == "symbol"]
    terms.add(*variables, *(law for law in laws if head(law) != "symbol"))  # the shapes must agree
    if len({head(law) != "symbol" and DISTRIBUTIONS[head(law)].discrete for law in laws}) > 1:
        raise ReadError("a divergence is between two discrete laws, or two continuous ones")
    term = make(node.text, *laws)
    if any(terms.depends_on(law, variable) for law in laws for variable in variables):
        raise ReadError("a parameter here has the name of the density's own variable")
    return as_expectation(term, variables[0]) if variables else term


def _of_models(scope: Scope, node: Node, x: Term) -> Term | None:
    """The density that `p(z | x)` stands for, or a bare p."""
    name = node.args[0] if node.kind == "call" else node
    if name.text != "p" or scope.find(name) in scope.context.functions:
        return None
    if not scope.context.models:
        raise UndeclaredError("p")
    group = node.args[1] if node.kind == "call" else Node("group", (Node("name", (), x.name),), "(")
    if group.text[1:2] == "," or scope.term(group.args[0]) != x:
        raise ReadError(f"both sides of this divergence must be densities of `{x.name}`")
    return model_density(scope, group)


RULES: dict[str, Rule] = {"integral": _integral}
