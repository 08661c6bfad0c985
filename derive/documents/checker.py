"""Go through a document, telling what it assumes from what it claims."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from derive.documents.definitions import Unfolding, is_calculus, key, subject_of
from derive.documents.findings import Finding
from derive.documents.opaque import Opaque
from derive.documents.passages import Passage, Passages
from derive.documents.trees import MOMENTS, group, has, is_zero, name, relation, renamed, spelled, symbols
from derive.documents.trials import Knowledge, Statement
from derive.documents.weighing import Outcome, Step
from derive.errors import DeriveError
from derive.judge import Verdict
from derive.reader import Node, nodes
from derive.reader.tree import unbracketed

_NOT_RELATIONS = (r"\in", r"\to", r"\gets", r"\ne")
_EQUALS = ("=", ":=", "=:", r"\seteq", r"\consteq", r"\propto")
_SETS_UP = re.compile(
    r"\b(?:assum\w+|suppos\w+|if|whenever|let|such that|s\.t|subject to|satisf\w+|solv\w+|set|setting|requir\w+"
    r"|conditions?|choos\w+|defin\w+|called|denot\w+|want|need|consider|instead|example|e\.g|case|when|where|with)\b",
    re.IGNORECASE,
)
_DERIVES = re.compile(
    r"\b(?:becomes?|gives|yield\w*|obtain\w*|get|have|thus|therefore|hence|so|then|expand\w*|re-?writ\w+|simplif\w+"
    r"|substitut\w+|written|follows|impl\w+|into|reduces?|leads?)\b|\A\W*\Z",
    re.IGNORECASE,
)
_DISOWNS = re.compile(
    r"\b(?:wrong|incorrect|false|mistake|naive|tempt\w+|not (?:\w+ )?(?:true|hold|work|valid|correct|the case)|n't (?:hold|work))",
    re.IGNORECASE,
)


def findings_in(passages: Passages) -> Iterator[Finding]:
    found = list(_findings(passages.found))
    for piece, problem in passages.unreadable:
        verdict = Verdict("unknown", f"This cannot be read: {problem.cause}.")
        found.append(
            Finding(
                piece.source.file, piece.line(piece.text.index("=")), " ".join(piece.text.split()), verdict
            )
        )
    for finding in found:
        is_silenced = (finding.file, finding.line) in passages.silenced
        yield (
            Finding(finding.file, finding.line, finding.claim, None, "A comment silences it.")
            if is_silenced
            else finding
        )


def _findings(passages: list[Passage]) -> Iterator[Finding]:
    memory = None
    for at, passage in enumerate(passages):
        if memory is None or passage.facts is not passages[at - 1].facts:
            memory = _Memory()
        ahead = [later for later in passages[at + 1 : at + 7] if later.section is passage.section]
        for finding in _Chain(passage, memory, ahead).findings():
            if not passage.is_comment:
                yield finding


@dataclass
class _Memory:
    knowledge: Knowledge = field(default_factory=Knowledge)
    equations: list[tuple[Statement, Passage]] = field(
        default_factory=list
    )  # those that a next may follow from
    definitions: set[Node] = field(default_factory=set)
    seen: set[str] = field(default_factory=set)


def _sentence(words: str) -> str:
    return re.split(r"[.?!]\s+(?=[A-Z\\*])", words)[-1]


@dataclass
class _Chain:
    passage: Passage
    memory: _Memory
    ahead: list[Passage]

    def __post_init__(self) -> None:
        self.sides, self.knowledge = self.passage.chain.sides, self.memory.knowledge
        self.definitions = self.knowledge.definitions
        self.trees = [tree if isinstance(tree, Node) else None for tree in self.passage.trees]
        self.is_inline = self.passage.chain.piece.kind == "inline"
        self.results: dict[int, Outcome | str] = {}  # a string says what is assumed
        self.subjects: list[Node] = []
        self.sound: list[int] = [0]  # the sides that are not in doubt

    def findings(self) -> Iterator[Finding]:
        for at, side in enumerate(self.sides[1:], 1):
            if side.sign in _NOT_RELATIONS or self._is_setting(at):
                continue
            result = self.results[at] = self._link(at)
            claim, file = (
                f"{self.sides[at - 1].text} {side.sign} {side.text}",
                self.passage.chain.piece.source.file,
            )
            if isinstance(result, str):
                yield Finding(file, side.line, claim, None, result)
            else:
                yield Finding(file, side.line, claim, result.verdict, mend=result.mend)
        self._remember()

    def _is_setting(self, at: int) -> bool:
        """`i = 1` or `\\lambda > 0` in a sentence is a part of that sentence, not a relation to judge."""
        pair = self.sides[at - 1 : at + 1]
        is_short = all(len(side.tokens) <= 1 for side in pair) or (
            pair[1].sign not in (*_EQUALS, r"\sim") and min(len(s.tokens) for s in pair) <= 1
        )
        is_short = is_short or (
            len(pair[0].tokens) <= 3 and not any(token.text[0].isalpha() for token in pair[1].tokens)
        )
        is_aside = self.is_inline or not self.passage.chain.starts_row
        return not all(side.tokens for side in pair) or (
            is_aside and (is_short or "," in (t.text for t in pair[1].tokens[:2]))
        )

    def _step(self, claim: Node, **options: object) -> Step:
        return Step(claim, self.passage, self.knowledge, **options)  # type: ignore[arg-type]

    def _is_defined(self, subject: Node) -> bool:
        """Whether the document or a declaration has given this a value."""
        declared = self.passage.declared
        if any(
            declared.symbols.get(text) in declared.definitions or text in declared.indexed
            for text in symbols(subject)[:1]
        ):
            return True
        inner = [node for node in nodes(subject) if node.kind == "call"] if subject.kind != "call" else []
        if subject.kind in ("apply", "differential") and not inner:
            inner = [node for node in nodes(subject) if node.kind == "name"]
            if (
                declared.models
                or declared.random
                or any(node.text in self.knowledge.models for node in inner)
            ):
                return True
        if declared.models and has(subject, "call") and has(self._closed(subject), "call"):
            return True
        return any(self.definitions.of(node) for node in (subject, *inner))

    def _new_subject(self, at: int) -> Node | None:
        """The side, if it is a name that the chain may be giving a value."""
        tree = self.trees[at]
        if tree is None:
            return None
        subject = subject_of(tree)
        is_bare = tree.kind == "derivative" and unbracketed(tree.args[0]).kind in ("name", "call")
        if is_bare and not has(self._closed(tree), "derivative") and not self.definitions.of(tree):
            return tree
        if subject is None or self._is_defined(subject):
            return None
        others = [
            self._unfolded(other, True) for other in self.trees if other is not None and other is not tree
        ]
        is_repeated = any(
            key(node) == key(subject)
            for other in others
            for node in nodes(other)
            if node.kind == subject.kind
        )
        return None if is_repeated and subject.kind != "index" else subject

    def _unfolded(self, tree: Node, is_whole: bool = False) -> Node:
        kept = frozenset() if is_whole else self.definitions.incidental(tree, self.passage)
        try:
            return Unfolding(self.definitions, self.passage.section).of(tree, kept)
        except DeriveError:
            return tree

    def _closed(self, tree: Node) -> Node:
        return Opaque(self.passage.declared, tree).of(self._unfolded(tree))

    def _link(self, at: int) -> Outcome | str:
        left, right, sign = self.trees[at - 1], self.trees[at], self.sides[at].sign
        if sign == r"\approx":
            return Outcome(Verdict("unknown", "An approximation has no one meaning to check."))
        if sign == r"\sim":
            return self._distribution(at)
        if sign in _EQUALS and (result := self._definition(at)):
            return result
        if left is None or right is None:
            problem = self.passage.trees[at - 1 if left is None else at]
            if right is not None and (verdict := self._from_earlier_side(at)):
                return verdict
            return Outcome(Verdict("unknown", f"This cannot be read: {problem}."))
        if sign == r"\seteq" or (at > 1 and is_zero(right) and self._is_stationary(at)):
            return self._condition(at)
        step = self._step(
            relation(left, "=" if sign in (":=", "=:") else sign, right), unknowns=self._variables()
        )
        if verdict := step.support():
            self.sound.append(at)
            return Outcome(verdict)
        return self._first_link(step) if at == 1 else self._later_link(step, at)

    def _is_stationary(self, at: int) -> bool:
        return self.trees[0] is None or has(self.trees[0], "derivative", "differential")

    def _variables(self) -> tuple[str, ...]:
        """What a constant in this chain is free of: the arguments of the function at its head."""
        call = next(
            (node for node in nodes(self.trees[0] or name("")) if node.kind == "call" and node.args[1:]), None
        )
        if call is None:
            return ()
        arguments = call.args[1]
        is_likelihood = "|" in arguments.text and any(has(tree, "const") for tree in self.trees if tree)
        count = (arguments.text.replace(";", "|") + "|").index("|")
        return () if is_likelihood else tuple(symbols(*arguments.args[:count]))

    def _definition(self, at: int) -> Outcome | str | None:
        """The result for a link that gives a name its value, or else None."""
        left, right, sign = self.trees[at - 1], self.trees[at], self.sides[at].sign
        subject = subject_of(left) if sign == ":=" and left else self._new_subject(at - 1)
        if subject is not None and (subject.kind != "name" or len(self.subjects) == at - 1 or sign == ":="):
            followed = (
                self._follows(relation(subject, "=", right)) if at == 1 and right and sign == "=" else None
            )
            if subject not in self.subjects or len(self.subjects) == at:
                self.subjects += [subject] * (subject not in self.subjects)
                self.sound = [at]
                return followed or f"It defines `{spelled(subject)}`."
        subject = subject_of(right) if sign == "=:" and right else self._new_subject(at)
        is_fresh = subject is not None and (subject.kind != "name" or subject.text not in self.memory.seen)
        if subject is not None and (
            sign == "=:" or (at > 1 and is_fresh) or (is_fresh and subject.kind == "call")
        ):
            self.subjects.append(subject)
            return f"It defines `{spelled(subject)}`."
        return None

    def _distribution(self, at: int) -> Outcome | str:
        left, right = self.trees[at - 1], self.trees[at]
        if left is None or right is None or right.kind != "distribution":
            return "It states a model."
        if left.kind == "distribution":
            step = self._step(relation(left, "=", right))
        elif left.kind in ("name", "index") and not self._is_defined(left):
            self.knowledge.models[symbols(left)[0] if symbols(left) else ""] = Statement(
                relation(left, r"\sim", right), self.sides[at].line
            )
            return "It states a model."
        else:
            step = self._step(relation(left, r"\sim", right))
            if (
                not set(symbols(self._unfolded(left, True))) & self.knowledge.models.keys()
                and not self.passage.declared.models
            ):
                return "It states a model."
        verdict = step.support()
        return Outcome(verdict) if verdict else self._doubt(step, (1,), needs_mend=True)

    def _doubt(self, step: Step, sides: tuple[int, ...], needs_mend: bool) -> Outcome:
        if verdict := self._with_later_definitions(step):
            return Outcome(verdict)
        outcome = step.doubt(sides, needs_mend)
        if outcome.verdict.status != "refuted":
            return outcome
        if _DISOWNS.search(
            _sentence(self.passage.before) + " ".join(re.split(r"(?<=\w)\.\s", self.passage.after)[:1])
        ):
            return Outcome(
                Verdict(
                    "unknown", "It is false, and the text seems to say so; add `derive: ignore` if it does."
                )
            )
        if any(side.is_unsure for side in self.sides):
            return Outcome(
                Verdict("unknown", "It fails if its rows are one formula; join or part them with a sign.")
            )
        return outcome

    def _with_later_definitions(self, step: Step) -> Verdict | None:
        """A formula often comes before the `where` that defines its names."""
        definitions = replace(self.definitions, known=dict(self.definitions.known))
        present = set(symbols(step.first.tree))
        for later in self.ahead:
            subject, *others = later.trees
            if (
                others
                and isinstance(subject, Node)
                and isinstance(others[-1], Node)
                and later.chain.sides[1].sign in ("=", ":=")
            ):
                if subject.kind == "name" and not definitions.of(subject) and subject.text in present:
                    definitions.define(subject, others[-1], later, later.chain.sides[1].line)
                    present |= set(symbols(others[-1]))
        if len(definitions.known) == len(self.definitions.known):
            return None
        return Step(
            step.claim,
            self.passage,
            replace(self.knowledge, definitions=definitions),
            step.unknowns,
            step.kept,
        ).support()

    def _from_earlier_side(self, at: int) -> Outcome | None:
        """After a side that is wrong or unclear, the next may go on from the one before that."""
        earlier, right = self.trees[self.sound[-1]], self.trees[at]
        if self.sound[-1] == at - 1 or earlier is None or right is None:
            return None
        signs = {side.sign for side in self.sides[self.sound[-1] + 1 : at + 1]}
        sign = "=" if signs == {"="} else r"\propto" if signs == {"=", r"\propto"} else self.sides[at].sign
        verdict = self._step(relation(earlier, sign, right), unknowns=self._variables()).support()
        if verdict is None:
            return None
        self.sound.append(at)
        return Outcome(
            replace(
                verdict, reason=f"It agrees with `{self.sides[self.sound[-2]].text}` before. {verdict.reason}"
            )
        )

    def _later_link(self, step: Step, at: int) -> Outcome | str:
        before = self.results.get(at - 1)
        if outcome := self._from_earlier_side(at):
            return outcome
        if isinstance(before, Outcome) and before.verdict.status == "refuted":
            return Outcome(Verdict("unknown", "It goes on from a side that is wrong."))
        right = step.claim.args[1]
        if is_zero(right) or step.claim.text not in _EQUALS and not symbols(right):
            return (
                self._condition(at) if _SETS_UP.search(self.passage.before) else self._doubt(step, (0,), True)
            )
        is_checked = isinstance(before, Outcome) and before.verdict.holds
        return self._doubt(step, (1,) if is_checked else (1, 0), needs_mend=False)

    def _first_link(self, step: Step) -> Outcome | str:
        left, right = step.claim.args
        subject, words = subject_of(left), _sentence(self.passage.before)
        if step.claim.text == "=" and (followed := self._follows(step.claim)):
            return followed
        if subject is not None and (old := self.definitions.of(subject)):
            self.subjects.append(subject)
            is_step = old.passage.section is self.passage.section and not self.is_inline
            if (
                is_step
                and _DERIVES.search(words)
                and not re.search(r"(?i)\b(let|defin|consider|instead|example|case|if)", words)
            ):
                return self._doubt(step, (1,), needs_mend=True)
            self.sound = [1]
            if is_step and not _SETS_UP.search(words):
                return Outcome(
                    Verdict(
                        "unknown",
                        f"It does not follow from line {old.line}, so it may be a new definition; write `:=` if so.",
                    )
                )
            return f"It defines `{spelled(subject)}` anew."
        names = [set(symbols(self._unfolded(side))) for side in (left, right)]
        is_worked_out = (
            is_calculus(left) or has(left, *MOMENTS) or subject is not None and subject.kind != "name"
        ) and not is_zero(right)
        is_identity = (
            names[0] == names[1] or bool(step.first.used and names[1] and subject is None)
        ) and not _SETS_UP.search(words)
        if (
            is_worked_out
            or len(self.sides) > 2
            and names[1] <= names[0]
            and subject is None
            or is_identity
            and subject is None
        ):
            return self._doubt(step, (1, 0) if not is_worked_out else (1,), needs_mend=not is_worked_out)
        return self._condition(1)

    def _condition(self, at: int) -> str:
        left, right, line = self.trees[at - 1], self.trees[at], self.sides[at].line
        if left is not None and right is not None:
            sign = self.sides[at].sign
            statement = Statement(relation(left, "=" if sign in _EQUALS[:4] else sign, right), line)
            self.knowledge.hypotheses += [statement] * (not is_calculus(statement.tree))
        return "It is a condition."

    def _follows(self, equation: Node) -> Outcome | None:
        """The outcome for an equation as a consequence of one before, or None if it does not look like one."""
        chain, doubtful = self.passage.chain, None
        for count, (earlier, source) in enumerate(self.memory.equations[:-3:-1]):
            premise, subject = earlier.tree, subject_of(equation.args[0])
            known = {*symbols(premise), *symbols(self._unfolded(premise))}
            conclusion = _without_estimates(equation, known)
            names = set(symbols(conclusion))
            is_definition = premise in self.memory.definitions and not chain.connective
            if (
                source.section is not self.passage.section
                or is_definition
                or (subject and not set(symbols(conclusion.args[0])) <= known)
            ):
                continue
            if not all(text in known or self.definitions.of(name(text)) for text in names):
                continue
            unknowns = _unknowns(conclusion, known)
            sign = r"\iff" if chain.connective == r"\iff" and not count else r"\implies"
            step = self._step(
                Node("logic", (premise, conclusion), sign),
                unknowns=unknowns,
                kept=frozenset(unknowns) | {text + "/bold" for text in unknowns},
            )
            if verdict := step.support():
                return Outcome(
                    replace(verdict, reason=f"It follows from line {earlier.line}. {verdict.reason}")
                )
            is_next = (
                source.chain.piece is chain.piece
                or _DERIVES.search(_sentence(self.passage.before))
                and self.passage.place - source.place < 9
            )
            is_next = is_next and len(names) > 1
            if not count and not self.is_inline and (chain.connective or is_next):
                doubtful = step
        return self._doubt(doubtful, (1, 0), needs_mend=True) if doubtful else None

    def _remember(self) -> None:
        readable = [tree for tree in self.trees if tree is not None]
        self.memory.seen |= set(symbols(*readable))
        values = [at for at in range(len(self.trees)) if self._is_value(at)]
        first = self.trees[0] and subject_of(self.trees[0])
        if first and values and first not in self.subjects and self.definitions.of(first):
            self.subjects.append(first)
        for subject in self.subjects if values else ():
            body, line = self.trees[values[-1]], self.sides[max(values[-1], 1)].line
            if any(side.sign == r"\propto" for side in self.sides[: values[-1] + 1]):
                body = Node("product", (name(f"the constant of line {line}"), group(body)))
            if symbols(body) or not self.is_inline:
                self.definitions.define(subject, body, self.passage, line)
        if values and not self.is_inline and (len(self.sides) == 1 or first):
            self.definitions.shown[:] = [*self.definitions.shown[-2:], self.trees[values[-1]]]
        last = len(self.sides) - 1
        result = self.results.get(last)
        is_equation = (
            result == "It is a condition."
            or last == 1
            and (
                isinstance(result, str)
                or result
                and (
                    self.subjects
                    or "follows" in result.verdict.reason
                    or not result.verdict.holds
                    or first is None
                )
            )
        )
        if is_equation and self.sides[last].sign in _EQUALS[:4] and self.trees[last] and self.trees[last - 1]:
            statement = Statement(
                relation(self.trees[last - 1], "=", self.trees[last]), self.sides[last].line
            )
            if result != "It is a condition." and isinstance(result, str):
                self.memory.definitions.add(statement.tree)
            if result == "It is a condition." or not self.is_inline:
                self.memory.equations[:] = [*self.memory.equations[-1:], (statement, self.passage)]

    def _is_value(self, at: int) -> bool:
        """Whether a side can stand for the names that the chain defines."""
        tree, result = self.trees[at], self.results.get(at)
        is_wrong = isinstance(result, Outcome) and result.verdict.status == "refuted"
        is_equal = all(side.sign in _EQUALS for side in self.sides[1 : at + 1])
        is_named = tree is not None and (
            unbracketed(tree) in self.subjects or (at == 0 and subject_of(tree) and len(self.sides) > 1)
        )
        return (
            tree is not None
            and is_equal
            and not (is_wrong or is_named or has(tree, "const") or result == "It is a condition.")
        )


def _without_estimates(equation: Node, known: set[str]) -> Node:
    """An equation in w is solved by `\\hat w` or `w^*`."""
    names = symbols(equation)
    plain = {
        text: re.sub(r"_hat.*|\^\*|_(?:MLE|MAP|ML|LS|OLS|\*)$", "", text)
        for text in names
        if text not in known
    }
    return renamed(
        equation, {text: name(new) for text, new in plain.items() if new in known and new not in names}
    )


def _unknowns(equation: Node, known: set[str]) -> tuple[str, ...]:
    names = [text for text in symbols(equation) if text in known]
    alone = [symbols(side)[0] for side in equation.args if len(symbols(side)) == 1]
    return tuple(alone[:1] or dict.fromkeys(text for text in names if "_hat" in text or "^*" in text))
