"""An output folder. derive replaces and removes only the files that it wrote and nobody has edited since.

The files made from one source are a group. `.derive/GROUP.json` lists each with its kind and its checksum.
"""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from os import getpid
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from derive.errors import DeriveError
from derive.files import file_errors, read_text

# Version 0.1 kept no list. Its text files and drawings are known by their opening, and its decks by their
# sizes of type under pandoc's XML declaration, which no editor keeps.
_UNLISTED = re.compile(
    rb"(?:(?:% !TeX.*\n)?%|#|(?:<!DOCTYPE html>\r?\n|# .*\s+(?:.*\s+)?)<!--) "
    rb"Made by derive\. Edit the worksheet, as the next build replaces this file\."
    rb'|<svg [^>]*><rect width="100%" height="100%" fill="#fff" /><g'
    rb'|<svg [^>]*><g font-family="STIX Two Math[^>]*>\s*<rect [^>]*"#fff"/>'
)
_UNLISTED_MASTER = re.compile(rb'(?s)<\?xml [^>]*"UTF-8"\?><p:sldMaster .*<p:bodyStyle>((?!sz=).)*sz="1300"')


class Outputs:
    def __init__(self, folder: Path, sources: Iterable[Path]) -> None:
        self.folder, self.sources = folder, [source for source in sources if source.exists()]
        self.drafts = folder / f".derive-{getpid()}"
        self.kinds: dict[str, dict[str, str]] = defaultdict(dict)  # of each group's new files
        self.stale: list[str] = []
        self.removed: list[Path] = []
        self.kept: list[Path] = []  # out of date, but not derive's to remove

    def draft(self, group: str, name: str, kind: str = "") -> Path:
        """Where to write a file. It takes its place only when all are complete."""
        self.kinds[group][name] = kind
        (self.drafts / name).parent.mkdir(parents=True, exist_ok=True)
        return self.drafts / name

    def retire(self, group: str, is_stale: Callable[[str], bool], unlisted: Iterable[str] = ()) -> None:
        """Remove the group's files of stale kinds, and these others, unless they are written again."""
        listed = self._listed(group)
        stale = [name for name, (kind, _) in listed.items() if is_stale(kind)]
        self.stale += stale + [name for name in unlisted if name not in listed]
        self.kinds.setdefault(group, {})

    def commit(self) -> None:
        lists = {group: self._listed(group) for group in self.kinds}
        sums = {name: checksum for listed in lists.values() for name, (_, checksum) in listed.items()}
        new = {name: _checksum(self.drafts / name) for kinds in self.kinds.values() for name in kinds}
        for name in new:
            if self._is_source(path := self.folder / name):
                raise DeriveError(
                    "this is an input, and would be overwritten; choose another --out", str(path)
                )
        if theirs := [str(self.folder / n) for n in new if not self._is_free(n, sums.get(n), new[n])]:
            raise DeriveError(
                "derive did not write this, or it was edited since; move it away, or choose another --out",
                ", ".join(theirs),
            )
        for name in new:
            with file_errors((self.folder / name).parent):
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        for name in self.stale:
            if name not in new and (path := self.folder / name).is_file():
                self._remove(path, self._is_free(name, sums.get(name)) and not self._is_source(path))
        for group, kinds in self.kinds.items():
            for name in kinds:
                with file_errors(self.folder / name):
                    shutil.move(self.drafts / name, self.folder / name)
            listed = {name: entry for name, entry in lists[group].items() if name not in self.stale}
            self._save(group, listed | {name: (kind, new[name]) for name, kind in kinds.items()})

    def _is_source(self, path: Path) -> bool:
        return path.exists() and any(map(path.samefile, self.sources))

    def _is_free(self, name: str, listed: str | None, new: str = "") -> bool:
        """Whether nothing of the user's is lost with the file at this name."""
        path = self.folder / name
        if path.is_symlink() or not path.is_file():
            return not (path.is_symlink() or path.exists())
        return _checksum(path) in (listed, new) or (not listed and _is_unlisted_output(path))

    def _remove(self, path: Path, is_ours: bool) -> None:
        (self.removed if is_ours else self.kept).append(path)
        if is_ours:
            with file_errors(path):
                path.unlink()
            with suppress(OSError):
                if path.parent != self.folder and not (self.drafts / path.parent.name).exists():
                    path.parent.rmdir()

    def _listed(self, group: str) -> dict[str, tuple[str, str]]:
        path = self.folder / ".derive" / f"{group}.json"
        try:
            entries = json.loads(read_text(path)).items() if path.exists() else ()
            inside = (
                entry for entry in entries if not {"..", Path(entry[0]).anchor} & {*Path(entry[0]).parts}
            )
            return {name: (entry["kind"], entry["sha256"]) for name, entry in inside}
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise DeriveError("this list of derive's files is damaged; delete it", str(path)) from error

    def _save(self, group: str, listed: dict[str, tuple[str, str]]) -> None:
        entries = {name: {"kind": kind, "sha256": checksum} for name, (kind, checksum) in listed.items()}
        draft, path = self.drafts / ".list", self.folder / ".derive" / f"{group}.json"
        if entries or path.exists():
            draft.write_bytes(json.dumps(entries, indent=1, sort_keys=True).encode() + b"\n")
            path.parent.mkdir(exist_ok=True)
            draft.replace(path)


@contextmanager
def writing(folder: Path, sources: Iterable[Path]) -> Iterator[Outputs]:
    outputs = Outputs(folder, sources)
    with file_errors(folder):
        try:
            outputs.drafts.mkdir(parents=True, exist_ok=True)
            yield outputs
            outputs.commit()
        finally:
            shutil.rmtree(outputs.drafts, ignore_errors=True)


def _checksum(path: Path) -> str:
    """Line ends do not count, as git changes them on Windows."""
    checksum = sha256()
    with file_errors(path), path.open("rb") as file:
        for line in file:
            checksum.update(line.replace(b"\r\n", b"\n"))
    return checksum.hexdigest()


def _is_unlisted_output(path: Path) -> bool:
    if path.suffix != ".pptx":
        return bool(_UNLISTED.match(path.read_bytes()))
    with suppress(BadZipFile, KeyError), ZipFile(path) as deck:
        return bool(_UNLISTED_MASTER.match(deck.read("ppt/slideMasters/slideMaster1.xml")))
    return False
