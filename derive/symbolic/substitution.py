"""`free_symbols`, `subs` and `xreplace`, which neither count, replace nor capture a bound variable."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import sympy
from sympy.core.sympify import _sympify as strictly

from derive.errors import ShapeError
from derive.symbolic.nodes import Definitions, as_term, bare, owned, rebuilt, restored, whole
from derive.terms import (
    SCALAR,
    Context,
    Definition,
    Term,
    args,
    describe,
    fresh,
    head,
    operation,
    shape,
    symbol,
    zero,
)
from derive.terms.binders import has_variable
from derive.terms.nodes import CLASSES, NewNode, Node, is_known

Rule = Mapping[Term, Term]
_SYMBOLS = (sympy.Symbol, sympy.MatrixSymbol)


def _variables(variable: Term) -> set[Term]:
    """The σ of σ², and the w of w_j."""
    if not is_known(variable) or head(variable) == "symbol":
        return set(variable.free_symbols)
    return set().union(*map(_variables, operation(variable).arguments(args(variable))))


def _is_binder(node: Term) -> bool:
    """An optimiser over w_j is still a function of the rest of w."""
    return bool(operation(node).binds) and not operation(node.args[1]).selects


def _scope(node: Term) -> int:
    """How many of the operands see the variable."""
    return len(node.args) if operation(node).binds == "all" else 2


def free_symbols(node: Term) -> set[Term]:
    found = [part.free_symbols for part in node.args]
    if _is_binder(node):
        found[: _scope(node)] = [symbols - _variables(node.args[1]) for symbols in found[: _scope(node)]]
    return set().union(*found)


def _renamed(term: Term, names: Rule) -> Term:
    if isinstance(term, Node):
        return restored(type(term), (_renamed(part, names) for part in term._args))
    return term.xreplace(names)


def _replaced(node: Term, rule: Rule, replace: Callable[[Term, Rule], Term]) -> Term:
    """The node with its operands replaced. A derivative is taken before its variable gets a value."""
    operands, inside, scope = list(node.args), dict(rule), _scope(node)
    later: dict[Term, Term] = {}
    for variable in sorted(_variables(node.args[1]), key=str) if has_variable(node) else ():
        inside = {old: new for old, new in inside.items() if variable not in old.free_symbols}
        captures = any(variable in new.free_symbols and node.has(old) for old, new in inside.items())
        if captures or (variable in rule and not _is_binder(node)):
            renamed = fresh(variable.name, variable, *sympy.Tuple(node, *rule.values()).atoms(*_SYMBOLS))
            operands[:scope] = (_renamed(part, {variable: renamed}) for part in operands[:scope])
            later |= {} if _is_binder(node) else {replace(renamed, inside): replace(variable, rule)}
    operands = [replace(part, inside if at < scope else rule) for at, part in enumerate(operands)]
    if tuple(operands) == node.args:
        return node
    result = rebuilt(node, operands)
    for variable, value in later.items():
        result = restored(CLASSES["subs"][node.is_Matrix], (result, variable, value))
    return result


def xreplace(node: Term, rule: Rule) -> tuple[Term, bool]:
    parts = set(sympy.preorder_traversal(whole(node)))
    mentioned = {part for part in parts if isinstance(part, _SYMBOLS)}
    rule = {part: strictly(rule[part]) for part in parts if part in rule}
    if not rule:
        return node, False
    for old, new in rule.items():  # `lambdify` renames a matrix by putting a scalar symbol in its place
        if isinstance(old, sympy.MatrixSymbol) and new.is_Symbol:
            rule[old] = symbol(str(new), old.shape)
    unused = {new for new in rule.values() if isinstance(new, _SYMBOLS)} - mentioned
    if len(unused) == len(rule) and mentioned.issuperset(rule):
        definitions = {
            _renamed(name, rule): Definition(
                sympy.Tuple(*d.parameters).xreplace(rule).args, _renamed(d.body, rule)
            )
            for name, d in node.definitions.items()
        }
        return owned(_renamed(node, rule), definitions), True
    opened, definitions = _opened(node, rule)
    return owned(_at_once(opened, rule), definitions), True


def _at_once(term: Term, rule: Rule) -> Term:
    if term in rule:
        return rule[term]
    return _replaced(term, rule, _at_once) if isinstance(term, Node) else term.xreplace(rule)


def _opened(node: Term, olds: Collection[Term]) -> tuple[Term, Definitions]:
    """The node with each definition written out that holds one of these, or the variable of a binder."""
    if not node.has(*node.definitions):
        return node, {}
    context = Context(definitions=node.definitions).without(olds)
    held = [
        *olds,
        *(s for part in node.atoms(NewNode) if has_variable(part) for s in _variables(part.args[1])),
    ]
    opened = [name for name, d in context.definitions.items() if context.unfold(d.body).has(*held)]
    kept = context.without(opened).definitions
    return owned(
        context.without(kept).unfold(as_term(node, {})[0]) if node.has(*opened) else node, kept
    ), kept


def one_subs(node: Term, old: Term, new: Term, **hints: Any) -> Term:
    def replace(part: Term, rule: Rule) -> Term:
        return part._subs(old, new, **hints) if rule else part

    opened, definitions = _opened(node, [old])
    if node == old or opened != node:
        return new if node == old else owned(opened._subs(old, new, **hints), definitions)
    # SymPy finds x + y in x + y + z, by the sets of their operands.
    is_searched = not (old.is_symbol or isinstance(node, NewNode)) and len(set(node.args)) == len(node.args)
    found = bare(node, deep=False)._eval_subs(bare(old), new) if is_searched else None
    return owned(_replaced(opened, {old: new}, replace) if found is None else found, definitions)


def _value(old: Term, new: Any) -> Any:
    """A matrix's value may be an array, or 0."""
    if not old.is_Matrix or old.shape == SCALAR or getattr(new, "is_Matrix", False):
        return sympy.sympify(new)
    if not hasattr(new, "__len__") and new != 0:
        raise ShapeError(f"`{old}` is {describe(old.shape)}, and cannot be the scalar {new}")
    return sympy.ImmutableMatrix(new) if hasattr(new, "__len__") else zero(old.shape)


