"""LaTeX as MathML that browsers and ziamath set well."""

import html
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

from derive.errors import DeriveError

_ALIGNED = r"\{(?:align(?:ed)?|flalign|split|eqnarray|gather(?:ed)?|multline)\*?\}"
# What the converter refuses or sets wrongly, in a spelling that it sets well.
_RESPELT = {
    r"\\(begin|end)\{equation\*?\}|\\label\{[^{}]*\}|\\nonumber|\\notag": "",
    r"\\begin" + _ALIGNED: r"\\begin{array}{rl}",
    r"\\end" + _ALIGNED: r"\\end{array}",
    r"\\begin\{\wmatrix\}": r"{\g<0>",  # or a power lands inside the brackets
    r"\\end\{\wmatrix\}": r"\g<0>}",
    r"\\arg\s*\\(min|max)": r"\\operatorname{arg\1}",
    r"\\mathrm(?=\{.\})": r"\\mathrm ",
    r"\\mathrm(?=\{\w+\\_[\w\\]+\})": r"\\text",
    ":=": "≔",
}
_SCRIPTS = {"msub", "msup", "msubsup", "munder", "mover", "munderover"}
_ACCENTS = {"^": "\u02c6", "~": "\u02dc"}
_TIGHT = {"lspace": "0em", "rspace": "0em"}


@lru_cache(4096)  # reasons and left sides repeat
def mathml(formula: str, display: bool = True, block: bool = False) -> str:
    root = mathml_tree(formula)
    root.attrib = {"display": "block"} if block else {"displaystyle": "true"} if display else {}
    return tostring(root, encoding="unicode")


def mathml_tree(formula: str) -> Element:
    source = formula
    for pattern, replacement in _RESPELT.items():
        source = re.sub(pattern, replacement, source)
    try:
        root: Element = convert_to_element(source, display="block")
    except Exception as error:  # its errors share no base class
        raise DeriveError(f"this formula cannot be typeset; check its braces: {formula.strip()}") from error
    for node in root.iter():
        node.text = html.unescape(node.text or "")
    for node in reversed(list(root.iter())):
        _mend_leaf(node)
        _mend_parent(node, aligned=bool(re.search(_ALIGNED, formula)))
    return root


def _mend_leaf(node: Element) -> None:
    """Correct what the converter writes and MathML Core does not support."""
    text = node.text or ""
    node.attrib.pop("href", None)
    if node.tag == "mi" and text in ("⟺", "⟹", "≔", "∼", "~"):
        node.tag, node.text = "mo", text.replace("~", "∼")
    elif node.tag == "mtext":
        node.text = re.sub(r"\\([_%&#$])", r"\1", text)
    elif node.tag == "mo" and text.isalpha():
        node.tag, node.text = "mi", re.sub("^arg(?=m)", "arg\u2009", text)
    elif node.tag == "mo" and text in ("‖", "|", "/", "∇", "∂") and "stretchy" not in node.attrib:
        node.attrib |= {"stretchy": "false", **_TIGHT}
    elif (font := node.get("mathvariant", "")).startswith("bold") and len(text) == 1:
        name = re.sub("^(GREEK|LATIN) (LUNATE )?| ?LETTER", "", unicodedata.name(text))
        with suppress(KeyError):
            node.text = unicodedata.lookup(f"MATHEMATICAL {font.replace('-', ' ')} {name}")
            del node.attrib["mathvariant"]


def _mend_parent(node: Element, aligned: bool) -> None:
    if node.tag == "menclose":
        node.set("class", "box")
    elif node.tag == "mtable" and aligned:
        node.set("displaystyle", "true")
    elif node.tag == "msup" and node[1].text in ("′", "″"):
        node.tag = "mrow"  # the glyph is raised already
    elif node.tag == "mover":
        node[-1].text = _ACCENTS.get(node[-1].text or "", node[-1].text)
    elif node.tag == "msubsup" and node[0].text in ("∑", "∏"):
        node.tag = "munderover"
    elif node.tag == "msub" and (node[0].text or "").startswith("arg\u2009"):
        node.tag = "munder"
    elif node.tag in ("mrow", "mtd"):
        _space(node)
    for script in node[1:] if node.tag in _SCRIPTS else ():
        for operator in script.iter("mo"):
            operator.attrib |= _TIGHT


def _space(row: Element) -> None:
    """As in TeX: a thin space round a name such as `log`, except at a bracket, and none round a sign."""
    children = list(row)
    for at, child in reversed(list(enumerate(children))):
        name = child[0] if child.tag in _SCRIPTS else child
        follows_sign = not at or (
            children[at - 1].tag == "mo" and (children[at - 1].text or "") not in ")]‖|!"
        )
        if child.text == "−" and follows_sign:
            child.attrib |= _TIGHT
        elif name.tag == "mi" and len(name.text or "") > 1:
            if at + 1 < len(children) and not "".join(children[at + 1].itertext()).startswith("("):
                row.insert(at + 1, Element("mspace", width="0.17em"))
            if not follows_sign:
                row.insert(at, Element("mspace", width="0.17em"))
