"""The judge's answer."""

from dataclasses import dataclass
from typing import Any, Literal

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