def subs(node: Term, *given: Any, simultaneous: bool = False, **hints: Any) -> Term:
    """An explicit matrix gives its sizes their values too. Shapes so change, and a matrix goes by name."""
    items = [given] if len(given) == 2 else given[0].items() if hasattr(given[0], "items") else given[0]
    named = {part.name: part for part in whole(node).atoms(*_SYMBOLS)}
    pairs = []
    for old, new in items:
        old = sympy.Symbol(old) if isinstance(old, str) else old
        if isinstance(old, _SYMBOLS) and getattr(named.get(old.name), "is_Matrix", False):
            old = named[old.name]
        old = sympy.sympify(old)
        pairs.append((old, _value(old, new) if isinstance(old, sympy.Basic) else new))
    lengths = [
        (old, size, strictly(length))
        for old, new in pairs
        if isinstance(old, sympy.MatrixExpr) and new.is_Matrix
        for size, length in zip(old.shape, new.shape)
    ]
    counts = {size for part in named.values() for side in shape(part) for size in side.free_symbols}
    sizes = {size: length for _, size, length in lengths if size.is_Symbol and length.is_Integer}
    sizes |= {old: new for old, new in pairs if old in counts and lengths}
    for old, size, length in lengths:
        if (gap := (size - length).subs(sizes)).is_Number and gap != 0:
            raise ShapeError(f"`{old}` is {describe(old.shape)}, which its value does not fit")
    pairs = [(old, new) for old, new in pairs if old not in sizes]
    result, definitions = _opened(node, [old for old, _ in pairs] + list(sizes))
    if simultaneous:
        result = _at_once(result, dict(pairs))
    else:
        result = sympy.Basic.subs(result, dict(pairs) if hasattr(given[0], "items") else pairs, **hints)
    return owned(_at_once(result, sizes), definitions)
