"""Judge one claim of a document under one reading of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from derive.documents.definitions import Definition, Definitions, Unfolding
from derive.documents.guesses import Guess
from derive.documents.opaque import Opaque, with_plain_members
from derive.documents.passages import Passage
from derive.documents.prose import Fact
from derive.documents.trees import MOMENTS, TWO, has, mapped, name, relation, symbols
from derive.errors import DeriveError, ShapeError
from derive.judge import Probe, Verdict, judge, probes
from derive.reader import AmbiguousError, Node, interpret, nodes
from derive.terms import Context, Model, Moments, Term, args, head
from derive.terms.calculus import differentiate


@dataclass(frozen=True)
class Statement:
    """A condition or a model that the document has stated."""

    tree: Node
    line: int


@dataclass
class Knowledge:
    definitions: Definitions = field(default_factory=Definitions)
    hypotheses: list[Statement] = field(default_factory=list)
    models: dict[str, Statement] = field(default_factory=dict)  # by the random name
    shapes: dict[str, Fact] = field(default_factory=dict)  # sizes that made an earlier step hold


@dataclass(frozen=True)
class Reading:
    unfolds: bool = True
    kept: frozenset[str] = frozenset()  # defined names to leave as they are
    unknowns: tuple[str, ...] = ()
    hypotheses: tuple[Statement, ...] = ()
    facts: tuple[tuple[str, Fact], ...] = ()
    trusts_document: bool = True  # about shapes
    is_linear: bool = False  # an expectation is just some linear map
    sums_repeated_indices: bool = False
    is_frobenius: bool = False  # the 2-norm of a matrix

    def having(self, names: list[str], fact: Fact) -> "Reading":
        return replace(self, facts=(*self.facts, *((text, fact) for text in names)))


class Trial:
    """A claim as terms. `problem` says why it has none."""

    def __init__(self, claim: Node, passage: Passage, knowledge: Knowledge, reading: Reading) -> None:
        self.written, self.passage, self.knowledge, self.reading = claim, passage, knowledge, reading
        self.tree, self.context = claim, passage.declared
        self.claims: list[Term] = []  # one for each way to read it
        self.problem: DeriveError | None = None
        self._others: tuple[Node, ...] = ()
        self.guess: Guess | None = None
        self._unfolding = Unfolding(
            knowledge.definitions if reading.unfolds else Definitions(shown=knowledge.definitions.shown),
            passage.section,
        )
        self._opaque = Opaque(passage.declared, claim)
        try:
            self._prepare()
            self.claims = self.read(self.tree)
        except DeriveError as error:
            self.problem = error

    @property
    def used(self) -> list[Definition]:
        return self._unfolding.used

    @property
    def opaque(self) -> dict[str, Node]:
        return self._opaque.parts

    def _unfolded(self, tree: Node) -> Node:
        tree = self._unfolding.of(tree, self.reading.kept)
        return _with_frobenius(tree) if self.reading.is_frobenius else tree

    def _closed(self, claim: Node) -> list[Node]:
        """The claim and what is given with it, as trees that the reader can interpret."""
        whole = Node(
            "all", (_with_summation(claim) if self.reading.sums_repeated_indices else claim, *self._others)
        )
        return list(self._opaque.of(with_plain_members(whole, self.passage.declared)).args)

    def _prepare(self) -> None:
        claim = _of_parameters(self._unfolded(self.written))
        random = self._random(claim) if has(claim, *MOMENTS) or claim.text == r"\sim" else {}
        self._opaque.whole = claim
        if self.reading.is_linear:
            self._opaque.random, random = frozenset(random), {}
        given = [self._unfolded(statement.tree) for statement in self.reading.hypotheses]
        laws = [(text, law) for text, laws in random.items() for law in laws]
        self._others = (*given, *(law for _, law in laws))
        self.tree, *others = trees = self._closed(claim)
        overrides = dict(self.knowledge.shapes) if self.reading.trusts_document else {}
        for text, fact in self.reading.facts:
            old = overrides.get(text, Fact())
            overrides[text] = Fact(
                fact.kind or old.kind,
                fact.sizes or old.sizes * (not fact.kind),
                fact.properties | old.properties,
            )
        self.guess = Guess(self.passage, trees, self.opaque, overrides, self.reading.trusts_document)
        context = self.context = self.guess.context
        context.hypotheses += [interpret(tree, context, None, True) for tree in others[: len(given)]]
        for text in random:
            for term in [
                term
                for key, term in context.symbols.items()
                if text in (key, key.partition("_")[0] * (key[-2:] in ("_i", "_j")))
            ]:
                context.random.setdefault(term, Moments())
            if text in context.families:
                context.random.setdefault(context.families[text], Moments())
        for law in others[len(given) :]:
            _declare_law(interpret(law, context, None, True), context)
        if unknowns := [context.symbols[text] for text in self.reading.unknowns if text in context.symbols]:
            context.unknowns = context.unknowns or unknowns

    def _random(self, claim: Node) -> dict[str, list[Node]]:
        """The random names, each with what is known of its law. A name outside all moments is fixed."""
        passage, models = self.passage, self.knowledge.models
        if passage.declared.models or passage.declared.random:
            return {}
        inside = symbols(claim.args[0]) if claim.text == r"\sim" else symbols(*_moments(claim))
        outside = set(symbols(_without_moments(claim))) if claim.text != r"\sim" else set(inside)
        stated = [
            text
            for text in inside
            if text in models
            or "random" in passage.facts.about(text, True, passage.place, passage.place).properties
        ]
        found: dict[str, list[Node]] = {}
        for text in dict.fromkeys(
            stated or [text for text in inside if text not in outside and text not in "ijkn"]
        ):
            moments = (Node("apply", (Node("group", (name(text),), "("),), kind) for kind in MOMENTS)
            laws = [relation(m, "=", d.body) for m in moments if (d := self.knowledge.definitions.of(m))]
            laws = [models[text].tree] if text in models else laws
            found[text] = [law._replace(args=(law.args[0], self._unfolded(law.args[1]))) for law in laws]
        return found

    def read(self, tree: Node) -> list[Term]:
        try:
            claims = [interpret(tree, self.context, None, True)]
        except AmbiguousError as error:
            claims = error.readings
        if tree.kind == "logic" and has(
            tree, "derivative"
        ):  # instances of a plain equation are quicker to find
            return [differentiate(claim, self.context) for claim in claims]
        return claims

    @cached_property
    def _probes(self) -> list[Probe]:
        try:
            premises = (
                [interpret(self.tree.args[0], self.context, None, True)] if self.tree.kind == "logic" else []
            )
            premises = [differentiate(premise, self.context) for premise in premises]
            return probes([*self.claims[:1], *self.context.symbols.values()], self.context, 1, premises)
        except DeriveError:
            return []

    def is_mended_by(self, claim: Node) -> bool:
        """Whether another claim on the same symbols holds. One instance weeds out most."""
        try:
            self._unfolding.work = 0
            tree = self._closed(_of_parameters(self._unfolded(claim)))[0]
            return any(self._may_hold(term) and judge(term, self.context).holds for term in self.read(tree))
        except DeriveError:
            return False

    def _may_hold(self, claim: Term) -> bool:
        name, parts = head(claim), args(claim)
        if name in ("all", "implies", "iff"):
            return all(map(self._may_hold, parts[name != "all" :]))
        is_plain = name == "eq" and not any(head(side).startswith("arg") for side in parts)
        return not is_plain or all(at.equal(*parts) for at in self._probes)

    @cached_property
    def verdict(self) -> Verdict:
        """The kindest verdict on any way to read the claim."""
        if self.problem:
            cause = self.problem.cause
            return Verdict(
                "refuted" if isinstance(self.problem, ShapeError) else "unknown",
                f"{cause[0].upper()}{cause[1:]}.",
            )
        verdicts = []
        for claim in self.claims:
            try:
                verdicts.append(judge(claim, self.context))
            except DeriveError as error:
                verdicts.append(Verdict("unknown", f"With these shapes and conditions, {error.cause}."))
            if verdicts[-1].holds:
                break
        return min(verdicts, key=lambda verdict: (not verdict.holds, verdict.status == "refuted"))


def _of_parameters(claim: Node) -> Node:
    """Two distributions of one family are equal if their parameters are."""
    left, right = claim.args
    if (
        left.kind == right.kind == "distribution"
        and left.text == right.text
        and left.args[0].text[1:2] not in ("|", ";")
    ):
        return Node("all", tuple(relation(a, "=", b) for a, b in zip(left.args[0].args, right.args[0].args)))
    return claim


def _declare_law(law: Term, context: Context) -> None:
    left, right = law.args
    subject = left if head(law) == "distributed" else left.args[0]
    index = subject.args[1] if head(subject) in ("entry", "row") else None
    if head(law) == "distributed":
        context.random.pop(subject if index is None else subject.args[0], None)
        context.models.append(Model(subject, right, index))
    elif subject in context.random:
        context.random[subject] = replace(
            context.random[subject], **{"mean" if head(left) == "expectation" else "covariance": right}
        )


def _moments(tree: Node) -> Iterator[Node]:
    return (node.args[0] for node in nodes(tree) if node.kind == "apply" and node.text in MOMENTS)


def _without_moments(node: Node) -> Node:
    return TWO if node.kind == "apply" and node.text in MOMENTS else mapped(node, _without_moments)


def _with_summation(node: Node, bound: frozenset[str] = frozenset()) -> Node:
    """Einstein's convention: an index that two factors share is summed over."""
    shared: list[str] = []
    if node.kind == "product":
        places = (
            {p.text for n in nodes(factor) if n.kind == "index" for p in n.args[1:] if p.kind == "name"}
            for factor in node.args
        )
        counts = Counter(index for indices in places for index in sorted(indices - bound))
        shared = [index for index in counts if counts[index] > 1]
    inner = bound.union(shared, [node.args[1].text] if node.kind == "big" else [])
    node = mapped(node, lambda part: _with_summation(part, inner))
    for index in shared:
        node = Node("big", (node, name(index), Node("number", (), "1")), "sum")
    return node


def _with_frobenius(node: Node) -> Node:
    node = node._replace(args=node.args[:1]) if node.kind == "norm" and node.args[1:] == (TWO,) else node
    return mapped(node, _with_frobenius)
