"""Tokens to a syntax tree, by precedence: claims, relations, sums, products, factors."""

import re
from collections.abc import Callable

from derive.errors import ReadError
from derive.reader import limits, reach
from derive.reader import vocabulary as words
from derive.reader.cursor import Cursor
from derive.reader.macros import Token
from derive.reader.names import capitalised, gather_names, is_declared, is_function, lookup, spell
from derive.reader.tokens import SIGNS, joined, split, top_level
from derive.reader.tree import Node, bracketed, unbracketed
from derive.terms import Context

_BARS = {"|": "|", r"\lvert": "|", r"\rvert": "|", r"\|": "‖", r"\lVert": "‖", r"\rVert": "‖"}
_SEPARATORS = {",": ",", ";": ";", r"\mid": "|", "|": "|", r"\|": "|"}
_ENDS = frozenset({
    "", "+", "-", ",", ";", ":", "&", r"\row", r"\mid", r"\over", "subject", "and", "for", r"\forall",
    *SIGNS, *words.PRODUCTS, *words.CLOSERS.values(),
})  # fmt: skip
_TRANSPOSES = ("T", r"\top", "'")
_INDEX_LETTERS = frozenset("ijk")
_TWO = Node("number", (), "2")


def parse(tokens: list[Token], context: Context) -> Node:
    """The tree of a whole formula. The context says only which names are declared, and which are functions."""
    parser = Parser(context)
    return parser.within(gather_names(tokens, context), parser.formula)


