"""derive replaces and removes only the files that it wrote."""

import json
import runpy
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

SHEET = "# Ridge\n\n```derive\nA: n x n\nw: n\ngradient w^T A w wrt w\n```\n"
OTHER = SHEET.replace("gradient", "hessian")
RELEASED = "Made by derive. Edit the worksheet, as the next build replaces this file."


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


@pytest.fixture
def build(derive):
    save("ridge.md", SHEET)
    return lambda *words: derive("build", "ridge.md", "--out", "out", "--to", *words)


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *((kind, f"ridge.{kind}") for kind in ("tex", "py", "md", "html", "pdf", "pptx")),
        *((kind, f"ridge/gradient-w.{kind}") for kind in ("tex", "svg", "png")),
        ("beamer", "ridge/frames.tex"),
        ("py", "ridge-cross-check.md"),
    ],
)
def test_a_file_is_replaced_only_if_derive_wrote_it_and_nobody_edited_it(build, contents, kind, name):
    if (program := {"pdf": "pdflatex", "pptx": "pandoc"}.get(kind)) and not shutil.which(program):
        pytest.skip(f"needs {program}")

    def is_refused():
        before = contents()
        code, said = build(kind)
        return code == 2 and f"{path}: derive did not write this" in said and contents() == before

    save(path := Path("out", name), "years of work")
    assert is_refused()
    path.unlink()
    assert build(kind)[0] == 0
    save("ridge.md", SHEET.replace("A w", "A A w").replace("Ridge", "Changed"))
    assert build(kind)[0] == 0
    path.write_bytes(path.read_bytes() + b"\n% my note")
    assert is_refused()


def test_an_edited_copy_in_another_folder_is_the_users(build, derive):
    build("tex")
    save("notes/ridge.tex", Path("out/ridge.tex").read_text() + "% mine")
    assert derive("build", "ridge.md", "--out", "notes")[0] == 2


@pytest.mark.parametrize("name", ["out/ridge", "out/ridge.tex/inside", "out"])
def test_a_file_where_a_folder_goes_and_the_reverse(build, contents, name):
    save(name, "mine")
    before = contents()
    assert (build("tex")[0], contents()) == (2, before)


def test_a_link_is_the_users(build):
    Path("out").mkdir()
    Path("out/ridge.tex").symlink_to("../elsewhere.tex")
    assert build("tex")[0] == 2
    assert Path("out/ridge.tex").is_symlink()


def test_stale_files_go_but_not_the_users_or_those_of_other_formats(build):
    save("ridge.md", SHEET + "```derive\nexpand (A + I) w\n```")
    build("tex,svg")
    save("out/ridge/mine.tex", "mine")
    save("out/ridge/expand.tex", "edited")
    save("ridge.md", OTHER)
    code, said = build("tex")
    assert code == 0
    assert {path.stem for path in Path("out/ridge").glob("*.tex")} == {"hessian-w", "mine", "expand"}
    assert Path("out/ridge/gradient-w.svg").exists()
    assert f"Removed {Path('out/ridge/gradient-w.tex')}" in said
    assert f"Kept {Path('out/ridge/expand.tex')}" in said


def test_an_output_that_became_a_source_is_not_removed(build):
    save("dot.svg", '<svg xmlns="http://www.w3.org/2000/svg"/>')
    save("ridge.md", "![](dot.svg)")
    build("md")
    save("ridge.md", "![](out/ridge/picture-1.svg)")
    assert "this is an input" in build("md")[1]
    assert Path("out/ridge/picture-1.svg").exists()


def test_line_ends_from_git_and_a_lost_list_stop_no_build(build):
    build("tex")
    shutil.rmtree("out/.derive")
    assert build("tex")[0] == 0
    Path("out/ridge.tex").write_bytes(Path("out/ridge.tex").read_bytes().replace(b"\n", b"\r\n"))
    save("ridge.md", OTHER)
    assert build("tex")[0] == 0


def test_the_list_reaches_nothing_outside_the_folder_and_damage_to_it_is_named(build):
    build("tex")
    listed = json.loads(Path("out/.derive/ridge.json").read_text())
    shutil.copy("out/ridge.tex", "copy.tex")
    save("out/.derive/ridge.json", json.dumps(listed | {"../copy.tex": listed["ridge.tex"]}))
    assert build("tex")[0] == 0
    assert Path("copy.tex").exists()
    save("out/.derive/ridge.json", "<<<<<<< HEAD")
    assert "ridge.json: this list of derive's files is damaged" in build("tex")[1]


def test_the_folder_of_version_0_1_is_rebuilt(build):
    save("out/ridge.tex", f"% !TeX program = xelatex\n% {RELEASED}\nold")
    save("out/ridge.py", f"# {RELEASED}\nold")
    save("out/ridge.md", f"# Ridge\n\nAn author\n\n<!-- {RELEASED} -->\nold")
    save("out/ridge.html", f"<!DOCTYPE html>\n<!-- {RELEASED} -->\nold")
    drawing = '<svg width="9"><rect width="100%" height="100%" fill="#fff" /><g /><g><symbol id="STIX">'
    save("out/ridge/gradient-w.svg", drawing)
    assert build("tex,py,md,html,svg")[0] == 0
    save("out/ridge-student/old.tex", f"% {RELEASED}\nan answer")
    save("out/ridge-student.pdf", "perhaps an answer")
    assert f"Kept {Path('out/ridge-student.pdf')}" in build("md", "--student")[1]
    assert not Path("out/ridge-student").exists()


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
@pytest.mark.parametrize(("declaration", "code"), [(b'"UTF-8"?>', 0), (b'"UTF-8" standalone="yes"?>\n', 2)])
def test_an_unlisted_deck_is_replaced_unless_an_editor_saved_it(build, declaration, code):
    build("pptx")
    shutil.move("out", "first")
    Path("out").mkdir()
    with ZipFile("first/ridge.pptx") as old, ZipFile("out/ridge.pptx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"UTF-8"?>', declaration))
    assert build("pptx")[0] == code


def test_marks_that_were_edited_are_not_replaced(derive, contents):
    save("quiz.md", SHEET.replace("gradient", "question a: gradient"))
    for answer in ("w", "A w"):
        save("class.csv", f"student,a\ns01,{answer}\n")
        assert derive("grade", "quiz.md", "class.csv")[0] == 0
    review = Path("outputs/class-review.csv")
    review.write_bytes(review.read_bytes() + b"s01,a,0.5")
    before = contents()
    code, said = derive("grade", "quiz.md", "class.csv")
    assert (code, contents()) == (2, before)
    assert str(review) in said


@pytest.mark.parametrize(
    ("names", "prefixes"),
    [
        (["01", "02"], ["worksheet_01", "worksheet_02"]),
        (["1-fit", "2-fit", "3-other"], ["worksheet_1_fit", "worksheet_2_fit", "other"]),
    ],
)
def test_worksheets_with_the_same_goal_have_their_own_solvers(derive, names, prefixes):
    for scale, name in enumerate(names, 2):
        save(f"{name}.md", f"```derive\nw: n\ngradient {scale} w^T w wrt w\n```")
    assert derive("build", *(f"{name}.md" for name in names))[0] == 0
    module = runpy.run_path("outputs/solvers.py")
    assert [module[f"{prefix}_gradient_w"](w=[1.0])[0] for prefix in prefixes] == [4, 6, 8][: len(names)]
