"""Short notes, each with one letter for each relation: Holds, Refuted, Unknown or Assumed.

In `notes.txt` a case is its letters and its title on one line, then its text. A `?` is anything but refuted.
"""

import re
from pathlib import Path

import pytest

LETTERS = {"proved": "H", "tested": "H", "refuted": "R", "unknown": "U", "assumed": "A"}
CASES = re.findall(
    r"(?ms)^--- (\S+) ([^\n]+)\n(.*?)(?=^--- |\Z)", Path(__file__).with_name("notes.txt").read_text("utf-8")
)


@pytest.mark.parametrize(("expected", "text"), [pytest.param(a, c, id=b) for a, b, c in CASES])
def test_statuses(check, expected, text):
    findings = check(text)
    found = "".join(LETTERS[finding.status] for finding in findings)
    assert re.fullmatch(expected.replace("?", "[HUA]"), found), [
        (f.status, f.claim, f.reason, f.mend) for f in findings
    ]
