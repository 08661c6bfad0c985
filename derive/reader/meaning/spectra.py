"""The meaning of eigenvalues and singular values."""

from derive.errors import ReadError
from derive.reader.meaning.scope import Scope
from derive.reader.syntax.names import UndeclaredError
from derive.reader.syntax.tree import Node, bracketed
from derive.terms import ONE, Term, has, is_square, make, mul, neg, shape, sqrt, transpose

NAMES = ("lambda", "lambda_max", "lambda_min", "sigma_max", "sigma_min")


def _spectrum(matrix: Node) -> Node:
    return Node("apply", (bracketed(matrix),), "eigenvalues")


def spectral_value(scope: Scope, node: Node) -> Term:
    name, (group, *place) = node.text, node.args
    matrix = scope.term(group.args[0])
    if group.args[1:] or ONE in shape(matrix) or (place and not is_square(matrix)):
        raise UndeclaredError(f"{name}_{place[0].text}" if place else name)  # it is a factor after all
    size = shape(matrix)[1]
    if name == "sigma_max":
        return make("spectral_norm", matrix)
    if name == "sigma_min":
        if not (is_square(matrix) or has("full column rank", matrix, scope.context)):
            raise ReadError("`\\sigma_{\\min}` needs a matrix that is square or has full column rank")
        return sqrt(make("entry", make("eigenvalues", mul(transpose(matrix), matrix)), size))
    if not place:
        return make("entry", make("eigenvalues", matrix), ONE if name == "lambda_max" else size)
    if scope.departs_from("eigenvalues are numbered from the largest"):
        return neg(scope.term(Node("index", (_spectrum(Node("neg", (group,))), *place))))
    return scope.term(Node("index", (_spectrum(group), *place)))
