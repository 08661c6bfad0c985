import pytest

from derive import DeriveError, check
from derive.reader import read_given
from derive.terms.printer import latex
from derive.worksheets import read_worksheet, run_goal

GIVEN = ["X: m x n, full column rank", "y: m", "w: n", "A: n x n"]
OPENING = "# Title\n\n```derive\n" + "\n".join(GIVEN) + "\n"  # the next line is line 8
LEAST_SQUARES = "(X^T X)^{-1} X^T y"


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, **settings):
        (tmp_path / "sheet.md").write_bytes(text.encode())
        return read_worksheet(tmp_path / "sheet.md", settings)

    return write_and_read


def assert_result(derivation, expected):
    assert check(f"{latex(derivation.result)} = {expected}", derivation.context).holds


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("gradient w^T A w wrt w", "(A + A^T) w"),
        ("Hessian  w^T A w  WRT  w", "A + A^T"),
        ("jacobian X w with respect to w", "X"),
        (r"minimise \lVert y - X w \rVert^2 wrt w", LEAST_SQUARES),
        (r"maximize -\lVert y - X w \rVert^2 wrt w", LEAST_SQUARES),
        ("minimize y^T y wrt y subject to X^T y = w", "X (X^T X)^{-1} w"),
        ("solve X^T X w = X^T y for w", LEAST_SQUARES),
        ("expand (A + I) w", "A w + w"),
        ("simplify A (w + w) - A w", "A w"),
    ],
)
def test_goals(goal, expected):
    assert_result(run_goal(goal, read_given(GIVEN)), expected)


def test_declarations_carry_on_and_a_result_can_be_named(read):
    sheet = read(
        OPENING + "solve X^T X w = X^T y for w\nname v\n```\nProse.\n```derive\nsimplify X^T X v\n```"
    )
    assert [(goal.line, goal.verb, goal.name) for goal in sheet.goals] == [
        (8, "solve", "solve-w"),
        (13, "simplify", "simplify"),
    ]
    assert_result(sheet.goals[1].derivation, "X^T y")


def test_local_ends_with_its_block_and_reset_forgets_everything(read):
    goal = "gradient w^T A w wrt w\n"
    blocks = [f"local\nA: symmetric\n{goal}", goal, "reset\nA: scalar\ngradient A^2 wrt A\n"]
    first, second, third = read(OPENING + "```\n```derive\n".join(blocks) + "```").goals
    assert latex(first.derivation.result) == "2 A w"
    assert not check(f"{latex(second.derivation.result)} = 2 A w", second.context).holds
    assert list(third.context.symbols) == ["A"]


def test_a_question_has_its_id_options_and_prompt(read):
    sheet = read(
        OPENING
        + "```\n## Test\nFirst.\n\nSecond.\n```derive\n"
        + "Question 1a (Show Steps, up to a constant): expand (A + I) w\n```"
    )
    question = sheet.questions["1a"].question
    assert (question.options, question.prompt) == ({"show steps", "up to a constant"}, "First.\n\nSecond.")


def test_a_symbol_may_be_named_like_a_goal(read):
    (goal,) = read(OPENING + "map := A w\nname : n\nexpand map + name\n```").goals
    assert {"map", "name"} <= set(goal.context.symbols)


def test_other_code_blocks_are_prose(read):
    assert not read("````markdown\n```derive\nmle w\n```\n````\n\n```python\nmap w\n```").goals


def test_a_file_as_windows_saves_it(read):
    sheet = read(
        "\ufeff"
        + ("---\nTranspose: 'prime'\ndate: today\n---\n" + OPENING + "\n\texpand (A + I) w  \n```").replace(
            "\n", "\r\n"
        )
    )
    assert (sheet.settings["transpose"], sheet.goals[0].line) == ("prime", 13)


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("gradiant w^T w wrt w", "did you mean `gradient`"),
        ("gradient w^T w", "`gradient F wrt w`"),
        ("mle", "`mle w`"),
        ("expand w subject to w = 0", "`expand F`"),
        ("expand X y", "shapes"),
        ("expand q w", "q"),
        ("B: n x n, symetric", "symmetric"),
        ("question a expand w", "question ID"),
        ("question a (show work): expand A (w + w)", "show steps"),
        ("question a: expnd w", "did you mean `expand`"),
        ("question a: expand A (w + w)\nquestion A: expand A (w + w)", "already"),
        ("figure fit", "goal above"),
    ],
)
def test_errors_name_the_line_and_the_mend(read, lines, words):
    with pytest.raises(DeriveError) as caught:
        read(OPENING + lines + "\n```")
    assert caught.value.place.endswith(f"sheet.md:{8 + lines.count(chr(10))}")
    assert words in caught.value.cause


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "md: this worksheet is empty"),
        ("---\nbold: yes\n---\n", "md:2: bold cannot be `yes`"),
        ("---\ntitle: A\ntransposed: T\n---\n", "md:3: .*did you mean `transpose`"),
        ("- item\n  ```derive\n  w: n\n  ```\n", "md:1: .*in a list"),
        ("Text\n\n```derive\nw: n\n\nMore text.\n", "md:3: .*never closed"),
    ],
)
def test_errors_outside_a_block(read, text, message):
    with pytest.raises(DeriveError, match=message):
        read(text)
