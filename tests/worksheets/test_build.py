"""`derive build` and `derive steps`, as a user runs them."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from derive.worksheets.build import build

SHEET = r"""# Least squares

```derive
X: m x n, full column rank
y: m
w: n
\newcommand{\norm}[1]{\lVert #1 \rVert}
minimize \norm{y - X w}^2 wrt w
blank 2
```

The loss is $\norm{y - X w}^2$.

```derive
A: n x n, invertible
question a: gradient \log \det A wrt A
```
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fit.md").write_text(SHEET)


def test_the_default_build_has_the_handout_fragments_solver_and_cross_check(derive, contents):
    code, said = derive("build", "fit.md")
    assert code == 0
    assert "2 derivations" in said
    assert "The solvers agree with NumPy" in said
    names = {"fit.tex", "fit/minimize-w.tex", "fit/question-a.tex", "fit.py", "fit-cross-check.md"}
    names |= {".derive/fit.json", ".derive/fit.py.json"}
    assert set(contents("outputs")) == {Path("outputs", name) for name in names}
    assert r"$\lVert y-X w\rVert^2$" in Path("outputs/fit.tex").read_text()
    module, random = runpy.run_path("outputs/fit.py"), np.random.default_rng(0)
    X, y = random.normal(size=(9, 3)), random.normal(size=9)
    for name in ("minimize_w", "minimize_w_cholesky", "minimize_w_qr", "minimize_w_svd"):
        assert np.allclose(module[name](X=X, y=y), np.linalg.lstsq(X, y)[0])


def test_the_notation_is_picked_once_and_the_command_line_wins(derive):
    Path("fit.md").write_text("---\ntranspose: T\nbold: vectors\nlog: ln\n---\n" + SHEET)
    derive("build", "fit.md", "--to", "md", "--transpose", "prime")
    page = Path("outputs/fit.md").read_text()
    assert r"(X' X)^{-1} X' \mathbf{y}" in page
    assert r"\ln \det" in page
    assert r"\top" not in page


def test_bold_reaches_the_names_of_densities_and_the_reasons(derive):
    given = ["X: m x n, full column rank", "y: m", "w: n", "y ~ N(X w, I)"]
    said = derive("steps", "mle w", "--latex", "--bold", "vectors", *(f"--given={line}" for line in given))[1]
    assert r"p(\mathbf{y} \mid \mathbf{w}) &" in said
    assert "$w$" not in said
    assert r"$\mathbf{w}$" in said


def test_the_student_version_holds_no_solution_in_any_file(derive, contents):
    derive("build", "fit.md", "--to", "tex,beamer,md,html,py", "--student")
    derive("build", "fit.md", "--to", "md", "--out", "teacher")
    assert r"A^{-\top}" in Path("teacher/fit.md").read_text()
    for path, content in contents("outputs").items():
        assert "student" in str(path)
        assert rb"A^{-\top}" not in content
    page = Path("outputs/fit-student.md").read_text()
    assert "**Question a.** Find" in page
    assert page.count(r"\underline") == 4
    assert r"\boxed" in page


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("expand X y", "fit.md:9: the shapes do not fit"),
        ("blank 99", "fit.md:9: `blank` takes step numbers"),
        ("figure pie", "fit.md:9: there is no figure `pie`"),
        ("figure ridge path", "fit.md:9: a ridge path needs"),
        ("algorithm lu", "fit.md:9: there is no method"),
        ("```\n![a](lost.png)\n```derive", "fit.md:10: the picture lost.png does not exist"),
    ],
)
def test_a_failed_build_names_the_line_and_leaves_earlier_outputs_whole(derive, contents, line, message):
    derive("build", "fit.md", "--to", "tex")
    before = contents("outputs")
    Path("fit.md").write_text(SHEET.replace("blank 2", line).replace("Least", "Changed"))
    code, said = derive("build", "fit.md", "--to", "tex")
    assert code == 2
    assert message in said
    assert contents("outputs") == before


