"""The limits on input. Each lies above anything that real notes hold."""

from typing import NamedTuple

from derive.errors import LimitError


class Limit(NamedTuple):
    most: int
    what: str

    def check(self, count: float) -> None:
        if count > self.most:
            raise LimitError(f"this is past the limit of {self.most:,} {self.what}")


LENGTH = Limit(20_000, "characters in a formula")
NESTING = Limit(40, "levels of nesting")
DIGITS = Limit(400, "digits in a number")
EXPONENT = Limit(10_000, "for an exponent")
SIZE = Limit(10_000, "for a size")
EXPANSION = Limit(50_000, "tokens of macro expansion")
DECLARATIONS = Limit(1_000, "declarations")
WORK = Limit(100_000, "steps to read a formula")
TREE_DEPTH = Limit(100, "levels in a SymPy expression or an unfolded definition")
READINGS = Limit(64, "readings of one formula")
