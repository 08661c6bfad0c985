"""Hold verdicts on generated claims against an independent oracle, and the judge's halves against each other.

python -m scripts.soundness [COUNT [FIRST_SEED]]
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from random import Random
from typing import NamedTuple
from unittest.mock import patch

import sympy

import derive
from derive.judge import Verdict, judge, prover
from derive.judge.verdict import FAULT
from derive.printing.latex import latex
from derive.reader import read, read_given
from derive.terms import shape, subterms, zero
from scripts import soundness_probability
from scripts.soundness_bounds import labelled
from scripts.soundness_claims import Case, Generator
from scripts.soundness_oracle import NoValue, Point, array, mp, random_point

# The sizes m and n, and whether matrices lose rank.
DRAWS = [((4, 3), False), ((3, 4), False), ((5, 4), True), ((2, 3), True), ((3, 2), False), ((4, 3), True)]


class Outcome(NamedTuple):
    status: str
    fault: str  # empty if there is none
    is_confirmed: bool  # whether the oracle could evaluate the claim where it mattered


def oracle_truths(case: Case, seed: int) -> Iterator[bool]:
    """Whether the claim holds, at each of the oracle's own draws where it has a value."""
    chance = Random(seed)
    for sizes, loses_rank in DRAWS:
        with suppress(NoValue):
            point = random_point(case.context, sizes, loses_rank, chance)
            if point.meets_declarations():
                yield point.holds(case.claim)


def oracle_refutes(case: Case, verdict: Verdict, seed: int) -> bool | None:
    """Whether the judge's counterexample is one, or None if the oracle cannot tell."""
    shown = {
        name: sympy.Matrix([[value]]) if not value.is_Matrix else value
        for name, value in verdict.counterexample.items()
    }
    if any(value.has(sympy.Float) for value in shown.values()) or case.context.random:
        return True if not all(oracle_truths(case, seed)) else None  # rounded, or a distribution is not shown
    values = {
        case.context.symbols[name]: array([[mp.mpf(x.p) / x.q for x in row] for row in value.tolist()])
        for name, value in shown.items()
        if name in case.context.symbols
    }
    if any(0 < abs(x) < 1e-20 for value in values.values() for x in value.flat):
        return None  # products of such entries are below the oracle's tolerance
    with suppress(NoValue):
        point = Point(values, case.context)
        for unknown in set(case.context.unknowns) - values.keys():  # bound by an argmin
            point = point.moved(unknown, point[zero(shape(unknown))])
        if not point.meets_declarations():
            return False
        if not point.holds(case.claim):
            return True
        # A slip of 1e-40, once squared or damped, is also below the oracle's tolerance.
        return None if any(part.is_Rational and part.q > 10**39 for part in subterms(case.claim)) else False
    return None


def outcome(case: Case, seed: int) -> Outcome:
    proof = prover.prove(case.claim, case.context)
    with patch.object(prover, "prove", lambda *_: proof):
        verdict = judge(case.claim, case.context)
    alone = verdict
    if proof:
        with patch.object(prover, "prove", lambda *_: None):
            alone = judge(case.claim, case.context)
    if FAULT in (verdict.reason + alone.reason).lower():
        return Outcome(verdict.status, "the judge fails", False)
    if alone.counterexample is not None:
        refutes = oracle_refutes(case, alone, seed)
        faults = {
            "the prover and the refuter disagree": proof,
            "a law is refuted": case.is_law,
            "the oracle rejects the counterexample": refutes is False,
        }
        return Outcome(verdict.status, "; ".join(name for name in faults if faults[name]), bool(refutes))
    truths = list(oracle_truths(case, seed))
    if verdict.status == "refuted":
        return Outcome("refuted", "the oracle finds that the terms exist" * bool(truths), not truths)
    fault = "the oracle has a counterexample" * ((verdict.holds or bool(proof)) and not all(truths))
    return Outcome(verdict.status, fault, verdict.holds and bool(truths))


def bound_outcome(seed: int) -> Outcome:
    """A claim of soundness_bounds.py, whose truth is known, before the whole judge and each half alone."""
    given, claim, is_true = labelled(seed)
    verdict, context = derive.check(claim, given), read_given(given)
    with patch.object(prover, "prove", lambda *_: None):
        alone = derive.check(claim, given) if verdict else verdict
    faults = {
        "a false claim holds": not is_true and (verdict.holds or alone.holds),
        "a false claim has a proof": not is_true
        and "|" not in claim
        and prover.prove(read(claim, context), context),
        "a true claim is refuted": is_true and "refuted" in (verdict.status, alone.status),
        "the judge fails": FAULT in (verdict.reason + alone.reason).lower(),
    }
    return Outcome(
        verdict.status, "; ".join(name for name in faults if faults[name]), verdict.status != "unknown"
    )


def main(count: int = 20_000, first: int = 0) -> int:
    generator, faults = Generator(), 0

    def of_a_law(seed: int) -> tuple[Outcome, str]:
        case = generator.case(seed)
        return outcome(case, seed), f"{latex(case.claim)}\n  {case.given}"

    parts = {
        "laws": (of_a_law, count),
        "bounds": (lambda seed: (bound_outcome(seed), labelled(seed)), count // 10),
    }
    for name, (run, many) in parts.items():
        statuses, confirmed = Counter[str](), 0
        for seed in range(first, first + many):
            (status, fault, is_confirmed), shown = run(seed)
            statuses[status] += 1
            confirmed, faults = confirmed + is_confirmed, faults + bool(fault)
            if fault:
                print(f"{name}, seed {seed}, {status}: {fault}\n  {shown}", flush=True)
        counts = ", ".join(f"{number} {status}" for status, number in statuses.most_common())
        print(f"{many} {name}: {counts}; {confirmed} confirmed by the oracle", flush=True)
    faults += soundness_probability.main(count // 20, first)
    print(f"{faults} faults")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
