"""LaTeX as text: how a name is typeset, and how a formula is spelt without markup."""

import re
from collections.abc import Callable, Iterator

from derive.terms.names import GREEK, PLAIN_NAME

TOKEN = re.compile(r"\\(?:begin|end)\{[A-Za-z*]+\}|\\operatorname\*|\\[A-Za-z]+|\\.|.", re.DOTALL)

_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "tilde": "\u0303", "dot": "\u0307", "ddot": "\u0308"}
_ACCENTS |= {"check": "\u030c", "widehat": "\u0302", "overline": "\u0304", "widetilde": "\u0303"}
_FONTS = {"mathrm", "mathbf", "mathcal", "mathbb", "mathsf", "mathit", "boldsymbol", "text", "operatorname"}
_SIGNS = {
    **GREEK,
    "top": "T", "lVert": "‖", "rVert": "‖", "|": "‖", "lvert": "|", "rvert": "|", "mid": "|",
    "sum": "Σ", "prod": "∏", "nabla": "∇", "partial": "∂", "infty": "∞", "odot": "⊙", "cdot": "·",
    "times": "×", "ge": "≥", "geq": "≥", "le": "≤", "leq": "≤", "ne": "≠", "neq": "≠", "in": "∈",
    "succeq": "⪰", "succ": "≻", "propto": "∝", "sim": "~", "implies": "⟹", "iff": "⟺", "to": "→",
    "perp": "⊥", "dots": "…", "ldots": "…", "star": "*", "ast": "*", "dagger": "†", "prime": "'",
    "langle": "⟨", "rangle": "⟩", "approx": "≈", "{": "{", "}": "}", "_": "_", "%": "%", "&": "&",
    "#": "#", "$": "$", "begin{bmatrix}": "[", "end{bmatrix}": "]", "\\": ";", "backslash": "\\",
    **dict.fromkeys([",", ";", " ", "quad", "qquad"], " "),
    **dict.fromkeys(["left", "right", "!"], ""),
    **{word: word for word in ["log", "ln", "exp", "det", "sin", "cos", "tanh", "arg", "min", "max"]},
}  # fmt: skip
_TYPESET_COMMANDS = {"\\" + name for name in [*_SIGNS, *_ACCENTS, *_FONTS, "frac", "sqrt", "vec"]} - {"\\\\"}
_ACCENT_COMMANDS = {"bold": "boldsymbol", "cal": "mathcal", "bb": "mathbb"}
_GREEK_COMMANDS = str.maketrans({letter: f"\\{name} " for name, letter in GREEK.items()})


def typeset_name(name: str, bold: bool = False, index: str = "") -> str:
    """The LaTeX for a symbol's name, with `index` as the subscript of a name that has none."""
    parts = PLAIN_NAME.fullmatch(name)
    if not parts:
        return _raw_name(name)
    base, accents = parts["base"], parts["accents"].split("_")[1:]
    text = _word(base, upright_from=2)
    if (bold and len(base) == 1 and "bold" not in accents) or base.isdigit():
        text = rf"\mathbf{{{base}}}"
    elif bold and base in GREEK:
        text = rf"\boldsymbol{{{text}}}"
    for accent in accents:
        command = "mathbf" if accent == "bold" and len(text) == 1 else _ACCENT_COMMANDS.get(accent, accent)
        text = rf"\{command}{{{text}}}"
    if below := index or _words(parts["sub"] or ""):
        text += script("_", below)
    if parts["sup"]:
        text += script("^", _words(parts["sup"]))
    return f"{{{text}}}{parts['primes']}" if parts["sup"] and parts["primes"] else text + parts["primes"]


def emboldened(formula: str, letters: frozenset[str]) -> str:
    """LaTeX with these letters bold, except in words and where an index picks an entry."""

    def bold(found: re.Match[str]) -> str:
        command = r"\boldsymbol" if found[0].startswith("\\") else r"\mathbf"
        is_entry = re.match(r"_\{?[ijk]", formula[found.end() :])
        return f"{command}{{{found[0]}}}" if found[0] in letters and not is_entry else found[0]

    return re.sub(
        r"\\(?:math\w+|text|operatorname|boldsymbol)\{[^{}]*\}|\\[A-Za-z]+|(?<![_^])[A-Za-z]", bold, formula
    )


def script(mark: str, text: str) -> str:
    return mark + (text if len(text) == 1 or text == r"\top" else f"{{{text}}}")


def _word(word: str, upright_from: int = 3) -> str:
    if word in GREEK:
        return "\\" + word
    return rf"\mathrm{{{word}}}" if len(word) >= upright_from else word


