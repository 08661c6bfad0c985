"""The judge's answer."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal

from derive.errors import DeriveError, ShapeError

FAULT = "a fault in derive stopped the work"
Status = Literal["proved", "tested", "refuted", "unknown"]


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: str
    assumes: tuple[str, ...] = ()
    counterexample: dict[str, Any] | None = None  # SymPy numbers and matrices, by name, sizes among them
    is_unrefuted: bool = False  # whether it is `unknown` though it held at many instances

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


def as_derive_error(error: Exception) -> DeriveError:
    """The error itself, or for a fault in derive one that says so."""
    return error if isinstance(error, DeriveError) else DeriveError(f"{FAULT} ({type(error).__name__})")


def verdict_of(error: Exception, lead: str = "") -> Verdict:
    """Shapes that do not fit refute a formula, and any other fault leaves it unknown."""
    cause = lead + as_derive_error(error).cause
    return Verdict("refuted" if isinstance(error, ShapeError) else "unknown", sentence(cause))


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on several claims together: as sure as the least sure, and assuming what any does."""
    verdicts, order = list(verdicts), ("refuted", "unknown", "tested", "proved")
    least = min(verdicts, key=lambda verdict: (order.index(verdict.status), verdict.is_unrefuted))
    return replace(
        least, assumes=tuple(dict.fromkeys(phrase for each in verdicts for phrase in each.assumes))
    )
