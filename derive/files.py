"""Reading users' files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from derive.errors import DeriveError


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    """Turn the ways in which a file can fail into a message."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise DeriveError("this is not UTF-8 text; save it as UTF-8", str(path)) from error
    except OSError as error:
        raise DeriveError((error.strerror or str(error)).lower(), str(path)) from error


def read_text(path: Path) -> str:
    with file_errors(path):
        return path.read_text(encoding="utf-8-sig")


def blank(text: str) -> str:
    """Only the line ends, so that the lines after keep their numbers."""
    return "\n" * text.count("\n")