def _words(text: str) -> str:
    return re.sub("[A-Za-z]+", lambda word: _word(word[0], 2 if word[0].isupper() else 3), text)


def _raw_name(name: str) -> str:
    """A name is kept as LaTeX only if all it can do is typeset itself. Any other is shown as text."""
    formula = name.translate(_GREEK_COMMANDS).strip()
    tokens, depth = TOKEN.findall(formula), 0
    for token in tokens:
        depth += (token == "{") - (token == "}")
        if depth < 0 or token in "%&#$~" or (token[0] == "\\" and token not in _TYPESET_COMMANDS):
            break
    else:
        if depth == 0 and re.search(r"[\\({]", formula) and not re.search(r"\^\^|[_^]$", formula):
            return formula
    pieces = re.split(r"([^\w .,:;!?()*+/=@'\[\]-]|_)", name.removeprefix("\\"))
    signs = {"\\": r"\backslash ", "^": r"\wedge ", "~": r"\sim ", **{c: "\\" + c for c in "%&#${}_"}}
    return "".join(
        signs.get(piece, piece) if at % 2 else rf"\text{{{piece}}}"
        for at, piece in enumerate(pieces)
        if piece
    )


def spelt(formula: str) -> str:
    """A LaTeX formula as it would be typed: `\\frac{1}{2} X^\\top` is `(1/2) X^T`."""
    tight = re.sub(r"(?<=\\l[Vv]ert) | (?=\\r[Vv]ert)|(?<=\\partial) ", "{}", formula)
    tight = tight.replace(r"\left.", "(").replace(r"\right|_", ")|_")
    return _joined(list(_pieces(iter(TOKEN.findall(tight)))))


def rewritten(phrase: str, words: Callable[[str], str], maths: Callable[[str], str]) -> str:
    """A phrase is words with LaTeX between dollar signs, such as a step's reason."""
    parts = re.split(r"\$([^$]+)\$", phrase)
    return "".join(maths(part) if at % 2 else words(part) for at, part in enumerate(parts))


def spelt_phrase(phrase: str) -> str:
    return rewritten(phrase, str, spelt)


class _Fraction(str):
    """A quotient, which needs brackets beside a factor."""


def _pieces(tokens: Iterator[str]) -> Iterator[str]:
    for token in tokens:
        if token == "}":
            return
        yield _piece(token, tokens)


def _argument(tokens: Iterator[str]) -> str:
    return _piece(next((token for token in tokens if token != " "), ""), tokens)


def _piece(token: str, tokens: Iterator[str]) -> str:
    name = token[1:].removesuffix("*") if token.startswith("\\") else None
    if token == "{":
        return _joined(list(_pieces(tokens)))
    if token in ("^", "_"):
        text = _argument(tokens)
        bare = r"-?(\w|\d+)|[+*]" if token == "^" else r"\w+"
        enclosed = f"({text})" if token == "^" and "⊙" not in text else f"{{{text}}}"
        return token + (text if re.fullmatch(bare, text) else enclosed)
    if name in ("frac", "tfrac", "dfrac"):
        quotient = "/".join(_as_unit(_argument(tokens)) for _ in range(2))
        return quotient if re.match(r"∂(\^2)?/", quotient) else _Fraction(quotient)
    if name == "sqrt":
        return f"sqrt({_argument(tokens)})"
    if name in _ACCENTS:
        return _argument(tokens) + _ACCENTS[name]
    if name in _FONTS:
        return _argument(tokens)
    if token == "&":
        return ","
    return token if name is None else _SIGNS.get(name, token)


def _as_unit(text: str) -> str:
    outside, count = text, 1
    while count:
        outside, count = re.subn(r"\([^()]*\)|\{[^{}]*\}|‖[^‖]*‖", "x", outside)
    return f"({text})" if re.search(r"[ /]|^-", outside) else text


def _joined(pieces: list[str]) -> str:
    solid = [at for at, piece in enumerate(pieces) if piece.strip()]
    beside = ["", *(pieces[at] for at in solid), ""]
    for before, at, after in zip(beside, solid, beside[2:]):
        if isinstance(pieces[at], _Fraction) and not (before in "+-=([,≥>∝⪰" and after in "+-=)],≥>∝⪰"):
            pieces[at] = f"({pieces[at]})"
    text = re.sub(r" +", " ", "".join(pieces)).strip()
    return re.sub(r"(?<=[(\[]) | (?=[)\],;])", "", text)
