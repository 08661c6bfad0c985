"""A first pass over a document: each chain with its trees, the words around it and what is declared there."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from derive.documents.chains import Chain, Chains, Side
from derive.documents.notation import Notation
from derive.documents.pieces import Piece, Source
from derive.documents.prose import Fact, Facts, described
from derive.documents.sizes import evidence, key_of
from derive.errors import DeriveError, located
from derive.reader import Node, UndeclaredError, declare, define_macros, nodes, split
from derive.reader.tree import core, factors_of, unbracketed
from derive.terms import Context

_COMMENT = re.compile(r"%+[ \t]*derive:([^\n]*)")
_GOES_ON = re.compile(r"\W*(?:where|with|here|in which|for)\b", re.IGNORECASE)


@dataclass
class Section:
    end: int = 1 << 60
    words: list[str] = field(default_factory=list)
    uses: dict[tuple[str, bool], set[str]] = field(
        default_factory=lambda: defaultdict(set)
    )  # by key and boldness
    _said: dict[str, bool] = field(default_factory=dict)

    def says(self, pattern: str) -> bool:
        if pattern not in self._said:
            self._said[pattern] = re.search(pattern, " ".join(self.words), re.IGNORECASE) is not None
        return self._said[pattern]


@dataclass
class Passage:
    chain: Chain
    place: int
    section: Section
    declared: Context
    facts: Facts
    before: str = ""  # the words since the formula before
    after: str = ""
    trees: list[Node | DeriveError] = field(default_factory=list)  # one for each side
    is_comment: bool = False
    is_silenced: bool = False


class Passages:
    def __init__(self, preamble: list[Piece], given: Iterable[str]) -> None:
        self.found: list[Passage] = []
        self.unreadable: list[tuple[Piece, DeriveError]] = []
        self.silenced: set[tuple[str, int]] = set()
        self._chains = Chains({})
        self._declared, self._facts, self._section = Context(), Facts(), Section()
        self._paragraph: list[str | Chain] = []
        self._paragraph_place = self._place = self._last_display = 0
        self._words, self._last_line, self._silences_next = "", 0, False
        for piece in preamble:
            if piece.kind in ("macro", "comment"):
                (self._maths if piece.kind == "macro" else self._comment)(piece)
        for number, line in enumerate("\n".join(given).splitlines(), 1):
            with located(f"declaration {number}"):
                self.declare(line)
        self._start = self._declared  # what holds again after a `reset`

    def read(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self._place += 1
            if piece.kind not in ("prose", "inline"):
                self._end_paragraph()
            if piece.kind == "prose":
                self._prose(piece.text)
            elif piece.kind == "heading":
                self._section.end, self._section = self._place, Section()
            elif piece.kind == "comment":
                self._comment(piece)
            else:
                self._maths(piece)
        self._end_paragraph()
        notation = Notation()
        for passage in self.found:
            _read_trees(passage, notation)

    def _prose(self, text: str) -> None:
        text = re.sub(r"\]\([^()\s]*\)", "]", text)
        for count, part in enumerate(re.split(r"(?<=\S)[ \t]*\n[ \t]*\n|\\item\b", text)):
            if count:
                self._end_paragraph()
            self._paragraph_place = self._paragraph_place if self._paragraph else self._place
            self._paragraph.append(part)
        if self.found and not self.found[-1].after:
            self.found[-1].after = text[:200]
        self._words = (self._words + text)[-400:]
        self._section.words.append(text)

    def _end_paragraph(self) -> None:
        if self._paragraph:
            explains = isinstance(first := self._paragraph[0], str) and _GOES_ON.match(first)
            place = (
                self._last_display
                if explains and self._paragraph_place == self._last_display + 1
                else self._paragraph_place
            )
            self._facts.read_paragraph(self._paragraph, place)
            for part in self._paragraph:
                if isinstance(part, Chain):
                    self._facts.read_formula(part, place)
        self._paragraph = []

    def _maths(self, piece: Piece, is_comment: bool = False) -> None:
        for match in _COMMENT.finditer(piece.text):
            if match[1].strip() == "ignore":
                is_alone = (
                    not piece.text[: match.start()].rpartition("\n")[2].strip()
                    and "\n" in piece.text[: match.start()]
                )
                self.silenced.add((piece.source.file, piece.line(match.start()) + is_alone))
            else:
                self._comment(Piece("comment", match[1], piece.source, piece.start + match.start(1)))
        try:
            if piece.kind == "macro":
                define_macros(piece.text, self._chains.macros)
                return
            chains = self._chains.read(piece)
        except DeriveError as error:
            self.unreadable += [(piece, error)] * (piece.kind != "macro" and "=" in piece.text)
            return
        lines = range(piece.line(), piece.line(len(piece.text)) + 1)
        if self._silences_next and ("=" in piece.text or piece.kind == "display"):
            self.silenced |= {(piece.source.file, line) for line in lines}
            self._silences_next = False
        self._last_line = lines[-1]
        for chain in chains:
            if piece.kind == "display":
                self._facts.read_formula(chain, self._place)
            if len(chain.sides) > 1 or piece.kind == "display":
                words = f"{self._words} {chain.remarks}"
                self.found.append(
                    Passage(
                        chain,
                        self._place,
                        self._section,
                        self._declared,
                        self._facts,
                        words,
                        is_comment=is_comment,
                    )
                )
        if piece.kind == "display":
            self._words, self._last_display = "", self._place
        else:
            self._paragraph += chains

    def _comment(self, piece: Piece) -> None:
        text = piece.text.strip()
        if text == "ignore":
            self._silences_next = piece.line() != self._last_line
            self.silenced.add((piece.source.file, piece.line()))
        elif text == "reset":
            self._section.end, self._section = self._place, Section()
            self._declared, self._facts = self._start, Facts()
        else:
            with located(f"{piece.source.file}:{piece.line()}"):
                self.declare(text)

    def declare(self, line: str) -> None:
        """A line that needs shapes which nobody has declared is kept beside what the prose says."""
        draft = self._declared.copy()
        draft.macros = self._chains.macros
        try:
            declare(line, draft)
            self._declared = draft
        except UndeclaredError:
            names, colon, words = line.partition(":") if ":=" not in line else (line, "", "")
            piece = Piece("inline", names, Source("", names), 0)
            if not colon:
                self._maths(piece, is_comment=True)
            for chain in self._chains.read(piece) if colon else ():
                self._facts.name(chain.sides[0].tokens, self._place, described(words))


def _read_trees(passage: Passage, notation: Notation) -> None:
    sides = passage.chain.sides
    for side, following in zip(sides, [*sides[1:], Side([], "")]):
        # In `y | X, w ~ ...` the distribution already shows what is given.
        tokens = split(side.tokens, ("|", r"\mid"))[0][0] if following.sign == r"\sim" else side.tokens
        try:
            tree = notation.read(tokens, passage.declared)
        except DeriveError as error:
            passage.trees.append(error)
            continue
        passage.trees.append(tree)
        for node, use in evidence(tree):
            if key := key_of(node):
                passage.section.uses[key, core(node).font == "bold"].add(use)
        for node in nodes(tree):
            if node.kind == "distribution" and node.text == "normal":
                for factor in _covariances(node.args[0].args[-1]):
                    passage.facts.add(factor, passage.place, Fact("", (), frozenset({"positive definite"})))


def _covariances(node: Node) -> list[str]:
    """The one matrix in a covariance such as `\\sigma^2 V` or `(\\tau P)^{-1}`."""
    found = [unbracketed(core(factor)) for factor in factors_of(unbracketed(core(unbracketed(node))))]
    matrices = [factor.text for factor in found if factor.kind != "name" or factor.text[0].isupper()]
    return matrices if len(matrices) == 1 and matrices[0][:1].isupper() else []
