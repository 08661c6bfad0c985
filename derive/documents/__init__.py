"""Checking the mathematics in documents that people have already written."""

from collections.abc import Sequence

from derive.documents.findings import Finding, Report
from derive.errors import DeriveError

__all__ = ["Finding", "Report", "check_claim", "check_documents"]


def check_documents(files: Sequence[str], given: Sequence[str] = (), preambles: Sequence[str] = ()) -> Report:
    """Check each file on its own, with the macros of the preambles and these declarations."""
    from derive.documents.checker import findings_in
    from derive.documents.formats import Files
    from derive.documents.passages import Passages

    report = Report()
    preamble = [piece for file in preambles for piece in Files(report.warnings).read(file)]
    for file in files:
        passages = Passages(preamble, given)
        try:
            passages.read(Files(report.warnings).read(file))
        except DeriveError as error:
            report.errors.append(error)
        else:
            report.findings += findings_in(passages)
    return report


def check_claim(claim: str, given: Sequence[str] = (), preambles: Sequence[str] = ()) -> Report:
    """A report on one claim, in which nothing is guessed."""
    from derive import api

    report, macros = Report(), []
    if preambles:
        from derive.documents.formats import Files

        pieces = (piece for file in preambles for piece in Files(report.warnings).read(file))
        macros = [" ".join(piece.text.split()) for piece in pieces if piece.kind == "macro"]
    report.findings.append(Finding("-e", 1, claim, api.check(claim, [*given, *macros])))
    return report
