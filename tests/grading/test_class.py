"""`derive grade` on a class's file."""

import csv
import os
from pathlib import Path

import pytest
from typer.testing import CliRunner

from derive import DeriveError
from derive.cli import app
from derive.grading import whole_class
from derive.grading.spreadsheets import Submission, read_answers

SAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "class.csv"
PROMPTS = {"a": "Find the *slope*.", "b": ""}
BOTH = [Submission("s01", "a", "x, y"), Submission("s01", "b", "-z")]


def rows(path):
    csv.field_size_limit(10**8)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def run(tmp_path):
    worksheet, sheet = tmp_path / "quiz.md", tmp_path / "class.csv"
    worksheet.write_text("```derive\nA: n x n\nx: n\nquestion a: gradient x^T A x wrt x\n```\n")

    def marked(table, marks=tmp_path / "marks.csv"):
        with sheet.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["student", "a"], *table])
        whole_class.mark_class(worksheet, sheet, marks, tmp_path / "review.csv", lambda done, total: None)
        return rows(marks)

    return marked


def test_the_sample_class(tmp_path):
    result = CliRunner().invoke(app, ["grade", "self-test", str(SAMPLE), "--out", str(tmp_path)])
    assert "Question c: 2 wrong, 1 right, 1 blank, 1 review\n  2 × rank assumed" in result.output
    marks = {(row["student"], row["question"]): row for row in rows(tmp_path / "class-marks.csv")}
    assert len(marks) == 20 and all(marks["s01", question]["mark"] == "1" for question in "abcd")
    assert (marks["s04", "d"]["line"], marks["s04", "d"]["mistake"]) == ("2", "order of factors")
    assert rows(tmp_path / "class-review.csv") == [marks["s05", "c"]] and marks["s05", "c"]["mark"] == ""


@pytest.mark.parametrize(
    "text",
    [
        'id,a,b\ns01,"x, y",-z\n',
        "\ufeffSTUDENT;QUESTION A;Q b\r\ns01;x, y;'-z\r\n;;\r\n",
        "Quiz 1\n\nTimestamp\tEmail Address\t(a) The slope\tb. The rest\n9:00\ts01\tx, y\t-z",
        'Timestamp,Username,Find the slope.,b\n9:00,s01,"x, y",-z',
        'Surname,ID number,Question 1,Response 1,Right answer 1,Question 2,Response 2\nS,s01,?,"x, y",!,?,-z',
        'Name,ID,1207: Find the slope.,1.0,b\ns01,7,"x, y",0,-z',
        'question,answer,student\na,"x, y",s01\nQuestion B,-z,s01',
    ],
)
def test_exports(tmp_path, text):
    (path := tmp_path / "class.csv").write_text(text, encoding="utf-8", newline="")
    assert list(read_answers(path, PROMPTS)) == BOTH


@pytest.mark.parametrize(
    "text", ["id,a\ns01,x, y", "id,question,answer\ns01,q9,x", "id,a\ns01", "id,a\ns01,#NAME?"]
)
def test_a_doubtful_row_is_left_for_review(tmp_path, text):
    (path := tmp_path / "class.csv").write_text(text)
    assert [bool(answer.problem) for answer in read_answers(path, PROMPTS)] == [True]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no header"),
        (b"id,x\ns01,y", "no header"),
        (b"id,question\ns01,a\ns01,b", "no header"),
        (b"id,a,Question a\n", "two columns"),
        (b'id,a\ns01,"x\ns02,y', "csv:2: a quotation mark"),
        ("id,a\ns01,x".encode("utf-16"), "UTF-8"),
    ],
)
def test_broken_files(tmp_path, content, message):
    (path := tmp_path / "class.csv").write_bytes(content)
    with pytest.raises(DeriveError, match=message):
        list(read_answers(path, PROMPTS))


def test_a_hostile_answer_costs_only_its_own_row(run):
    hostile = ["x+" * 10**6, "{" * 5000, "9^{9^{9^9}}", "=HYPERLINK(1)", " @x", "\t+cmd|' /C calc'!A0"]
    marks = run([*(["=1+1", answer] for answer in hostile), ["s02", "A x + A^T x"]])
    assert [row["outcome"] for row in marks] == ["review"] * len(hostile) + ["right"]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in marks for cell in row.values())


def test_a_failure_in_marking_costs_only_its_own_row(run, monkeypatch):
    monkeypatch.setattr(whole_class, "mark", lambda *_: 1 / 0)
    assert [row["outcome"] for row in run([["s01", "x"], ["s02", ""]])] == ["review", "blank"]


def test_a_large_class_keeps_its_order_across_processes(run, monkeypatch):
    monkeypatch.setattr(whole_class, "_BATCH", 3)
    marks = run([[f"s{n}", f"{n % 2 + 1} (A + A^T) x + {n} - {n}"] for n in range(1, 80)])
    assert [row["student"] for row in marks] == [f"s{n}" for n in range(1, 80)]
    assert [row["outcome"] == "right" for row in marks] == [n % 2 == 0 for n in range(1, 80)]


def work_or_die(answers):
    if any(answer.student == "fatal" for answer in answers):
        os._exit(1)
    return whole_class._marker.batch(answers)


def test_a_killed_worker_costs_only_its_own_row(run, monkeypatch):
    monkeypatch.setattr(whole_class, "_BATCH", 2)
    monkeypatch.setattr(whole_class, "_work", work_or_die)
    students = ["fatal" if n == 20 else f"s{n}" for n in range(60)]
    marks = run([[student, "A x + A^T x"] for student in students])
    assert [row["student"] for row in marks] == students
    assert [row["outcome"] for row in marks] == ["right"] * 20 + ["review"] + ["right"] * 39


def test_a_student_is_known_by_all_parts_of_the_name(tmp_path):
    (path := tmp_path / "class.csv").write_text("First name,Last name,a\nF,L1,x\nF,L2,x")
    assert [answer.student for answer in read_answers(path, PROMPTS)] == ["F L1", "F L2"]


def test_the_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "class.csv")
    with pytest.raises(DeriveError, match="would be overwritten"):
        run([["s01", "x"]], tmp_path / "link.csv")
    assert rows(tmp_path / "class.csv") == [{"student": "s01", "a": "x"}]
