import json

import pytest

from derive.cli import main

WRONG = "Let $X$ be an $n \\times p$ matrix.\n$$\\nabla_w \\|y - Xw\\|^2 = 2 X^T (y - Xw)$$\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(text, *words, name="a.md"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        with pytest.raises(SystemExit) as stop:
            main(["check", *words])
        return stop.value.code, *capsys.readouterr()

    return command


def test_the_report_gives_the_place_a_counterexample_the_mend_and_totals(run):
    code, out, _ = run(WRONG, "./a.md")
    assert code == 1
    assert out.startswith("./a.md:2: refuted: \\nabla_w \\|y - Xw\\|^2 = 2 X^T (y - Xw)\n")
    assert "X = [[" in out and "mend: change the sign of `2 X^T (y - X w)`" in out
    assert out.endswith("1 relation: 0 proved, 0 tested, 1 refuted, 0 unknown, 0 assumed\n")


def test_the_counterexample_in_json_is_real(run):
    import numpy as np

    (row,) = json.loads(run(WRONG, "a.md", "--format", "json")[1])
    assert (row["file"], row["line"], row["status"]) == ("a.md", 2, "refuted")
    X, y, w = (np.array(json.loads(row["counterexample"][name])) for name in "Xyw")
    assert (X.T @ (y - X @ w)).any()


def test_an_annotation_is_one_escaped_line(run):
    lines = run(WRONG, "a,b.md", "--format", "github", name="a,b.md")[1].splitlines()
    assert len(lines) == 2 and lines[0].startswith("::error file=a%2Cb.md,line=2,") and "%0A" in lines[0]


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("No maths.", ["a.md"], 0),
        ("$$y = X w$$", ["a.md"], 0),
        ("$$\\nabla_x (x^T A x) = 2 A x$$", ["a.md"], 3),
        ("$$\\nabla_x (x^T A x) = 2 A x$$", ["a.md", "-g", "A: symmetric"], 0),
        ("$$\\nabla_x (x^T A x) = 2 A x$$", ["a.md", "-g", "A: n x n", "-g", "x: n"], 1),
        ("", ["gone.md"], 2),
        ("", [], 2),
        ("", ["a.md", "-e", "1 = 1"], 2),
        ("", ["a.md", "-g", "A: n x"], 2),
        (
            "\\newcommand{\\T}{^\\top}",
            ["-e", "A\\T = A", "-g", "A: n x n, symmetric", "--preamble", "a.md"],
            0,
        ),
    ],
)
def test_exit_codes(run, text, words, expected):
    code, _, errors = run(text, *words)
    assert code == expected
    assert errors.startswith("error: ") == (expected == 2)
