"""The examples in the README, the manual and the notebook run, and print what they show."""

import doctest
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from derive.worksheets import read_worksheet

ROOT = Path(__file__).parent.parent
DERIVE = Path(sys.executable).with_name("derive")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def pages_with(language):
    return pytest.mark.parametrize(
        "page", [p for p in PAGES if blocks(p, language)], ids=lambda page: page.name
    )


@pytest.fixture(autouse=True)
def examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path / "docs" / "examples")
    shutil.copytree(ROOT / "derive" / "lessons", tmp_path / "derive" / "lessons")
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pages_with("pycon")
def test_python_examples(page):
    test = doctest.DocTestParser().get_doctest("\n".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert (
        doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(test).failed
        == 0
    )


@pages_with("console")
def test_commands(page):
    for block in blocks(page, "console"):
        for command, shown in re.findall(
            r"^\$ derive (.*)\n((?:(?!\$ ).*\n)*)", block.replace("\\\n", " "), re.M
        ):
            run = subprocess.run(
                [DERIVE, *shlex.split(command)], capture_output=True, encoding="utf-8", timeout=300
            )
            printed = " ".join((run.stdout + run.stderr).split())
            assert "Traceback" not in printed and (shown or run.returncode == 0), printed
            for piece in re.split(r"\.\.\.|\n", shown):
                assert " ".join(piece.split()) in printed


@pages_with("markdown")
def test_worksheets(page):
    for text in blocks(page, "markdown"):
        if "```derive" in text:
            Path("example.md").write_text(text, encoding="utf-8")
            assert read_worksheet(Path("example.md")).goals


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    inline = [
        child
        for token in MarkdownIt().parse(page.read_text(encoding="utf-8"))
        for child in token.children or []
    ]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in inline]
    paths = [target.partition("#")[0] for target in targets if target and "://" not in target]
    assert [path for path in paths if not (page.parent / path).exists()] == []


def test_notebook():
    cells = json.loads((ROOT / "docs" / "examples" / "tour.ipynb").read_text(encoding="utf-8"))["cells"]
    names = {}
    for cell in cells:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert names["ridge"].steps


def test_adding_an_operation_and_a_distribution():
    page = ROOT / "docs" / "architecture.md"
    shutil.copytree(ROOT / "derive", "derive", dirs_exist_ok=True)
    for name, anchor, added in re.findall(
        r"@@ (.*)\n(?: (.*\n))?((?:\+.*\n)+)", "".join(blocks(page, "diff"))
    ):
        source = Path(name).read_text(encoding="utf-8") if anchor else ""
        assert source.count(anchor) == 1, anchor
        Path(name).write_text(
            source.replace(anchor, anchor + re.sub(r"(?m)^\+", "", added)), encoding="utf-8"
        )
    subprocess.run([sys.executable, "-c", "".join(["import derive\n", *blocks(page, "python")])], check=True)
