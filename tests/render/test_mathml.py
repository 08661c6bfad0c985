import pytest

from derive import DeriveError
from derive.render.mathml import mathml, mathml_tree


def test_a_transpose_applies_to_the_whole_block_matrix():
    base, mark = mathml_tree(r"\begin{bmatrix} a & b \end{bmatrix}^\top x").find(".//msup")
    assert ("".join(base.itertext()), mark.text) == ("[ab]", "⊤")


def test_limits_go_under_their_operators_even_in_a_box():
    tree = mathml_tree(r"\boxed{\arg\min_w \sum_{i=1}^n a}")
    assert [tree.find(f".//{tag}")[0].text for tag in ("munder", "munderover")] == ["arg\u2009min", "∑"]


def test_aligned_rows_become_a_table():
    assert len(mathml_tree(r"\begin{align*} a &= b \\ &= c \nonumber \end{align*}").findall(".//mtr")) == 2


def test_text_stays_text():
    markup = mathml(r"\text{<script>a & b</script>} \href{https://example.org}{x}")
    assert "<script" not in markup
    assert "href" not in markup
    assert "".join(mathml_tree(r"\mathrm{map\_w}").itertext()) == "map_w"


def test_a_broken_formula_is_named():
    with pytest.raises(DeriveError, match=r"cannot be typeset.*left"):
        mathml(r"\left( x^")
