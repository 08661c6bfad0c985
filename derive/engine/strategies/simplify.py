"""Expanding and simplifying, silently on terms and step by step on a chain."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from derive.engine.chain import Chain
from derive.engine.moves.add_and_subtract import ABSORBING
from derive.engine.moves.completing_the_square import SQUARES
from derive.engine.moves.definitions import defined_in, folding, hypotheses, unfolding
from derive.engine.moves.expand_and_factor import (
    DIFFERENTIATING,
    EXPANDING,
    FACTORING,
    FRACTIONS,
    POWERS,
    TIDYING,
)
from derive.engine.moves.logarithms import EXP_LAWS, LOG_LAWS
from derive.engine.moves.matrix_identities import CANCELLING, OPENING
from derive.engine.moves.moments import MOMENTS
from derive.engine.moves.sums import ROWS_TO_MATRICES, SUM_LAWS
from derive.engine.rewriting import Rule, last_line, moves, rewritten
from derive.errors import LimitError
from derive.operations import DERIVATIVES
from derive.steps import Working
from derive.terms import Context, Term, contains, has, head, subterms
from derive.terms.products import size

Path = list[tuple[Term, str]]
_CLOSING = (*TIDYING, *SQUARES, *FACTORING, *FRACTIONS, *POWERS)
_PENDING = {"expectation", "covariance", *DERIVATIVES}


def tidy(term: Term, context: Context) -> Term:
    """With transposes taken inwards, factors cancelled and like terms merged, but nothing multiplied out."""
    return rewritten(term, TIDYING, context)


def expanded(term: Term, context: Context) -> Term:
    return last_line(term, EXPANDING, context)


def factored(term: Term, context: Context) -> Term:
    return rewritten(tidy(term, context), (*TIDYING, *FACTORING), context)


def folded(term: Term, context: Context) -> Term:
    """With defined symbols in place of what they stand for."""
    return last_line(term, folding(context), context)


def _routes(term: Term, context: Context) -> Iterator[Sequence[Rule]]:
    """The tables to try, plainest first."""
    definitions, given = unfolding(defined_in(term, context), context), hypotheses(context)
    for known in dict.fromkeys([(), (*given,), (*definitions,), (*given, *definitions)]):
        tidying = (*known, *DIFFERENTIATING, *CANCELLING, *MOMENTS, *TIDYING, *OPENING, *ROWS_TO_MATRICES)
        yield (*tidying, *EXP_LAWS)
        if known or contains(term, "add", "norm", "pow", "log", "sum"):
            yield (*tidying, *EXPANDING, *LOG_LAWS, *SUM_LAWS)
        if any(head(part) == "inverse" and head(part.args[0]) == "add" for part in subterms(term)):
            yield (*tidying, *EXPANDING, *ABSORBING[0])


def _is_easy(factor: Term, context: Context) -> bool:
    """Whether a factorisation is better inverted factor by factor, for the sake of this one."""
    return factor.is_Matrix and any(
        has(name, factor, context) for name in ("lower triangular", "orthonormal columns")
    )


def _cost(term: Term, given: list[Rule], context: Context) -> tuple[int, int, int]:
    """What is left to work out, the length with all that is given put in, and the length as it stands."""
    unfolded = rewritten(context.unfold(term), given, context) if given else context.unfold(term)
    parts = list(subterms(unfolded))
    pending = sum(size(part) ** 2 for part in parts if head(part) in _PENDING)
    inverted = [
        part.args[0] for part in parts if head(part) in ("inverse", "pinv") and head(part.args[0]) == "mul"
    ]
    factorised = sum(any(_is_easy(factor, context) for factor in part.args) for part in inverted)
    return pending, size(unfolded) + 2 * factorised, size(term)


def path(term: Term, rules: Sequence[Rule], context: Context) -> Path:
    """A term and the lines that follow from it, as far as the work limits allow."""
    lines = [(term, "")]
    with suppress(LimitError):
        lines.extend(moves(term, rules, context))
    return lines


def simplest_path(term: Term, context: Context) -> Path:
    """The steps to the cheapest line on any route. A route ends by factoring and folding definitions."""
    given, fold = hypotheses(context), folding(context)

    @cache
    def cost(line: Term) -> tuple[int, int, int]:
        return _cost(line, given, context)

    @cache
    def closing(line: Term) -> Path:
        lines = path(line, _CLOSING, context)
        return lines[1:] + path(lines[-1][0], fold, context)[1:]

    best: Path = [(term, "")]
    for rules in _routes(term, context):
        lines = path(term, rules, context)
        onwards = closing(lines[-1][0])
        for line, reason in onwards:  # a way back to an earlier line is no progress
            seen = [earlier for earlier, _ in lines]
            lines = lines[: seen.index(line) + 1] if line in seen else [*lines, (line, reason)]
        end = min(range(len(lines)), key=lambda at: cost(lines[at][0]))
        best = min(best, lines[: end + 1], key=lambda one: (cost(one[-1][0]), len(one)))
    is_open = any(head(part) == "inverse" and head(part.args[0]) == "mul" for part in subterms(best[-1][0]))
    return best[1:] + (simplest_path(best[-1][0], context) if best[1:] and is_open else [])


def simplest(term: Term, context: Context) -> Term:
    """The shortest form found."""
    return [(term, ""), *simplest_path(term, context)][-1][0]


def shortest(term: Term, context: Context) -> Term:
    """The simplest form, unless the term is shorter as it stands, as it may be by its names."""
    return min(tidy(term, context), simplest(term, context), key=size)


def expand_line(chain: Chain) -> None:
    chain.apply(EXPANDING)


def simplify_line(chain: Chain) -> None:
    chain.follow(simplest_path(chain.line, chain.context))


def expand(term: Term, context: Context) -> Working:
    """Substitute the definitions, multiply out, and collect like terms."""
    chain = Chain(context)
    chain.start(term)
    cycling = [rule for rule in OPENING if rule.name == "cycle the trace"][:1]
    chain.apply([*unfolding(defined_in(term, context), context), *EXPANDING, *MOMENTS, *LOG_LAWS, *cycling])
    chain.apply(POWERS)
    return chain.finish(question=term)
