"""What a check found, and the three ways to print it."""

import json
from collections import Counter
from dataclasses import dataclass, field

from derive.errors import DeriveError
from derive.judge.verdict import Verdict

STATUSES = ("proved", "tested", "refuted", "unknown", "assumed")
Slip = tuple[str, str]  # what shows in one formula alone that it is wrong, and the mend


@dataclass(frozen=True)
class Finding:
    file: str
    line: int
    claim: str
    verdict: Verdict | None  # None for what is assumed
    remark: str = ""  # the role of what is assumed, or the mend of what is refuted

    @property
    def status(self) -> str:
        return self.verdict.status if self.verdict is not None else "assumed"

    @property
    def mend(self) -> str:
        return self.remark if self.status == "refuted" else ""

    @property
    def reason(self) -> str:
        return self.verdict.reason if self.verdict is not None else self.remark

    def details(self) -> list[str]:
        """The lines under the place: the step, then why."""
        why = str(self.verdict).partition(": ")[2] if self.verdict is not None else self.remark
        return [self.claim, *why.split("\n"), *([f"mend: {self.mend}"] if self.mend else [])]


@dataclass
class Report:
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    errors: list[DeriveError] = field(default_factory=list)  # one for each file that could not be read

    @property
    def totals(self) -> Counter[str]:
        return Counter(finding.status for finding in self.findings)

    @property
    def exit_code(self) -> int:
        totals = self.totals
        is_undecided = totals["unknown"] and not totals["proved"] + totals["tested"]
        return 2 if self.errors else 1 if totals["refuted"] else 3 if is_undecided else 0

    def summary(self) -> str:
        totals = ", ".join(f"{self.totals[name]} {name}" for name in STATUSES)
        return f"{len(self.findings)} {'relation' if len(self.findings) == 1 else 'relations'}: {totals}"

    def text(self, is_complete: bool = False) -> str:
        lines = []
        for finding in self.findings:
            if is_complete or finding.status in ("refuted", "unknown"):
                details = "\n    ".join(finding.details())
                lines.append(f"{finding.file}:{finding.line}: {finding.status}: {details}")
        return "\n".join([*lines, self.summary()])

    def json(self) -> str:
        rows = []
        for finding in self.findings:
            row = {name: getattr(finding, name) for name in ("file", "line", "claim", "status", "reason")}
            if finding.verdict is not None:
                values = finding.verdict.counterexample or {}
                shown = {name: str(x.tolist() if hasattr(x, "tolist") else x) for name, x in values.items()}
                extras = {"assumes": finding.verdict.assumes, "counterexample": shown, "mend": finding.mend}
                row |= {name: value for name, value in extras.items() if value}
            rows.append(row)
        return json.dumps(rows, indent=2)

    def github(self) -> str:
        lines = []
        for finding in self.findings:
            if finding.status == "refuted":
                file = _escaped(finding.file).replace(":", "%3A").replace(",", "%2C")
                message = _escaped("\n".join(finding.details()))
                lines.append(f"::error file={file},line={finding.line},title=derive::{message}")
        return "\n".join([*lines, self.summary()])


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