def test_an_error_in_one_of_many_worksheets_keeps_its_place(derive):
    for name in "abc":
        Path(f"{name}.md").write_text("```derive\nw: n\n" + "expand w w\n" * (name == "b") + "```")
    assert "b.md:3: the shapes do not fit" in derive("build", "a.md", "b.md", "c.md", "fit.md")[1]
    assert not Path("outputs").exists()


def test_an_interrupted_build_leaves_earlier_outputs_whole(monkeypatch, contents):
    build([Path("fit.md")], ["tex"], Path("outputs"))
    before, write = contents("outputs"), Path.write_bytes
    Path("fit.md").write_text(SHEET.replace("Least", "Changed"))

    def interrupted(path, content):
        write(path, content)
        if "question" in path.name:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "write_bytes", interrupted)
    with pytest.raises(KeyboardInterrupt):
        build([Path("fit.md")], ["tex"], Path("outputs"))
    assert contents("outputs") == before


@pytest.mark.parametrize("kind", ["md", "tex"])
def test_a_build_overwrites_neither_its_source_nor_the_notes_beside_it(derive, contents, kind):
    Path("fit.tex").write_text("years of notes")
    before = contents()
    code, said = derive("build", "fit.md", "--to", kind, "--out", "x/..")
    assert (code, contents()) == (2, before)
    assert "choose another --out" in said


def test_a_build_replaces_its_own_files_beside_the_source(derive):
    assert [derive("build", "fit.md", "--to", "tex", "--out", ".")[0] for _ in range(2)] == [0, 0]


def test_bad_usage(derive, monkeypatch):
    Path("other").mkdir()
    Path("other/fit.md").write_text(SHEET)
    assert "would both write fit.tex" in derive("build", "fit.md", "other/fit.md")[1]
    assert "no format `docx`" in derive("build", "fit.md", "--to", "docx")[1]
    assert "absent.md: no such file" in derive("build", "absent.md")[1]
    monkeypatch.setenv("PATH", "")
    assert "needs pandoc, which is not on PATH: install" in derive("build", "fit.md", "--to", "pptx")[1]
    assert "needs pdflatex, which is not on PATH: install" in derive("build", "fit.md", "--to", "tex,pdf")[1]
    assert not Path("outputs").exists()


def test_watch_rebuilds_on_save_and_outlives_an_error():
    command = [
        sys.executable,
        "-uc",
        "from derive.cli import main; main()",
        "build",
        "fit.md",
        "--to=md",
        "--watch",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as watcher:

        def outcome():
            return next(line for line in watcher.stdout if line.startswith(("Wrote", "error")))

        def save(text):
            Path("draft").write_text(text)
            Path("draft").replace("fit.md")

        try:
            assert outcome().startswith("Wrote")
            save(SHEET.replace("blank 2", "expand X y"))
            assert "fit.md:9" in outcome()
            save(SHEET.replace("Least", "Changed"))
            assert outcome().startswith("Wrote")
            assert "Changed" in Path("outputs/fit.md").read_text()
        finally:
            watcher.terminate()


def test_steps(derive):
    goal = ["steps", "gradient w^T A w wrt w", "-g", "A: n x n, symmetric", "-g", "w: n"]
    assert "= 2 A w" in derive(*goal)[1]
    assert r"\boxed{" in derive(*goal, "--latex")[1]
    assert "2 w^T A" in derive(*goal, "--layout", "numerator")[1]
    assert r"\sigma(t)" in derive("steps", "gradient sigmoid(t) wrt t", "-g", "t: scalar", "--latex")[1]
    assert derive("steps", "integrate w")[0] == 2


def test_a_claim_that_only_held_on_instances_builds_and_is_shown_as_not_proved(derive):
    Path("ranks.md").write_text(
        "```derive\nA, B: n x n\nprove rank(A^2) + rank(A^5) >= rank(A^3) + rank(A^4)\n```\n"
    )
    code, said = derive("build", "ranks.md", "--to", "tex,md")
    assert code == 0 and "is not proved" in said
    for name in ("ranks.tex", "ranks.md"):
        text = Path("outputs", name).read_text(encoding="utf-8")
        assert "This claim is not proved" in text and "Every step is proved" not in text
