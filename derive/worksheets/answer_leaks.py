"""Whether some text gives away the result of a goal: as derive prints it, or in a form that equals it.

A phrase is words with LaTeX between dollar signs.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import combinations

from derive.errors import DeriveError
from derive.judge import judge
from derive.operations import AVERAGES, CLAIMS, DERIVATIVES, OPTIMISERS
from derive.operations.distributions import DISTRIBUTIONS
from derive.printing.latex import Notation, latex
from derive.reader import read
from derive.render.declarations import givens
from derive.terms.binders import contains, free_symbols, subterms
from derive.terms.build import add, eq, links, mul
from derive.terms.declarations import Context
from derive.terms.nodes import args, head
from derive.terms.shapes import Term, shape
from derive.worksheets.reading import Goal

_DECORATION = re.compile(r"\\(left|right|mathbf|boldsymbol|mathrm|operatorname|[,;! ])|[{}\x02\x03]")
_BETWEEN_SIDES = re.compile(
    r":?=(?![^{}]*\})|\\approx|\\propto|\\sim\b|\\\\|&|\\q?quad|\\(?:begin|end)\{a\w+\*?\}"
)
_SHORT = 5  # signs and letters: `X^T X` turns up in much that does not answer a question


def spelling(text: str) -> str:
    """Text as its tokens with a space round each, so that one formula can be sought in another."""
    text = re.sub(r"\\top|\\intercal", " T", _DECORATION.sub(" ", text).replace("'", "^T"))
    return " " + " ".join(re.findall(r"\\[A-Za-z]+|[a-z]{3,}|\d+|\S", text)) + " "


def sides(phrase: str) -> list[str]:
    formulas = re.findall(r"\$([^$]+)\$", re.sub(r"[\x02\x03]|\+ \\text\{const\}", "", phrase))
    return [
        side for formula in formulas for s in _BETWEEN_SIDES.split(formula) if (side := s.strip(" \n.,;"))
    ]


def asked(goal: Goal) -> Term:
    """What the goal's statement shows."""
    working = goal.derivation
    return working.result if goal.verb == "prove" else working.question or working.steps[0].expr


def statement(goal: Goal) -> str:
    """The goal and its declarations, as `spelling` gives them."""
    return spelling(
        " ; ".join([latex(asked(goal)), *(given.phrase for given in givens(goal.context, Notation()))])
    )


class HiddenResult:
    def __init__(self, goal: Goal) -> None:
        self.goal, self.problems = goal, _problems(goal)
        working, self.told = goal.derivation, statement(goal)
        results = [working.result, *(step.expr for step in working.steps if step.boxed)]
        values = [] if goal.verb == "prove" else [value for result in results for value in _values(result)]
        forms = {form: spelling(latex(form)) for v in values for form in (v, working.context.unfold(v))}
        self.forms = {form: text for form, text in forms.items() if args(form)}

    def is_worked_by(self, goal: Goal) -> bool:
        """Whether another goal is the same problem. A proof is given away only so."""
        return not self.problems.isdisjoint(_problems(goal))

    def is_in(self, phrases: Iterable[str], context: Context, known: Context, short: str) -> bool:
        """Whether a phrase shows the result. `known` has the definitions that a student is shown.

        `short` says where a result of few symbols counts as given away: "anywhere", "alone" on its side of
        a sign, or "never". A result that is part of the question itself counts only alone.
        """
        for phrase in phrases:
            terms = [known.unfold(term) for term in _read(sides(phrase), context)]
            parts = {part for term in terms for part in _parts(term)}
            for form, text in self.forms.items():
                if text not in self.told and (short == "anywhere" or len(text.split()) > _SHORT):
                    if text in spelling(phrase) or any(self._equal(form, part) for part in parts):
                        return True
                elif short == "alone" and any(self._equal(form, term) for term in terms):
                    return True
        return False

    def _equal(self, form: Term, part: Term) -> bool:
        if form == part or {head(form), head(part)} & {*CLAIMS, *DISTRIBUTIONS}:
            return bool(form == part)
        if shape(form) != shape(part) or set(free_symbols(form)) != set(free_symbols(part)):
            return False
        # What was asked for equals the answer too, and so does any other form that is yet to be worked out.
        if contains(part, *DERIVATIVES, *AVERAGES, *OPTIMISERS, "density") or part in self.problems:
            return False
        is_like_form = head(part) == head(form) and len(args(part)) == len(args(form))
        if self.goal.verb in ("expand", "simplify") and not is_like_form:
            return False
        with suppress(DeriveError):
            verdict = judge(eq(form, part), self.goal.context)
            return verdict.holds or verdict.is_unrefuted
        return False


def _problems(goal: Goal) -> set[Term]:
    return set(links(goal.derivation.context.unfold(asked(goal))))


def _values(result: Term) -> Iterator[Term]:
    """A result, and the parts of it that are answers too: the value of an unknown, a posterior's mean."""
    yield result
    if head(result) == "eq":
        left, right = args(result)
        yield from _values(left if args(left) and not free_symbols(right) else right)
    elif head(result) in DISTRIBUTIONS:
        yield from args(result)


def _read(formulas: Iterable[str], context: Context) -> Iterator[Term]:
    for formula in formulas:
        with suppress(DeriveError):
            yield read(formula, context.copy(), free_indices=True)


def _parts(term: Term) -> Iterator[Term]:
    """The subterms, with each run of a product's factors or of a sum's terms."""
    for part in subterms(term):
        yield part
        if join := {"mul": mul, "add": add}.get(head(part)):
            for start, end in combinations(range(len(args(part)) + 1), 2):
                with suppress(DeriveError):
                    yield join(*args(part)[start:end])
