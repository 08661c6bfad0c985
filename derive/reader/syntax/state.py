"""The parser's state, and the rules of its grammar that scripts and operators call back."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from derive.reader.syntax.cursor import Cursor
from derive.reader.syntax.macros import Token
from derive.reader.syntax.tree import Node
from derive.terms import Context
from derive.terms.names import GREEK


class Parser(Cursor, ABC):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.context = context
        self.bound: list[str] = []  # the indices of the open sums
        self.calls: bool | None = None  # within a product, whether `f(…)` is read as a call if in doubt
        self.doubtful = ""  # the name of such an f, once one is met

    def may_call(self, name: str) -> bool:
        self.doubtful = GREEK.get(name, name)
        return bool(self.calls)

    @abstractmethod
    def chain(self) -> Node: ...
    @abstractmethod
    def sum(self) -> Node: ...
    @abstractmethod
    def terms(self, goes_on: Callable[[], bool]) -> Node: ...
    @abstractmethod
    def signed(self, operand: Callable[[], Node]) -> Node: ...
    @abstractmethod
    def times(self) -> Node: ...
    @abstractmethod
    def run(self) -> Node: ...
    @abstractmethod
    def factor(self) -> Node: ...
    @abstractmethod
    def part(self, tokens: list[Token]) -> Node: ...
    @abstractmethod
    def group(self, opener: str) -> Node: ...
