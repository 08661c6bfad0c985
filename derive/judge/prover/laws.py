"""The search for which laws to use: it rewrites a term until no law applies."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import get_args

from derive.errors import ShapeError
from derive.judge.kernel.certificates import Rejected
from derive.judge.kernel.expansion import RULES
from derive.judge.kernel.laws import Rewrite, rewritten
from derive.terms import Context, Term, contains, has, head, subterms
from derive.terms.laws import LAWS, Law, Use
from derive.terms.patterns import covered_by, match_part, operations, parse

MOST_REWRITES = 200
# These bring the factors that a law is about side by side.
_REARRANGING = ("transpose", "cancel", "multiply out")
_OPERATIONS = {
    use: {name for law in LAWS if law.use == use for name in operations(parse(law.left))} - {*RULES, "eq"}
    for use in get_args(Use)
    if use
}


def beyond_polynomials(*uses: Use) -> set[str]:
    """The operations in the laws for these uses that polynomials cannot take apart."""
    return set().union(*(_OPERATIONS[use] for use in uses))


@cache
def _table(uses: tuple[Use, ...]) -> list[Law]:
    laws = [law for law in LAWS if law.use in uses]
    return laws + [law for law in LAWS if law.move in _REARRANGING and not law.use]


def _candidates(term: Term, laws: list[Law], beyond: set[str]) -> Iterator[Rewrite]:
    parts = [part for part in subterms(term) if contains(part, *beyond)]
    for law in laws:
        pattern = parse(law.left)
        for part in (part for part in reversed(parts) if head(part) == pattern.head):
            for values, covered in match_part(pattern, part):
                yield Rewrite(law, values, part, *covered_by(part, covered))


def _next(
    term: Term, context: Context, uses: tuple[Use, ...], seen: set[Term]
) -> tuple[Rewrite, Term] | None:
    for step in _candidates(term, _table(uses), beyond_polynomials(*uses)):
        with suppress(Rejected, ShapeError):
            result, conditions = rewritten(term, step)
            if result not in seen and all(has(name, part, context) for part, name in conditions):
                return step, result
    return None


def _steps(term: Term, context: Context, uses: tuple[Use, ...]) -> Iterator[tuple[Rewrite, Term]]:
    seen, applies = {term}, contains(term, *beyond_polynomials(*uses))
    while applies and len(seen) < MOST_REWRITES and (found := _next(term, context, uses, seen)):
        seen.add(term := found[1])
        yield found


def rewrites(term: Term, context: Context) -> list[Rewrite]:
    """The steps to the form in which the kernel is to compare a claim's sides."""
    return [step for step, _ in _steps(term, context, ("tidy", "simplify", "prove", "compute", "solve"))]


def normal_form(term: Term, context: Context, *uses: Use) -> Term:
    """The term once no law for these uses applies."""
    return [term, *(result for _, result in _steps(term, context, uses))][-1]