class Parser(Cursor):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.indices = [index.name for index in context.indices]  # and those of the open sums

    def formula(self) -> Node:
        return self.series("logic", self.claims, words.CONNECTIVES)

    def claims(self) -> Node:
        found = [self.chain()]
        while self.next in (",", ";", "and", "for", r"\forall"):
            while self.accept(",", ";", "and"):
                pass
            if self.next in ("for", r"\forall"):
                self.quantifier()
            elif self.next not in words.CONNECTIVES:
                found.append(self.chain())
        return Node("all", tuple(found)) if len(found) > 1 else found[0]

    def quantifier(self) -> None:
        """Pass over a closing `for all x` that sets no condition: every claim is about all values."""
        rest = " ".join(token.text for token in self.tokens[self.place + 1 :])
        if not re.fullmatch(r"(a ?l ?l )?\w+( , \w+)*( \\in R( \^ .*)?| = 1( ,)? \\dots( ,)? \w+)?", rest):
            raise ReadError("a condition after a formula is not supported; state it as a declaration")
        self.move(len(self.tokens))

    def chain(self) -> Node:
        if any(self.tokens[place].text == r"\sim" for place in top_level(self.tokens, self.place)):
            self.drop_condition()
        return self.series("chain", self.sum, words.RELATIONS)

    def drop_condition(self) -> None:
        """In `y | X, w ~ ...` the distribution already shows what is given."""
        start = None
        for place in top_level(self.tokens, self.place):
            text = self.tokens[place].text
            if text in SIGNS:
                if start is not None and text == r"\sim":
                    del self.tokens[start:place]
                return
            if start is None and text in ("|", r"\mid") and place > self.place:
                start = place

    def series(self, kind: str, operand: Callable[[], Node], signs: frozenset[str]) -> Node:
        operands, found = [operand()], []
        while self.next in signs:
            found.append(self.take().text)
            operands.append(operand())
        return Node(kind, tuple(operands), " ".join(found)) if found else operands[0]

    def sum(self, goes_on: Callable[[], bool] = lambda: True) -> Node:
        terms = [self.signed()]
        while self.next in ("+", "-") and goes_on():
            terms.append(self.signed())
        total = Node("sum", tuple(terms)) if len(terms) > 1 else terms[0]
        return Node("fraction", (total, self.nested(self.sum))) if self.accept(r"\over") else total

    def signed(self, operand: Callable[[], Node] | None = None) -> Node:
        negative = False
        self.drop_braces()
        while self.next in ("+", "-"):
            negative ^= self.take().text == "-"
        node = (operand or self.times)()
        return Node("neg", (node,)) if negative else node

    def times(self) -> Node:
        node = self.series("times", lambda: self.signed(self.run), words.PRODUCTS)
        if self.next in ("|", r"\rvert") and self.peek(1) == "_" and self.bar != "|":
            self.move(self.place + 2)
            point = self.within(self.script(), self.chain)
            if point.kind != "chain" or point.text != "=":
                raise ReadError("a value at a point is written `\\left. f \\right|_{x = a}`")
            return Node("at", (unbracketed(node), *point.args))
        return node

    def run(self) -> Node:
        """Factors written side by side."""
        factors = [self.nested(self.factor)]
        while self.starts_factor():
            if (
                self.next[0] in "0123456789."
                and factors[-1].kind == "number"
                and not self.tokens[self.place].font
            ):
                raise ReadError(
                    f"two numbers stand side by side before `{self.next}`; put `\\cdot` between them"
                )
            factors.append(self.nested(self.factor))
        return reach.bind_functions(factors)

    def starts_factor(self) -> bool:
        self.drop_braces()
        if self.next not in ("|", r"\|"):
            return self.next not in _ENDS
        if self.bar == _BARS[self.next] or self.peek(1) == "_":
            return False
        # A bar with no partner is a condition's.
        return sum(
            self.tokens[at].text == self.next for at in top_level(self.tokens, self.place)
        ) % 2 == 0 or bool(self.bar)

    def factor(self) -> Node:
        self.drop_braces()
        if self.next in _ENDS or self.next in words.UNSUPPORTED:
            raise self.unexpected()
        token = self.take()
        text = token.text
        if text == r"\partial" or (text == "d" and self.is_slashed_derivative()):
            return self.partial()
        if text[0].isalpha() or token.font == "name":
            return self.word(token)
        if text[0] in "0123456789" or text[1:2].isdigit():
            return self.named(token) if text in "01" else self.postfix(Node("number", (), text))
        if text in (r"\sum", r"\prod"):
            return self.big(text)
        if text == r"\nabla":
            return self.nabla()
        if text == r"\frac":
            return self.fraction(self.argument(text), self.argument(text))
        return self.postfix(self.enclosed(token))

    def enclosed(self, token: Token) -> Node:
        text = token.text
        if text in ("(", "[", r"\{", "{"):
            group = self.group(text)
            if text == "{" and self.next in ("^", "'") and group.args[0].kind in ("sum", "product", "times"):
                raise ReadError(
                    "braces do not show, so a superscript after them may be on all they hold or on the last factor; use round brackets"
                )
            return group
        if text in _BARS:
            return self.bars(text)
        if text in (r"\langle", "<"):
            group = self.group(r"\langle")
            if group.text[1:] in (",", "|") and self.next != "_":
                return Node("inner", group.args)
            raise ReadError("an inner product is written `\\langle x, y \\rangle`")
        if text == r"\sqrt":
            return self.root()
        if text == r"\binom":
            return Node("binomial", (self.part(self.argument(text)), self.part(self.argument(text))))
        if text == r"\begin":
            return self.matrix(token.font)
        if text == r"\infty":
            return Node("infinity")
        self.move(self.place - 1)
        raise self.unexpected()

    def part(self, tokens: list[Token]) -> Node:
        return self.within(tokens, self.sum)

    def group(self, opener: str) -> Node:
        outer, self.bar = self.bar, ""
        items, text = (
            [self.series("logic", self.chain, words.CONNECTIVES)],
            opener[-1] if opener != r"\langle" else "<",
        )
        while self.next in _SEPARATORS:
            text += _SEPARATORS[self.take().text]
            items.append(self.chain())
        self.close(opener, words.CLOSERS[opener])
        self.bar = outer
        return Node("group", tuple(items), text)

    def bars(self, opener: str) -> Node:
        outer, self.bar = self.bar, _BARS[opener]
        doubled = self.bar == _BARS.get(self.next) == "|"
        inside = self.sum()
        self.close(opener, *(text for text in _BARS if _BARS[text] == self.bar and text[1:2] != "l"))
        kind, self.bar = "bars" if self.bar == "|" else "norm", outer
        if doubled and inside.kind == "bars":
            kind, inside = "norm", inside.args[0]
        if kind == "bars" and (self.next != "_" or outer == "|"):
            return Node(kind, (inside,))
        subscript, marks = self.scripts()
        if joined(subscript).lower() in ("f", "fro", "frob", "op", "*"):
            order: tuple[Node, ...] = (Node("const", (), joined(subscript).lower()),)
        else:
            order = tuple(map(self.part, split(subscript, ",")[0])) if subscript else ()
        return self.marked(Node("norm", (inside, *order)), marks)

    def root(self) -> Node:
        degree = self.group("[") if self.accept("[") else _TWO
        inside = self.group("(") if self.accept("(") else self.part(self.argument(r"\sqrt", whole=True))
        return Node("root", (inside, degree))

    def matrix(self, kind: str) -> Node:
        outer, self.bar, rows = self.bar, "", []
        while not rows or (self.accept(r"\row") and self.next != r"\end"):
            cells = [self.sum()]
            while self.accept("&"):
                cells.append(self.sum())
            rows.append(Node("row", tuple(cells)))
        self.close(r"\begin", r"\end")
        self.bar, node = outer, Node("matrix", tuple(rows))
        return Node(kind, (node,)) if kind else node

    # Names, and what is written above and below them.

    def word(self, token: Token) -> Node:
        text, font = token.text, token.font
        # `\mathbb{E}[x]` is an expectation even beside a matrix E, and `N(0, 1)` a normal beside a size N.
        is_free = not is_declared(self.context, text, font) or (
            font in ("bb", "rm", "cal")
            and (text, font) not in self.context.spellings
            and self.next in ("(", "[", "_")
        )
        if text in words.DISTRIBUTION_NAMES and self.is_distribution(text, is_free):
            self.scripts()
            group = self.group(self.take().text)
            return self.postfix(Node("distribution", (group,), words.DISTRIBUTION_NAMES[text]))
        if not is_free:
            return self.named(token)
        if text in words.CONSTANTS or text == "inf":
            return Node("infinity" if text == "inf" else "const")
        if text == "arg" and self.next in ("min", "max"):
            return self.optimum(text + self.take().text)
        if text in ("argmin", "argmax") or (text in ("min", "max") and self.next == "_"):
            return self.optimum(text)
        if text == "Sigma" and joined(self.tokens[self.place : self.place + 4])[:3:2] == "_=":
            return self.big(r"\sum")
        if text == "sum" and self.next == "_":
            return self.big(r"\sum")
        if text == "d" and self.next not in _ENDS and self.next not in ("^", "_", "'"):
            return Node("differential", (self.nested(self.factor),))
        if text in words.FUNCTIONS and (function := self.function(token)):
            return function
        return self.named(token)

    def is_distribution(self, text: str, is_free: bool) -> bool:
        start = self.place + 2 * (self.next == "_" and text == "N")
        if start >= len(self.tokens) or self.tokens[start].text not in ("(", "["):
            return False
        has_list = any(self.tokens[place].text == "," for place in top_level(self.tokens, start + 1))
        return has_list or (is_free and text not in ("N", "Gamma"))

    def function(self, token: Token) -> Node | None:
        """A known function, still without its argument. A letter is one only before a bracket."""
        start, name = self.place, words.FUNCTIONS[token.text]
        subscript, marks = self.scripts()
        if token.text == "psi" and marks and marks[0][0].text == "(" and self.next == "(":
            return Node("function", (self.part(marks[0][1:-1]),), name, token.text)
        if token.text in ("E", "V", "sigma", "Gamma", "psi"):
            is_operator = token.text in "EV" and token.font in ("bb", "rm")
            is_applied = self.next in ("(", "[", r"\{") and token.text != "V" and not subscript
            if not is_operator and not (is_applied and (not marks or joined(marks[0]) == "'")):
                self.move(start)
                return None
        if name in ("expectation", "covariance"):
            below = tuple(
                Node("name", (), part.text, part.font) for part in subscript if part.text[0].isalpha()
            )
        else:
            below = (self.part(subscript),) if subscript else ()
        node = Node("function", below, name, token.text)
        if marks and joined(marks[0]) == "'":
            node, marks = Node("primed", (node,)), marks[1:]
        if any(joined(mark) in ("-1", "'") for mark in marks):
            raise ReadError(f"this superscript on `{token.text}` is not supported")
        if self.next == "{" or self.next == "-":
            inside = self.group(self.take().text) if self.next == "{" else self.signed(self.run)
            return self.postfix(reach.bind_functions([self.marked(node, marks), bracketed(inside)]))
        return self.marked(node, marks)

    def named(self, token: Token) -> Node:
        """A name with its scripts: the longest spelling that is declared, and the rest as operations."""
        base, font, context = token.text, token.font, self.context
        while self.next == "_" and self.peek(1) in words.ACCENTS.values():
            base += self.take().text + self.take().text
        subscript, marks = self.scripts()
        spellings = (
            (below, count)
            for below in ([subscript, []] if subscript else [[]])
            for count in range(len(marks), -1, -1)
        )
        below, count = next(
            (
                pair
                for pair in spellings
                if is_declared(context, spell(base, pair[0], marks[: pair[1]]), font)
            ),
            ([], 0),
        )
        node = Node("number" if base in "01" else "name", (), spell(base, below, marks[:count]), font)
        if (
            below
            and self.indices
            and {part.text for part in below} & set(self.indices[len(context.indices) :])
        ):
            raise ReadError(f"`{node.text}` is one symbol; to sum over it, declare it with `for i = 1..n`")
        if subscript and not below and base in ("I", "0", "1"):
            sizes = split(subscript, (r"\times", ",", "x"))[0]
            node, subscript = Node("sized", (node, *map(self.part, sizes))), []
        elif below or not self.is_index(subscript, node.text, _INDEX_LETTERS):
            below, subscript = subscript, []
        places: list[list[Token]] = []
        while count < len(marks) and node.kind == "name":
            mark, is_bracketed = marks[count], joined(marks[count][:: len(marks[count]) - 1 or 1]) == "()"
            if is_bracketed and self.is_index(
                mark[1:-1], spell(base, below, marks[:count]), frozenset("i"), False
            ):
                places.append(marks.pop(count)[1:-1])
            elif self.is_label(mark, node.text, is_bracketed):
                count += 1
            else:
                break
        if node.kind == "name":
            node = node._replace(text=spell(base, below, marks[:count]))
        marks = marks[count:]
        for place in [*places, subscript] if subscript else places:
            node = Node("index", (node, *self.index_list(place)))
        return self.called(node, marks)

    def is_index(
        self, script: list[Token], name: str, letters: frozenset[str], is_below: bool = True
    ) -> bool:
        found = "".join(
            token.text for token in script if token.text[0].isalpha() and token.text not in self.indices
        )
        if not script or not letters.issuperset(found):
            return False
        if any(token.text[0].isalpha() for token in script):
            return name != "e" or is_below
        terms = (lookup(self.context, spelling) for spelling in (name, capitalised(name)))
        has_entries = is_below and (name == "e" or any(term is not None and term.is_Matrix for term in terms))
        is_place = re.fullmatch(r"(?:[1-9][0-9]*|:|\\cdot|,)+", joined(script)) is not None
        return is_place and (has_entries or name in self.context.families or name in self.context.indexed)

    def is_label(self, mark: list[Token], name: str, is_bracketed: bool) -> bool:
        """Whether a superscript makes a new name, as in `w^*`, `w^{(t)}` and `w^{\\text{new}}`."""
        text, term = joined(mark), lookup(self.context, name)
        if is_bracketed:
            is_number = name == "e" or (term is not None and not term.is_Matrix)
            return mark[0].font != "typed" and not is_number and text[1] != "-"
        return text == "*" or (mark[0].font == "rm" and len(text) > 1 and text.isalpha() and len(mark) == 1)

    def index_list(self, script: list[Token]) -> list[Node]:
        parts = split(script, ",")[0]
        if len(parts) == 1 and not any(token.text in "+-(" for token in script):
            texts = [token.text for token in script if token.text not in "{}"]
            if len(texts) == 1 and texts[0] not in self.indices and not texts[0].isdigit():
                texts = list(texts[0])
            parts = [[Token(text)] for text in texts]
        return [
            Node("slice") if joined(part) in (":", r"\cdot", "*", ".") else self.part(part) for part in parts
        ]

    def called(self, node: Node, marks: list[list[Token]]) -> Node:
        """A name, or a call if it is a function's or stands before a list."""
        if node.kind != "name":
            return self.postfix(self.marked(node, marks))
        term = lookup(self.context, node.text, node.font)
        if is_function(self.context, term):
            node = (
                Node("call", (node, self.group(self.take().text)))
                if self.next in ("(", "[")
                else Node("call", (node,))
            )
            while marks and joined(marks[0]) == "'":
                node, marks = Node("primed", (node,)), marks[1:]
            if len(node.args) > 1 and any(joined(mark) == "-1" for mark in marks) and not term.is_Matrix:
                raise ReadError(
                    f"`{term.name}^{{-1}}` may be an inverse function or a reciprocal; write a fraction"
                )
        elif self.next == "(" and not marks and (term is None or not term.is_Matrix):
            start = self.place
            inside = [self.tokens[place].text for place in top_level(self.tokens, start + 1)]
            is_density = (
                term is None
                and node.text in ("p", "P")
                or node.text == "p"
                and len(inside) == 1
                and any(model.variable == lookup(self.context, inside[0]) for model in self.context.models)
            )
            if is_density or inside.count("|") % 2 or {",", ";", r"\mid"} & set(inside):
                node = Node("call", (node, self.group(self.take().text)))
        return self.postfix(self.marked(node, marks))

    def postfix(self, node: Node) -> Node:
        for count in range(limits.NESTING.most + 2):
            limits.NESTING.check(count)
            if self.accept("!"):
                node = Node("factorial", (node,))
            elif self.next not in ("^", "_", "'"):
                break
            else:
                is_above = self.next != "_"
                subscript, marks = self.scripts()
                if subscript:
                    node, marks = (self.marked(node, marks), []) if is_above else (node, marks)
                    node = Node("index", (node, *self.index_list(subscript)))
                node = self.marked(node, marks)
        return node

    def marked(self, node: Node, marks: list[list[Token]]) -> Node:
        for mark in marks:
            text = joined(mark)
            if text in _TRANSPOSES:
                node = Node("transpose", (node,), text)
            elif text in ("+", r"\dagger"):
                node = Node("pinv", (node,))
            elif text in ("-T", r"-\top", "-'") and node.text != "e":
                node = Node("transpose", (self.marked(node, [[Token("-"), Token("1")]]),), text[1:])
            elif mark[0].text in (r"\circ", r"\odot"):
                node = Node("entrywise_power", (node, self.part(mark[1:])))
            else:
                node = Node("power", (node, unbracketed(self.part(mark))))
        return node

    # Operators that reach over what follows them.

    def fraction(self, top: list[Token], bottom: list[Token]) -> Node:
        top, bottom = _unbraced_start(top), _unbraced_start(bottom)
        if (
            len(bottom) > 1
            and top
            and top[0].text == bottom[0].text
            and top[0].text in ("d", r"\partial")
            and bottom[1].text not in _ENDS | {"^", "_"}
        ):
            return self.derivative(top[1:], bottom)
        return self.postfix(Node("fraction", (self.part(top), self.part(bottom))))

    def is_slashed_derivative(self) -> bool:
        return self.slash("d") is not None

    def slash(self, letter: str) -> int | None:
        """The place of the slash in `df/dx`."""
        for place in top_level(self.tokens, self.place):
            if self.tokens[place].text in _ENDS:
                after = [token.text for token in self.tokens[place : place + 3]]
                is_slash = (
                    after[:2] == ["/", letter] and len(after) == 3 and after[2] not in _ENDS | {"^", "_"}
                )
                return place if is_slash else None
        return None

    def partial(self) -> Node:
        letter = self.tokens[self.place - 1].text
        if self.next == "_":
            self.take()
            return self.reaching("partial", [self.part(self.script())])
        slash = self.slash(letter)
        if slash is None:
            raise ReadError("a derivative is written `\\frac{\\partial f}{\\partial x}`")
        top = self.tokens[self.place : slash]
        self.move(slash + 1)
        bottom: list[Token] = []
        while self.next == letter and (not bottom or (top and top[0].text == "^")):
            start = self.place
            self.take()
            self.argument(letter, whole=True) if self.next != "(" else self.script()
            self.scripts()
            bottom += self.tokens[start : self.place]
        return self.derivative(top, bottom)

    def derivative(self, top: list[Token], bottom: list[Token]) -> Node:
        def numerator() -> tuple[list[list[Token]], Node | None]:
            marks = self.scripts()[1]
            return marks, self.sum() if self.next else None

        marks, body = self.within(top, numerator)
        order = joined(marks[0]) if marks else "1"
        variables = [self.part(part) for part in split(bottom, (bottom[0].text,))[0][1:]]
        if (
            order == "2"
            and len(variables) == 1
            and variables[0].kind == "power"
            and variables[0].args[1] == _TWO
        ):
            variables = [variables[0].args[0]] * 2
        elif order == "2" and len(variables) == 1:
            variables *= 2
        if str(len(variables)) != order:
            raise ReadError(f"a derivative of order {order} needs as many variables below the line")
        if body is None:
            return self.reaching("partial", variables)
        return self.postfix(Node("derivative", (body, *variables), "partial"))

    def nabla(self) -> Node:
        subscript, marks = self.scripts()
        if [joined(mark) for mark in marks] not in ([], ["2"]):
            raise ReadError("the only superscript that `\\nabla` takes is 2")
        return self.reaching("hessian" if marks else "nabla", [self.part(subscript)] if subscript else [])

    def reaching(self, text: str, variables: list[Node]) -> Node:
        return reach.bind_derivative(Node("derivative", (self.signed(), *variables), text))

    def big(self, sign: str) -> Node:
        subscript, marks = self.scripts()
        (names, *start), signs = split(subscript)
        letters = [token.text for token in names if token.text not in ",{}"]
        if not letters or len(marks) > 1 or joined(signs) not in ("", "=") or not "".join(letters).isalpha():
            raise ReadError(f"write the range of `{sign}` as `_{{i=1}}^n` or `_i`")
        if len(letters) == 1 and _INDEX_LETTERS.issuperset(letters[0]):
            letters = list(letters[0])
        bounds = [self.part(start[0]) if start else Node("number", (), "1"), *map(self.part, marks)]
        self.indices += letters
        node = self.sum(lambda: self.term_uses(letters))
        del self.indices[-len(letters) :]
        for letter in reversed(letters):
            node = Node(
                "big", (node, Node("name", (), letter), *bounds), "sum" if sign == r"\sum" else "product"
            )
        return node if sign == r"\sum" else reach.bind_product(node)

    def term_uses(self, letters: list[str]) -> bool:
        """Whether the next term needs an open sum's index, as the last does in `\\sum_i a_i + b_i`."""
        ends = (
            at
            for at in top_level(self.tokens, self.place + 1)
            if self.tokens[at].text in _ENDS - words.PRODUCTS
        )
        depth = 0
        for token in self.tokens[self.place + 1 : next(ends, len(self.tokens))]:
            depth += (token.text in words.CLOSERS) - (token.text in words.CLOSERS.values())
            if depth < 0 or token.text in (r"\sum", r"\prod", "sum"):
                break
            if token.text in letters:
                return True
        return False

    def optimum(self, text: str) -> Node:
        subscript = self.scripts()[0]
        (variable, *conditions), _ = split(subscript, (":", r"\mid", ",", r"\row", "subject"))
        variable, *domain = split(variable, (r"\in",))[0]
        if domain and not joined(domain[0]).startswith("R") or domain and "+" in joined(domain[0]):
            raise ReadError(f"`{text}` over a set is not supported; write its equations after `s.t.`")
        unknown = self.part(variable) if variable else Node("slice")
        constraints = [self.within(condition, self.chain) for condition in conditions]
        body = self.sum()
        if self.next == "," and self.peek(1) == "subject":
            self.take()
        if self.accept("subject"):
            while self.accept("to", "t", "o", ","):
                pass
            constraints.append(self.constraint())
            while self.accept(",", "and"):
                constraints.append(self.constraint())
        return Node("optimum", (body, unknown, *constraints), text)

    def constraint(self) -> Node:
        left = self.sum()
        if self.next not in words.RELATIONS:
            raise ReadError("a constraint is an equation, such as `A w = b`")
        sign = self.take().text
        return Node("chain", (left, self.sum()), sign)


def _unbraced_start(tokens: list[Token]) -> list[Token]:
    is_braced = len(tokens) > 2 and tokens[0].text + tokens[2].text == "{}"
    return [tokens[1], *tokens[3:]] if is_braced else tokens
