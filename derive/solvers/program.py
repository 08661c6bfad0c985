"""Straight-line source in which each value is computed once."""

import ast
import re
from collections import Counter
from collections.abc import Iterable

_VALUE = re.compile(r"\b_v\d+\b")  # no identifier of a symbol starts with an underscore
_LONG = 48  # characters from which a value gets a line of its own


def unique(name: str, taken: set[str]) -> str:
    """The name, numbered if it is taken. It is then taken."""
    found, count = name, 1
    while found in taken:
        count += 1
        found = f"{name.rstrip('_')}_{count}"
    taken.add(found)
    return found


class Program:
    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)
        self.indices: list[str] = []  # of the loops that are being written
        self._lines: dict[str, list[str]] = {}  # an expression, and the placeholders that it is assigned to
        self._names: dict[str, str] = {}  # the placeholders that keep a line of their own

    def value(self, code: str, name: str = "") -> str:
        """Code for the value that is safe as an operand. With a name it keeps its line."""
        if code.isidentifier() and not (name and _VALUE.fullmatch(code)):
            return code
        if not name and not re.search("[a-z]", code):
            return f"({code})"
        if set(self.indices) & set(re.findall(r"\w+", code)):
            for placeholder in _VALUE.findall(code):
                self._names.setdefault(placeholder, "T")  # so that it stays outside the loop
            return f"({code})"
        placeholder = code if code.isidentifier() else self._assign(code, 1)[0]
        if name:
            self._names.setdefault(placeholder, name)
        return placeholder

    def values(self, code: str, *names: str) -> list[str]:
        """Unpack a tuple."""
        placeholders = self._assign(code, len(names))
        self._names.update(zip(placeholders, names))
        return placeholders

    def _assign(self, code: str, count: int) -> list[str]:
        return self._lines.setdefault(code, [f"_v{len(self._lines)}{part}" for part in range(count)])

    def source(self, name: str, parameters: list[str], sizes: dict[str, str], result: str) -> str:
        """The function's text. `sizes` has the code for each size that it may need."""
        uses = Counter(_VALUE.findall(" ".join([*self._lines, result])))
        written: dict[str, str] = {}
        taken, lines = set(self.taken), []

        def spelled(code: str) -> str:
            whole = _VALUE.sub(lambda found: written[found[0]], code)
            return ast.unparse(ast.parse(whole)).replace(" + -", " - ")

        for code, targets in self._lines.items():
            text = spelled(code)
            if len(targets) == 1 and targets[0] not in self._names:
                last = targets[0] == result and uses[result] == 1
                if last or not uses[targets[0]] or (uses[targets[0]] == 1 and len(text) < _LONG):
                    written[targets[0]] = f"({text})"
                    continue
            written |= {target: unique(self._names.get(target, "T"), taken) for target in targets}
            lines.append(f"{', '.join(written[target] for target in targets)} = {text}")
        lines.append(f"return {spelled(result)}")
        words = set(re.findall(r"\w+", " ".join(lines)))
        opening = [f"{size} = {code}" for size, code in sizes.items() if size in words]
        return "\n    ".join([f"def {name}({', '.join(parameters)}):", *opening, *lines]) + "\n"
