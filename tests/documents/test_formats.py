"""Each type of file gives its relations at the lines where their signs stand, and nothing from its code."""

import json

import pytest

from derive.documents import check_documents, formats

TRUE, FALSE = "(AB)^T = B^T A^T", "(AB)^T = A^T B^T"


def places(findings):
    return [(finding.line, finding.status) for finding in findings]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(
            ("a.tex", f"Text.\n\\begin{{{env}}}\n%s \\label{{eq:a=b}}\n\\end{{{env}}}")
            for env in ("equation", "align*", "gather", "multline*", "displaymath")
        ),
        ("a.tex", "Text.\n\\begin{alignat}{2}\n%s\n\\end{alignat}"),
        ("a.tex", "Text.\n\\[\\begin{array}{rcl}\n%s\n\\end{array}\\]"),
        ("a.tex", "Text.\n\\begin{equation}\\begin{split}\n%s \\tag{$a = b$}\n\\end{split}\\end{equation}"),
        ("a.tex", "\\newcommand{\\be}{\\begin{equation}}\\def\\ee{\\end{equation}}\n\\be\n%s\n\\ee"),
        ("a.TEX", "It costs \\$5.\\\\[2pt]\n%% $a = b$\nSo $%s$."),
        ("a.tex", "\\begin{frame}\n\\[\n\\uncover<2->{\\alert<2>{%s}}\n\\]\\end{frame}"),
        ("a.tex", "\\begin{verbatim}$x = 1 + 1$\n\\end{verbatim}\n$%s$\n\\end{document}\n$$1 = 2$$"),
        ("a.md", "It costs $5 and $6.\n$$\n%s\n$$"),
        ("a.md", "Text `$1 + 1 = 3$`\n```math\n%s\n```"),
        ("a.md", "Text\n<!-- $$1 = 2$$ -->\n$`%s`$"),
        ("a.md", "```{math}\n:label: a\n%s\n```"),
        ("a.md", "````{note}\nText\n{math}`%s`\n````"),
        ("a.md", "```{proof:example}\n\n$$%s$$\n```"),
        ("a.Rmd", "```{theorem, name='A'}\n\n$$%s$$\n```"),
        ("a.md", "Text\n{$$}\n%s\n{/$$}"),
        ("a.md", "1. Item\n\n    $$%s$$"),
        ("a.md", "Text\n\\\\[\n%s\n\\\\]"),
        ("a.qmd", "Text\n$$\n%s\n$$ {#eq-a}\n```{python}\nprint('$$1 = 2$$')\n```"),
        ("a.Rmd", "`r d$a == d$b`\n\n$$%s$$\n```{r}\nd$a = d$b\n```"),
        ("a.txt", "Text\n\\[\n%s  (3)\n\\]"),
        ("a.txt", "\ufeffText\r\n\r\nSo \\(%s\\).\r\n"),
    ],
)
def test_the_relation_is_found_at_its_line(check, name, text):
    assert places(check(text % TRUE, name)) == [(3, "proved")]
    assert places(check(text % FALSE, name)) == [(3, "refuted")]


def test_each_sign_of_a_chain_has_its_own_line(check):
    text = r"""\begin{eqnarray}
    f(a)
      &=& (a + b)^2 \nonumber \\[2pt]  % a = b
      \intertext{Now multiply out:}
      &\overset{(1)}{=}& a^2 + 2ab
      + b^2 \\
      &=& a^2 - 2ab + b^2 % derive: ignore
    \end{eqnarray}"""
    assert places(check(text, "a.tex")) == [(3, "assumed"), (5, "proved"), (7, "assumed")]


@pytest.mark.parametrize("source", [["Text\n", "$$" + FALSE + "$$"], "Text\n$$" + FALSE + "$$"])
def test_a_notebook_has_the_lines_of_its_json(check, source):
    cells = [{"cell_type": "code", "source": ["'$$1 = 2$$'"]}, {"cell_type": "markdown", "source": source}]
    text = json.dumps({"cells": cells}, indent=1)
    line = next(at for at, written in enumerate(text.split("\n"), 1) if "(AB)" in written)
    assert places(check(text, "a.ipynb")) == [(line, "refuted")]


