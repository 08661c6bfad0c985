"""What derive writes, it can check: every step is decided, and a planted mistake is found."""

import random
import re
from importlib.resources import files

import pytest

from derive.cli import main


@pytest.fixture(scope="module", params=["05-ridge", "18-kalman-update"])
def built(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    with pytest.raises(SystemExit):
        main(
            [
                "build",
                str(files("derive") / "lessons" / f"{request.param}.md"),
                "--to",
                "tex,beamer,md",
                "--out",
                str(folder),
            ]
        )
    return folder / request.param


@pytest.mark.parametrize("ending", [".tex", "-slides.tex", ".md"])
def test_every_step_is_decided(check, built, ending):
    statuses = [
        finding.status
        for finding in check(built.with_name(built.name + ending).read_text("utf-8"), "a" + ending)
    ]
    assert set(statuses) <= {"proved", "tested", "assumed"}
    assert statuses.count("assumed") < len(statuses) / 3


def test_a_flipped_sign_is_caught_at_its_line(check, built):
    lines = built.with_suffix(".tex").read_text("utf-8").split("\n")
    steps = [at for at, line in enumerate(lines) if re.match(r"\s*& = .* - ", line) and "\\arg" not in line]
    at = random.Random(0).choice(steps)
    lines[at] = lines[at].replace(" - ", " + ", 1)
    assert [finding.line for finding in check("\n".join(lines), "a.tex") if finding.status == "refuted"] == [
        at + 1
    ]
