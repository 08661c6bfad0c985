"""Declarations that no instance can meet, as against those that the sampler merely fails to meet."""

from contextlib import suppress
from itertools import pairwise

from flint import fmpq, fmpq_mat

from derive.errors import DeriveError
from derive.judge.refuter import numbers
from derive.judge.refuter.existence import negative
from derive.judge.refuter.instance import Instance
from derive.judge.refuter.numbers import OutOfReach, Undefined, scalar
from derive.judge.refuter.requirements import Requirement, declared
from derive.judge.refuter.setting import Setting
from derive.judge.refuter.values import RULES
from derive.terms import Context, Term, has, subterms

# A term cannot have the first property if it has the second, or if its negative has the third.
_EXCLUDED = (
    ("zero", "positive", "positive"),
    ("zero", "full column rank", "positive definite"),
    ("zero", "full row rank", "positive definite"),
    ("positive", "zero", "nonnegative"),
    ("nonnegative", "", "positive"),
    ("positive definite", "", "positive semidefinite"),
    ("positive semidefinite", "", "positive definite"),
)


def reject_contradictions(context: Context) -> None:
    """Raise a DeriveError if the declarations plainly cannot all hold."""
    requirements = declared(context)
    clash = next(([r] for r in requirements if _is_excluded(r, context)), None)
    if clash := clash or _clash_on_a_line(requirements, Setting(context)):
        raise contradiction(clash)


def contradiction(clash: list[Requirement]) -> DeriveError:
    wanted = " and ".join(map(str, clash))
    return DeriveError(f"the declarations contradict each other: it cannot be that {wanted}")


def _is_excluded(requirement: Requirement, context: Context) -> bool:
    term, names = requirement.term, requirement.properties
    return names != context.declared(term) and any(
        name in names and (has(own, term, context) or has(opposite, negative(term), context))
        for name, own, opposite in _EXCLUDED
    )


def _clash_on_a_line(requirements: list[Requirement], setting: Setting) -> list[Requirement] | None:
    """Linear requirements on one scalar, or on none, that fail at and between all their roots."""
    groups: dict[frozenset[Term], list[Requirement]] = {}
    for requirement in requirements:
        term, symbols = requirement.term, setting.symbols(requirement.term)
        is_scalar = len(symbols) < 2 and not any(part.is_Matrix for part in subterms(term))
        if is_scalar and setting.degree(term, dict.fromkeys(symbols, 1)) <= 1:
            groups.setdefault(symbols, []).append(requirement)
    for symbols, group in groups.items():
        if any(requirement.claim is not None for requirement in group):
            with suppress(OutOfReach, Undefined, KeyError), numbers.precision(numbers.PRECISIONS[0]):
                if not _is_satisfiable(group, symbols, setting):
                    return group
    return None


def _is_satisfiable(group: list[Requirement], symbols: frozenset[Term], setting: Setting) -> bool:
    def at(x: fmpq) -> Instance:
        return Instance(RULES, setting, dict.fromkeys(symbols, scalar(x)), 0)

    lines = [(at(fmpq(0)).value(r.term), at(fmpq(1)).value(r.term)) for r in group]
    if any(type(value) is not fmpq_mat for line in lines for value in line):
        raise OutOfReach
    roots = sorted({fmpq(0), fmpq(1), *(a[0, 0] / (a - b)[0, 0] for a, b in lines if a != b)})
    between = [(low + high) / 2 for low, high in pairwise(roots)]
    whole = [fmpq(root.floor() + step) for root in roots for step in (-1, 0, 1)]
    return any(all(requirement.is_met(at(x)) for requirement in group) for x in (*between, *roots, *whole))
