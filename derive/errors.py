"""The errors that users' input can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class DeriveError(Exception):
    """Bad input, or a goal out of reach. `cause` says why and `place` says where."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class ReadError(DeriveError):
    """Text that cannot be read, has two readings, or uses an undeclared symbol."""


class ShapeError(DeriveError):
    """Operands whose shapes do not fit."""


class LimitError(DeriveError):
    """Input past a stated limit of size, nesting or work."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Name the place in any error that does not know its own."""
    try:
        yield
    except DeriveError as error:
        error.place = error.place or place
        raise