def test_included_files_bring_macros_and_keep_their_names(check, tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "mine.sty").write_text("\\newcommand{\\tran}{^\\top}\n\\newcommand{\\pair}[2][A]{\n(#1 #2)}")
    (tmp_path / "parts/one.tex").write_text("\n$$\\pair{B}\\tran = A\\tran B\\tran$$")
    (finding,) = check("\\usepackage{amsmath}\\usepackage{mine}\\input{parts/one}", "a.tex")
    assert (finding.file, finding.line, finding.status) == (str(tmp_path / "parts/one.tex"), 2, "refuted")


def test_a_preamble_gives_macros_and_declarations(check, tmp_path):
    (tmp_path / "p.tex").write_text("\\def\\T{^\\top}\n% derive: A: n x n, symmetric")
    assert places(check("$$A\\T = A$$", preambles=[str(tmp_path / "p.tex")])) == [(1, "proved")]


def test_a_missing_input_is_a_warning(tmp_path):
    (tmp_path / "a.tex").write_text(f"\\input{{gone}}\n${TRUE}$")
    report = check_documents([str(tmp_path / "a.tex")])
    assert "a.tex:1" in report.warnings[0] and "--preamble" in report.warnings[0]
    assert places(report.findings) == [(2, "proved")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tex", b"\\input{a}", "includes itself"),
        ("a.tex", b"\\input{b}" * (formats.MAX_INCLUDED + 1), "may include"),
        ("a.md", b"\x81\x8d\x90", "UTF-8"),
        ("a.ipynb", b"{", "not valid JSON"),
        ("a.ipynb", b"[]", "not a Jupyter notebook"),
        ("a.md", b"<!-- derive: A: n x n, symetric -->", "symmetric"),
        ("a.md", b"<!-- derive: A: symetric -->", "symmetric"),
    ],
)
def test_a_bad_file_is_an_error_that_stops_no_other(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "b.tex").write_text(f"${TRUE}$")
    report = check_documents([str(tmp_path / name), str(tmp_path / "b.tex")])
    assert cause in report.errors[0].cause and name in report.errors[0].place
    assert places(report.findings) == [(1, "proved")]
    assert report.exit_code == 2


@pytest.mark.parametrize(
    "trouble",
    [
        "\\def\\loop{\\loop\\loop} $$a + b = \\loop$$",
        "$$a + b = " + "{" * 5000 + "a" + "}" * 5000 + "$$",
        "$$a + b = " + "(" * 5000 + "a" + ")" * 5000 + "$$",
        "$$1 + 1 = 7^{7^{7^{7^7}}}$$",
        "".join(f"$$a_{{{n + 1}0}} = a_{{{n}0}} a_{{{n}0}}$$" for n in range(40))
        + "$$a_{400} b + b = b a_{400} + b$$",
    ],
    ids=["macro", "braces", "brackets", "tower", "definitions"],
)
def test_input_past_a_limit_stops_nothing(check, trouble):
    *others, last = check(f"{trouble}\n$${FALSE}$$", "a.tex")
    assert (last.line, last.status) == (2, "refuted")
    assert "refuted" not in {finding.status for finding in others}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_notes_are_read_in_the_encoding_that_an_editor_saved(tmp_path, encoding):
    (tmp_path / "a.tex").write_text(f"% Café, Müller\r\n${TRUE}$", encoding)
    assert places(check_documents([str(tmp_path / "a.tex")]).findings) == [(2, "proved")]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        (
            "head.html",
            r"""<script>MathJax = {tex: {macros: {T: "^{\\top}", len: ["\\|#1\\|", 1]}, color: 'red'}}""",
        ),
        ("katex.js", r"""const macros = {"\\T": "^\\top", "\\len": "\\lVert #1 \\rVert"};"""),
        ("_config.yml", "tex:\n  macros:\n    T: '^\\top'\n    len: \\lVert #1 \\rVert\n"),
        ("conf.py", r"""mathjax3_config = {"tex": {"macros": {"T": r"^\top", "len": [r"\|#1\|", 1]}}}"""),
    ],
)
def test_a_preamble_may_be_the_settings_of_a_site(check, tmp_path, name, settings):
    (tmp_path / name).write_text(settings, "utf-8")
    text = r"$$q = \len{x - y}^2 = x\T x + 2 x\T y + y\T y$$"
    assert check(text)[-1].status == "unknown"
    assert check(text, preambles=[str(tmp_path / name)])[-1].status == "refuted"
