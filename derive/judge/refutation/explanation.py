"""Saying why a claim is refuted: its counterexample, a property that would mend it, or what cannot exist."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

import sympy
from flint import fmpq

from derive.errors import LimitError
from derive.judge.refutation import draws
from derive.judge.refutation.conditions import conditions_of
from derive.judge.refutation.numbers import Number, OutOfReach, Undefined, precision
from derive.judge.refutation.requirements import closure
from derive.judge.refutation.search import PLANS, PRECISIONS, Counterexample, Search
from derive.terms import ONE, Context, Term, free_symbols, has, head, neg, shape, subterms
from derive.terms.printer import plain

_MOST_HINTED = 8  # symbols
_STEPS = {"sign", "relu", "step", "abs", "rank"}  # a term with one can be zero at every draw, yet not always
# The properties worth suggesting, the weakest first.
_SQUARE = ("invertible", "symmetric", "positive definite", "diagonal", "orthogonal")
_RECTANGULAR = ("full column rank", "full row rank", "orthonormal columns")
_ENTRIES = ("positive",)


def values_of(found: Counterexample, claim: Term) -> dict[str, Any]:
    """The counterexample as SymPy numbers and matrices, by name."""
    at, sampler = found.trial.at, found.trial.sampler
    counters = {part.args[1] for part in subterms(claim) if head(part) in ("sum", "product")}
    hidden = (
        counters - set(free_symbols(claim)) if counters else counters
    ) | at.setting.context.functions.keys()
    shown = {}
    for symbol, value in at.values.items():
        if symbol not in hidden or symbol in sampler.sizes:
            entries = [_to_sympy(entry) for entry in value.entries()]
            shown[symbol.name] = (
                sympy.Matrix(value.nrows(), value.ncols(), entries) if symbol.is_Matrix else entries[0]
            )
    return shown


def _to_sympy(number: Number) -> Term:
    exact = number if type(number) is fmpq else number.mid().fmpq()
    rational = sympy.Rational(int(exact.p), int(exact.q))
    return rational if exact is number else sympy.Float(0 if number.contains(0) else rational, 17)


def hint(search: Search, found: Counterexample) -> str | None:
    """One more property under which the claim passes every test, such as "A is symmetric"."""
    for symbol, name in _candidates(search, found):
        again = Search(search.context, search.claim, search.premises, search.granted, search.must_exist)
        again.sampler.assuming(symbol, name)
        if again.run_all() is None and again.is_convincing:
            return f"{plain(symbol)} {'has' if name in _RECTANGULAR else 'is'} {name}"
    return None


def _candidates(search: Search, found: Counterexample) -> Iterator[tuple[Term, str]]:
    """The properties that the counterexample lacks, and that mend it when its symbol is drawn again."""
    trial, chance, sampler = found.trial, Random(0), search.sampler
    fixed = {*sampler.sizes, *search.context.indices, *search.context.functions}
    for symbol in [symbol for symbol in sampler.symbols if symbol not in fixed][:_MOST_HINTED]:
        (rows, columns), value = shape(symbol), trial.at.values[symbol]
        for name in _ENTRIES if ONE in (rows, columns) else _SQUARE if rows == columns else _RECTANGULAR:
            names = closure(name) | sampler.properties.get(symbol, frozenset())
            if "rank deficient" in names and "full column rank" in names or (name, value.ncols()) == ("", 0):
                continue
            try:
                with precision(PRECISIONS[0]):
                    if draws.meets(value, closure(name)):
                        continue
                    other = draws.draw(trial.at.size(symbol), names, draws.GENERIC, chance)
                    mended = replace(trial, at=trial.at.bind(symbol, other))
                    promising = bool(search.premises) and name.startswith(("full", "inv"))
                    promising = promising or (draws.meets(other, names) and not search.failure(mended))
            except (OutOfReach, Undefined, LimitError):
                continue
            if promising and not any(pair[::-1] in sampler.orders for pair in _orders(symbol, name)):
                yield symbol, name


def _orders(symbol: Term, name: str) -> list[tuple[Term, Term]]:
    return [shape(symbol)[:: -1 if name == "full row rank" else 1]] * (name in _RECTANGULAR)


def impossibility(witness: Search, context: Context) -> str | None:
    """Why the written terms cannot exist, if the failed search for an instance shows that they cannot."""
    undefined = [obstacle for obstacle in witness.obstacles if isinstance(obstacle, Undefined)]
    terms = list(dict.fromkeys(u.term for u in undefined if u.term is not None and conditions_of(u.term)))
    for term in terms:
        (operand, wanted), *_ = conditions_of(term)
        opposite = {"positive": "nonnegative", "nonnegative": "positive"}.get(wanted)
        exact = head(term) == "log" or term.args[-1].is_Rational
        if not witness.sampler.setting.symbols(term) and not term.is_Matrix and not witness.sampler.sizes:
            return f"{plain(term)} does not exist"
        if opposite and exact and has(opposite, neg(operand), context):
            return f"{plain(term)} does not exist, since {plain(operand)} is never {wanted}"
    # A determinant that is zero at every draw is zero everywhere. Hypotheses can make draws too special.
    general = context.copy()
    general.hypotheses = []
    for group in [[term] for term in terms] + [terms] * (len(terms) > 1):
        if _always_singular(group, general):
            named = " and ".join(map(plain, group))
            return (
                f"{named} cannot {'exist' if len(group) == 1 else 'exist together'} at distinct sizes above 1"
            )
    return None


def _always_singular(terms: list[Term], context: Context) -> bool:
    if any(head(part) in _STEPS for term in terms for part in subterms(term)):
        return False
    search = Search(context, None, granted=terms)
    search.run(PLANS, enough=1)
    failures = [obstacle for obstacle in search.obstacles if not isinstance(obstacle, OutOfReach)]
    singular = all(isinstance(obstacle, Undefined) and obstacle.singular for obstacle in failures)
    return not search.held and singular and len(failures) > len(search.obstacles) // 2
