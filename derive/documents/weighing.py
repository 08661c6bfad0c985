"""Decide a step, giving its author the benefit of every doubt.

A counterexample alone shows little, since the shapes may be guessed and a condition may be left unsaid.
A step is refuted when no such reading rescues it and one small mend makes it hold, or when nothing was guessed.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from derive import terms
from derive.documents.definitions import is_calculus
from derive.documents.passages import Passage
from derive.documents.prose import Fact
from derive.documents.slips import slips
from derive.documents.trees import MOMENTS, has, relation, spelled, symbols
from derive.documents.trials import Knowledge, Reading, Statement, Trial
from derive.judge import Verdict
from derive.reader import Node
from derive.reader.tree import unbracketed

MAX_SLIPS = 150
_SIZE_NAMES = frozenset("nmdpkvNMDK")
_UNMODELLED = re.compile(
    r"orthogonal|orthonormal|\bunit\b|cent[er]+d|idempotent|eigen|constraint|sums? to|zero.mean|mean.zero|commut"
    r"|normali[sz]ed|standardi[sz]ed|binary|indicator|one.hot|independent|uncorrelated|approximat|negligib|ignor",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    mend: str = ""


def _property(*names: str) -> Fact:
    return Fact("", (), frozenset(names))


@dataclass
class Step:
    claim: Node  # a relation, or an implication between two
    passage: Passage
    knowledge: Knowledge
    unknowns: tuple[str, ...] = ()
    kept: frozenset[str] = frozenset()

    def _trial(self, reading: Reading, claim: Node | None = None) -> Trial:
        return Trial(claim or self.claim, self.passage, self.knowledge, reading)

    @cached_property
    def first(self) -> Trial:
        """The plainest reading."""
        is_moving = is_calculus(self.claim) or self.claim.kind == "logic"
        is_random = has(self.claim, *MOMENTS) or self.claim.text == r"\sim"
        kept = self.kept | (
            frozenset() if is_random else self.knowledge.definitions.incidental(self.claim, self.passage)
        )
        return self._trial(
            Reading(
                kept=kept,
                unknowns=self.unknowns,
                is_frobenius=is_moving,
                sums_repeated_indices=self.passage.section.says("einstein|summation convention")
                and has(self.claim, "index"),
            )
        )

    def support(self) -> Verdict | None:
        """A verdict that the step holds, under any reading that the document backs."""
        if self.first.verdict.holds:
            return self.first.verdict
        for trial in self._other_readings():
            if (verdict := trial.verdict).holds:
                self.knowledge.shapes |= {text: fact for text, fact in trial.reading.facts if fact.sizes}
                lines = " and ".join(f"line {statement.line}" for statement in trial.reading.hypotheses)
                return replace(
                    verdict, assumes=(*verdict.assumes, *[f"the condition on {lines}"] * bool(lines))
                )
        return None

    def _other_readings(self) -> Iterator[Trial]:
        first, reading = self.first, self.first.reading
        if first.used and not has(self.claim, "derivative"):
            yield self._trial(replace(reading, unfolds=False))
        if reading.kept != self.kept:
            yield self._trial(replace(reading, kept=self.kept))
        if has(first.tree, "expectation"):
            yield self._trial(replace(reading, is_linear=True))
        if self.first.verdict.status == "unknown" and (inner := _differing_parts(self.claim)):
            yield self._trial(reading, inner)
        yield from map(self._trial, self._named_sizes())
        for statements in self._conditions:
            yield self._trial(replace(reading, hypotheses=statements))

    def _named_sizes(self) -> Iterator[Reading]:
        """The n of `\\operatorname{tr} I = n` may be a size that nobody named."""
        guess = self.first.guess
        if guess is None or not has(self.first.tree, "trace", "det", "bars", "distribution", "big"):
            return
        shapes = {text: guess.sizes.resolved(guess.sizes.shapes[text]) for text in guess.stated}
        taken = {size for pair in shapes.values() for size in pair}
        names = [text for text in shapes if text in _SIZE_NAMES - taken and shapes[text] == ("1", "1")]
        squares = {
            pair[0]: text for text, pair in shapes.items() if pair[0] == pair[1] and isinstance(pair[0], int)
        }
        for text, size in islice(((text, size) for text in squares.values() for size in names), 4):
            yield self.first.reading.having([text], Fact("matrix", (size, size)))

    @cached_property
    def _conditions(self) -> list[tuple[Statement, ...]]:
        """The latest conditions on the step's own symbols: each alone, and then together."""
        present, found = {*symbols(self.first.tree), *symbols(self.claim)}, []
        for statement in self.knowledge.hypotheses[:-30:-1]:
            names = set(symbols(statement.tree))
            if names and names <= present and len(found) < 3:
                found.append(statement)
        return [(statement,) for statement in found] + [tuple(found)] * (len(found) > 1)

    def doubt(self, sides: tuple[int, ...], needs_mend: bool) -> Outcome:
        """The outcome for a step with no support. Its mistake, if any, is in one of these sides."""
        if self.first.verdict.status != "refuted":
            return Outcome(self.first.verdict)
        if lone := self._lone_symbols():
            return _unknown(
                f"Only one side has {_listed(lone)}, which nothing defines; add a definition such as `{lone[0]} := ...`."
            )
        generous = self.first
        for reading, advice in self._excuses():
            trial = self._trial(reading)
            if (verdict := trial.verdict).holds:
                return _unknown(advice)
            if (
                verdict.status == "refuted"
                and trial.claims
                and advice.startswith("It holds if")
                and generous is self.first
            ):
                generous = trial
        if mend := self._mend(generous, sides):
            return Outcome(self.first.verdict, mend)
        if not needs_mend and self._is_certain():
            return Outcome(self.first.verdict)
        return _unknown(
            "It fails in general, but may rest on something unstated; declare its symbols and conditions to settle it."
        )

    def _lone_symbols(self) -> list[str]:
        """Symbols that stand once in all, so that no algebra could have brought them in or taken them out."""
        tree, declared = self.first.tree, self.passage.declared.symbols
        if self.first.guess is None or tree.kind != "chain" or tree.text == r"\sim":
            return []
        counts = Counter(text.lower() for text in symbols(tree))
        loses_terms = is_calculus(tree) or has(tree, *MOMENTS, "const") or tree.text != "="
        found = symbols(tree.args[1]) if loses_terms else symbols(tree)
        return [
            text
            for text in found
            if counts[text.lower()] == 1 and text not in declared and text not in _SIZE_NAMES
        ]

    def _excuses(self) -> Iterator[tuple[Reading, str]]:
        """Readings that an author may well have meant, each with the way to say so."""
        first, reading, guess = self.first, self.first.reading, self.first.guess
        if guess is None:
            return
        found = {text: first.context.symbols[text] for text in guess.stated if text in first.context.symbols}
        squares = [
            text
            for text, term in found.items()
            if term.is_Matrix and terms.shape(term)[0] == terms.shape(term)[1]
        ]
        symmetric = [
            text
            for text in squares
            if not first.context.declared(found[text]) >= {"positive definite"} and not self._is_design(text)
        ]
        scalars = [
            text for text, term in found.items() if not term.is_Matrix and not first.context.declared(term)
        ]
        if symmetric:
            advice = f"It holds if {_listed(symmetric)} is symmetric positive definite; declare `{symmetric[0]}: positive definite`."
            yield reading.having(symmetric, _property("positive definite")), advice
        if scalars and (
            has(first.tree, "root", "bars", "log", "norm", "optimum", "power") or first.tree.text != "="
        ):
            yield (
                reading.having(scalars, _property("positive")),
                f"It holds for positive {_listed(scalars)}; declare `{scalars[0]} > 0`.",
            )
        for text in found:
            if text[0] in "UVQ" and found[text].is_Matrix:
                yield (
                    reading.having([text], _property("orthonormal columns")),
                    f"It holds for orthonormal columns; declare `{text}: orthonormal columns`.",
                )
        if len(diagonal := [text for text in squares if re.match("D|Lambda|Sigma|S|W", text)]) > 1:
            yield (
                reading.having(diagonal, _property("diagonal")),
                f"It holds for diagonal matrices; declare `{diagonal[0]}: diagonal`.",
            )
        if first.tree.kind == "logic" and (
            matrices := [text for text, term in found.items() if term.is_Matrix and text[0].isupper()]
        ):
            yield (
                reading.having(matrices, _property("full column rank")),
                f"It holds at full rank; declare `{matrices[0]}: full column rank`.",
            )
        for names in dict.fromkeys(
            map(tuple, [guess.weak, *([text] for text in guess.weak[:4])]) if guess.weak else ()
        ):
            yield (
                reading.having(list(names), Fact("scalar")),
                f"It holds for a scalar {_listed(list(names))}; declare `{names[0]}: scalar`.",
            )
        yield (
            replace(reading, trusts_document=False),
            "It holds with other shapes than those given before; declare them again.",
        )
        if has(first.tree, "index") and not reading.sums_repeated_indices:
            yield (
                replace(reading, sums_repeated_indices=True),
                "It holds with a sum over each repeated index; write the `\\sum`.",
            )
        if has(first.tree, "norm") and not reading.is_frobenius:
            yield replace(reading, is_frobenius=True), "It holds for the Frobenius norm; write `\\|A\\|_F`."

    def _is_design(self, text: str) -> bool:
        """Whether a matrix is used as one of data, which nobody takes to be symmetric."""
        uses = self.passage.section.uses
        return any("gram" in uses.get((text, is_bold), ()) for is_bold in (False, True)) and (
            text[0] in "XZ" or text.startswith("Phi") or not self.passage.section.says("symmetric")
        )

    def _mend(self, trial: Trial, sides: tuple[int, ...]) -> str:
        trials = [
            trial,
            *(self._trial(replace(trial.reading, hypotheses=found)) for found in self._conditions[-1:]),
        ]
        trials = [trial for trial in trials if trial.verdict.status == "refuted"]
        for mend, claim in islice(self._slips(sides), MAX_SLIPS):
            if any(trial.is_mended_by(claim) for trial in trials):
                return mend
        return ""

    def _slips(self, sides: tuple[int, ...]) -> Iterator[tuple[str, Node]]:
        whole = self.claim
        claim = whole.args[1] if whole.kind == "logic" else whole
        for side in sides:
            for mend, changed in slips(claim.args[side]):
                pair = (changed, claim.args[1]) if side == 0 else (claim.args[0], changed)
                mended = claim._replace(args=pair)
                yield mend, whole._replace(args=(whole.args[0], mended)) if whole.kind == "logic" else mended

    def _is_certain(self) -> bool:
        first = self.first
        if first.guess is None or first.opaque or self._conditions:
            return False
        if all(text in _SIZE_NAMES for text in first.guess.stated) and first.context.symbols:
            return bool(self.passage.declared.symbols)
        return False


def _unknown(reason: str) -> Outcome:
    return Outcome(Verdict("unknown", reason))


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{text}`" for text in dict.fromkeys(names))


def _differing_parts(claim: Node) -> Node | None:
    """`f(a) = f(b)` as `a = b`, which is enough."""
    if claim.kind != "chain" or claim.text != "=":
        return None
    left, right = claim.args
    while True:
        left, right = unbracketed(left), unbracketed(right)
        pairs = [pair for pair in zip(left.args, right.args) if spelled(pair[0]) != spelled(pair[1])]
        if (left.kind, left.text, len(left.args)) != (right.kind, right.text, len(right.args)) or len(
            pairs
        ) != 1:
            return None if (left, right) == claim.args else relation(left, "=", right)
        left, right = pairs[0]
