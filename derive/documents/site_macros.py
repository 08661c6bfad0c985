"""The macros in a site's settings for MathJax or KaTeX, in JavaScript, YAML or Python."""

import re
from collections.abc import Iterator

from derive.working.text_pieces import Source, TextPiece

_START = re.compile(r"""(?i)\bmacros["']?\s*[:=]|^math:""", re.MULTILINE)
_ENTRY = re.compile(
    r"""(?<![\w\\])["']?\\*(?P<name>[A-Za-z]+)["']?[ \t]*:[ \t]*\[?\s*r?"""
    r"""(?:"(?P<double>[^"\n]*)"|'(?P<single>[^'\n]*)'|(?P<bare>\\[^\n]*))"""
)


def site_macros(source: Source) -> Iterator[TextPiece]:
    r"""`RR: "\\mathbb{R}"` and `norm: ["\\|#1\\|", 1]` as definitions of TeX."""
    start = _START.search(source.text)
    for entry in _ENTRY.finditer(source.text, start.end()) if start else ():
        body = entry["double"] or entry["single"] or entry["bare"] or ""
        if "\\" not in body.replace("\\\\", ""):  # each backslash is escaped
            body = body.replace("\\\\", "\\")
        if re.search(r"[\\#^{]", body):  # and so is no other setting
            count = max(re.findall(r"#(\d)", body), default="0")
            yield TextPiece(
                "macro", rf"\renewcommand{{\{entry['name']}}}[{count}]{{{body}}}", source, entry.start()
            )
