"""Whether a step that fails is a mistake, giving its author the benefit of every doubt.

A counterexample alone shows little, since shapes may be guessed and conditions left unsaid. A step is refuted
only if no plausible reading rescues it, and either one small mend makes it hold or nothing is left to guess.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from derive.documents import cues
from derive.documents.definitions import subject_of
from derive.documents.prose import Fact
from derive.documents.slips import Slips
from derive.documents.steps import SIZE_NAMES, Step
from derive.documents.trees import MINUS_ONE, MOMENTS, has, is_calculus, is_zero, spelled, symbols
from derive.documents.trials import Reading, Trial
from derive.judge import Verdict
from derive.reader import Node, nodes
from derive.reader.tree import unbracketed
from derive.terms import ONE, head, shape
from derive.terms.calculus import differentiate
from derive.terms.names import GREEK
from derive.terms.printer import plain

MAX_SLIPS = 200
_PLAIN_ALGEBRA = {
    "chain",
    "name",
    "number",
    "group",
    "sum",
    "neg",
    "product",
    "fraction",
    "power",
    "transpose",
}
_PLAIN_ALGEBRA |= {"norm", "trace", "det", "sized"}
_PLAIN_CALCULUS = _PLAIN_ALGEBRA | {
    "derivative",
    "either",
    "big",
    "index",
    "exp",
    "log",
    "sigmoid",
    "sin",
    "cos",
}


class Outcome(NamedTuple):
    verdict: Verdict | None  # None for what is assumed
    remark: str = ""  # the role of what is assumed, or the mend of what is refuted


def unknown(reason: str) -> Outcome:
    return Outcome(Verdict("unknown", reason))


@dataclass
class Suspicion:
    step: Step
    sides: tuple[int, ...] = (1,)  # where a slip may be
    is_surely_a_step: bool = False  # and not a condition or a new definition
    rival: Node | None = None  # a mend that only repeats this shows two cases, not a mistake

    def __post_init__(self) -> None:
        self.first, self.passage = self.step.first, self.step.passage

    def outcome(self) -> Outcome:
        verdict = self.first.verdict
        if verdict.status != "refuted":
            return Outcome(verdict)
        if doubt := next(self._doubts(), ""):
            return unknown(doubt)
        generous = self.first
        for reading, declaration in self._excuses():
            trial = self.step.trial(reading)
            if trial.verdict.holds:
                return unknown(f"It holds only with more declared, such as `{declaration}`.")
            if declaration.endswith("definite") and trial.verdict.status == "refuted":
                generous = trial
        if mend := self._mend(generous):
            return Outcome(verdict, mend)
        if self._is_certain():
            return Outcome(verdict, self._diagnosis())
        why = verdict.reason if self.first.problem else "It does not hold for all values."
        return unknown(
            f"{why} It may rest on something unsaid: declare its symbols and conditions to settle it."
        )

    def _doubts(self) -> Iterator[str]:
        """Reasons not to trust a counterexample at all."""
        claim, chain, declared = self.step.claim, self.passage.chain, self.passage.declared.symbols
        guessed = [text for text in symbols(self.first.tree) if text not in declared]
        for text in guessed:
            if (
                text.isalpha()
                and text not in GREEK
                and re.search(rf"\\{re.escape(text)}\b", chain.piece.text)
            ):
                yield f"The macro `\\{text}` is not defined; give its file with --preamble."
        for text in self._lone_symbols():
            if text in self.first.opaque or text.startswith("["):
                yield "One side has a function, a derivative or an integral whose value is not known."
            yield f"Only one side has `{text}`; define it, as in `{text} := ...`, to settle the step."
        if cues.disowns(self.passage):
            yield "It is false, and the text seems to say so; add `derive: ignore` if it does."
        if any(side.is_unsure for side in chain.sides) or re.search(r"\\(?:only|alt)<", chain.piece.text):
            yield "It fails if its rows are one formula; join or part them with a sign."
        if guessed and claim.text in ("<", ">", r"\le", r"\ge", r"\succ", r"\succeq", r"\prec", r"\preceq"):
            yield "It does not hold for all values; declare its symbols and their ranges to settle it."
        is_primed = any(node.kind == "transpose" and node.text == "'" for node in nodes(claim))
        if (
            guessed
            and is_primed
            and (not any(text[0].isupper() for text in guessed) or "^T" in chain.piece.text)
        ):
            yield "A prime may be a transpose, a derivative or a new name; declare the symbols."
        bases = {id(node.args[0]) for node in nodes(claim) if node.kind == "index"}
        fonts = {(n.text, n.font == "bold") for n in nodes(claim) if n.kind == "name" and id(n) not in bases}
        if any((text, True) in fonts and (text, False) in fonts for text in guessed):
            yield "A letter stands both in bold and plain; declare each, or write them alike."

    def _lone_symbols(self) -> list[str]:
        """Symbols of one side that no algebra could have brought in or taken out."""
        tree, known = self.first.tree, self.passage.declared.symbols.keys() | SIZE_NAMES
        if self.first.guess is None or tree.kind != "chain" or tree.text == r"\sim":
            return []
        counts = Counter(text.lower() for text in symbols(*self.first.guess.trees))
        left, right = ([text for text in symbols(side) if text not in known] for side in tree.args)
        given = symbols(*self.first.guess.trees[1:])
        old, new = (
            [t for t in own if t.lower() not in map(str.lower, other + given)]
            for own, other in ((left, right), (right, left))
        )
        if is_calculus(tree.args[0]) or (
            old and tree.text == "=" and not has(tree, *MOMENTS, "const") and new
        ):
            return new
        loses_terms = is_calculus(tree) or has(tree, *MOMENTS, "const") or tree.text != "="
        return [text for text in (new if loses_terms else new + old) if counts[text.lower()] == 1]

    def _excuses(self) -> Iterator[tuple[Reading, str]]:
        """Readings that an author may well have meant, each with a declaration that would say so."""
        first, reading, context = self.first, self.first.reading, self.first.context
        if first.guess is None:
            return
        found = {text: context.symbols[text] for text in first.guess.stated if text in context.symbols}
        bare = [text for text, term in found.items() if not context.declared(term)]
        matrices = [text for text, term in found.items() if ONE not in shape(term)]
        squares = [text for text in matrices if len(set(shape(found[text]))) == 1 and not self._is_data(text)]
        vectors = [text for text, term in found.items() if term.is_Matrix and text not in matrices]
        properties = {
            "symmetric": [text for text in squares if text in bare],
            "positive definite": [
                t for t in squares if "positive definite" not in context.declared(found[t])
            ],
            "positive": [text for text in bare if not found[text].is_Matrix],
            "orthonormal columns": [t for t in bare if t in squares or (t[0] in "UVQ" and t in matrices)],
            "diagonal": [text for text in squares if re.match("D|Lambda|Sigma|S|W", text)],
            "full column rank": matrices * (first.tree.kind == "logic"),
            "row": vectors * bool(first.problem),
        }
        for phrase, names in properties.items():
            if names:
                declaration = f"{', '.join(names)}: {'1 x n' if phrase == 'row' else phrase}"
                yield reading.having(names, Fact(properties=frozenset({phrase}))), declaration
        inverted = set(
            symbols(*(n for n in nodes(first.tree) if n.kind == "power" and n.args[1] == MINUS_ONE))
        )
        weak = [
            text
            for text in first.guess.weak
            if text not in inverted or len(inverted.intersection(squares)) < 2
        ]
        for names in [weak, *([text] for text in weak[:3] if weak[1:])] * bool(weak):
            yield reading.having(names, Fact("scalar")), f"{', '.join(names)}: scalar"
        if found:
            yield replace(reading, trusts_document=False), f"{next(iter(matrices or found))}: n x n"
        for layout in ("numerator", "denominator") * (has(first.tree, "derivative") and not context.layout):
            yield replace(reading, layout=layout), f"layout: {layout}"
        if has(first.tree, "index") and not reading.is_einstein:
            yield replace(reading, is_einstein=True), r"\sum_i"
        if has(first.tree, "norm") and not reading.is_frobenius:
            yield replace(reading, is_frobenius=True), r"\|A\|_F"

    def _is_data(self, text: str) -> bool:
        """Whether a matrix is used like the X of `X^T X`, which nobody takes to be symmetric."""
        section = self.passage.section
        is_gram = any("gram" in section.uses.get((text, is_bold), ()) for is_bold in (False, True))
        return is_gram and (
            bool(re.match("X|Z|Phi", text)) or (text[0] in "AB" and not section.says("symmetric|orthogonal"))
        )

    def _mend(self, generous: Trial) -> str:
        """The words for a slip that explains the failure, under a reading in which the step still fails."""
        readings = [replace(generous.reading, conditions=given) for given in self.step.conditions[-1:]]
        readings += [replace(generous.reading, is_linear=True)] * has(generous.tree, "expectation")
        readings += self.step.named_sizes(generous.reading)
        trials = [
            trial
            for trial in (generous, *map(self.step.trial, readings))
            if trial.verdict.status == "refuted"
        ]
        whole = self.step.claim
        claim = whole.args[1] if whole.kind == "logic" else whole
        for side in self.sides:
            slips = Slips(
                claim.args[1 - side], generous.context, bool(generous.problem), self._has_fixed_scale()
            )
            for slip in islice(slips.of(claim.args[side]), MAX_SLIPS):
                mended = claim._replace(
                    args=(claim.args[0], slip.mended) if side else (slip.mended, claim.args[1])
                )
                if self.rival and (_are_alike(self.rival, slip.mended, mended) or _are_alike(*mended.args)):
                    continue
                if (
                    whole is not claim
                    and slip.words.startswith("invert")
                    and not any(map(subject_of, claim.args))
                ):
                    continue  # a new inverse is a new condition, unless it solves the equation
                tried = mended if whole is claim else whole._replace(args=(whole.args[0], mended))
                trial = next((trial for trial in trials if trial.is_mended_by(tried)), None)
                # A conclusion that needs no premise has been emptied, not mended.
                if trial and (whole is claim or not trial.is_mended_by(mended, is_alone=True)):
                    return slip.words.format(self._written(slip.place))
        return ""

    def _written(self, part: Node) -> str:
        terms = Trial(part, self.passage, self.step.memory, Reading(unfolds=False)).claims
        return plain(terms[0]) if terms else spelled(part)

    def _diagnosis(self) -> str:
        """A wider search than for slips, whose finds are too loose to count as evidence."""
        from derive.grading import diagnose  # seldom needed, and slow to import

        claim = next(iter(self.first.claims), None)
        if claim is None or head(claim) != "eq":
            return ""
        mend = diagnose(
            self.first.tree.args[1], differentiate(claim.args[0], self.first.context), self.first.context
        )
        return f"{mend.hint} It holds as `{plain(mend.mended)}`." if mend else ""

    def _has_fixed_scale(self) -> bool:
        """A gradient that is set to zero, or a loss that is stated again, may have shed a factor."""
        last = self.passage.trees[-1]
        return not (isinstance(last, Node) and is_zero(last)) and (
            self.is_surely_a_step or not self.first.used
        )

    def _is_certain(self) -> bool:
        """Whether the step leaves nothing to guess, so that it is wrong even with no small mend."""
        first, tree = self.first, self.first.tree
        if first.guess is None or first.opaque or self.step.conditions or not self._has_fixed_scale():
            return False
        if tree.kind == "logic" and self.rival:
            return False
        if self.passage.declared.symbols and not first.guess.stated.keys() - {"pi", "e"}:
            is_loose = tree.text == r"\propto" or has(tree, "const", "differential")
            return (self.is_surely_a_step or len(self.sides) > 1) and (
                bool(first.context.unknowns) or not is_loose
            )
        if not self.is_surely_a_step or first.problem or cues.has_unstated_reasons(self.passage):
            return False
        if any(given.passage.section is not self.passage.section for given in first.used):
            return False
        if any(
            re.search(r"[_^*]|\d\.", node.text) for node in nodes(tree) if node.kind in ("name", "number")
        ):
            return False  # an estimate, a mean or a rounded number
        left, right = (set(symbols(side)) for side in tree.args)
        kinds = {node.text if node.kind == "apply" else node.kind for node in nodes(tree)}
        if unbracketed(tree.args[0]).kind == "derivative":
            return tree.text == "=" and right <= left and kinds <= _PLAIN_CALCULUS
        return tree.text == "=" and right == left and kinds <= _PLAIN_ALGEBRA


def _are_alike(first: Node, *others: Node) -> bool:
    first_text, *texts = (re.sub(r"[-+() ]", "", spelled(tree)) for tree in (first, *others))
    return first_text in texts
