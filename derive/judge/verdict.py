"""The judge's answer."""

from dataclasses import dataclass
from typing import Any, Literal

from derive.errors import DeriveError, ShapeError

Status = Literal["proved", "tested", "refuted", "unknown"]


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str
    assumes: tuple[str, ...] = ()
    counterexample: dict[str, Any] | None = None  # SymPy numbers and matrices, by name, sizes among them

    @property
    def holds(self) -> bool:
        return self.status in ("proved", "tested")

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        lines = [f"{self.status}: {self.reason}"]
        if self.counterexample:
            values = self.counterexample.items()
            lines += [f"  {name} = {v.tolist() if hasattr(v, 'tolist') else v}" for name, v in values]
        if self.assumes:
            lines.append("  assumes: " + "; ".join(self.assumes))
        return "\n".join(lines)

    def _repr_markdown_(self) -> str:
        return f"````text\n{self}\n````"


def sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def verdict_of(error: DeriveError, lead: str = "") -> Verdict:
    """Shapes that do not fit refute a formula, and any other fault leaves it unknown."""
    return Verdict("refuted" if isinstance(error, ShapeError) else "unknown", sentence(lead + error.cause))
