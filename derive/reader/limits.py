"""The limits on input. Each lies above anything that real notes hold."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from derive.errors import LimitError


class Limit(NamedTuple):
    most: int
    what: str

    def check(self, count: float) -> None:
        if count > self.most:
            raise LimitError(f"this is past the limit of {self.most:,} {self.what}")


LENGTH = Limit(20_000, "characters in a formula")
NESTING = Limit(40, "levels of nesting")
FACTORS = Limit(250, "factors in a product")
DIGITS = Limit(400, "digits in a number")
EXPONENT = Limit(10_000, "for an exponent")
SIZE = Limit(10_000, "for a size")
EXPANSION = Limit(50_000, "tokens of macro expansion")
DECLARATIONS = Limit(1_000, "declarations")
WORK = Limit(100_000, "steps to read a formula")
TREE_DEPTH = Limit(120, "operations inside one another")
UNFOLDED_DEPTH = Limit(250, "operations inside one another, with the definitions written out")
READINGS = Limit(64, "readings of one formula")


def check_depth(tree: Any, children: Callable[[Any], Iterable[Any]], limit: Limit = TREE_DEPTH) -> None:
    """Refuse a tree that is too deep to walk by recursion."""
    level, depth = [tree], 0
    while level := [*{id(child): child for parent in level for child in children(parent)}.values()]:
        depth += 1
        limit.check(depth)
