"""Reading users' files, and writing ours whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import getpid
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft file that takes the place of `path` only once it is complete."""
    draft = path.with_name(f".{path.name}.{getpid()}.part")
    with file_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
