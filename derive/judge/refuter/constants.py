"""Terms with no symbol, which one evaluation settles."""

from contextlib import suppress

from flint import fmpq_mat

from derive.errors import LimitError
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.numbers import PRECISIONS, OutOfReach, Undefined, precision
from derive.judge.refuter.random_matrices import meets
from derive.judge.refuter.requirements import RELATIONS, closure
from derive.judge.refuter.setting import Setting
from derive.judge.refuter.values import RULES
from derive.operations import OPTIMISERS
from derive.terms.binders import contains, free_symbols, map_args, subterms
from derive.terms.build import block, links, number
from derive.terms.declarations import Context
from derive.terms.nodes import head
from derive.terms.shapes import Term, shape

_MOST_WRITTEN = 100  # entries


def is_closed(term: Term) -> bool:
    """Whether no declaration bears on a term. One does on an optimiser, through its variable's range."""
    has_sizes = any(side.free_symbols for part in subterms(term) for side in shape(part))
    return not (free_symbols(term) or has_sizes or contains(term, *OPTIMISERS))


def is_certain(claim: Term) -> bool:
    """Whether a claim in numbers alone holds exactly, or by a margin that rounding cannot close."""

    def holds(link: Term) -> bool:
        gap = at.value(link.args[0]) - at.value(link.args[1])
        if type(gap) is fmpq_mat:
            return meets(gap, closure(RELATIONS[head(link)]))
        return head(link) in ("ge", "gt") and all(x > 0 for x in gap.entries())

    at = Instance(RULES, Setting(Context()), {}, 0)
    with precision(PRECISIONS[1]), suppress(OutOfReach, Undefined, LimitError):
        return is_closed(claim) and all(head(link) in RELATIONS and holds(link) for link in links(claim))
    return False


def with_matrices_worked_out(term: Term) -> Term:
    """The term with each inverse or pseudoinverse of a matrix of fractions written out."""
    if head(term) in ("inverse", "pinv") and contains(term, "block") and is_closed(term):
        with precision(PRECISIONS[0]), suppress(OutOfReach, Undefined, LimitError):
            value = Instance(RULES, Setting(Context()), {}, 0).value(term)
            if type(value) is fmpq_mat and len(value.entries()) <= _MOST_WRITTEN:
                return block(value.ncols(), [number(int(x.p), int(x.q)) for x in value.entries()])
    return map_args(term, with_matrices_worked_out)
