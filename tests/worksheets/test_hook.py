"""The pre-commit hook, run as its file says."""

from pathlib import Path

import pytest
import yaml

(HOOK,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
UNKNOWN, REFUTED = r"$$\nabla_x (x^T A x) = 2 A x$$", r"$$(A B)^T = A^T B^T$$"


@pytest.mark.parametrize(
    ("texts", "code"), [([UNKNOWN], 0), ([REFUTED], 1), (["naïve", UNKNOWN], 0), (["naïve", REFUTED], 1)]
)
def test_only_a_refutation_fails_a_commit(derive, texts, code):
    for at, text in enumerate(texts):
        Path(f"{at}.md").write_text(text, encoding="cp1252")
    assert derive(*HOOK["entry"].split()[1:], *(f"{at}.md" for at in range(len(texts))))[0] == code
