"""What people's preambles often define, for a text that comes without its own."""

import re

from derive.reader import define_macros
from derive.reader.syntax.macros import Macro
from derive.reader.syntax.vocabulary import COMMANDS, FONT_SWITCHES, FONTS, SIGNS, SYNONYMS
from derive.terms.names import GREEK

_BODIES = {
    r"\mathbf": "Mat Vec mat vect vb",
    r"\mathbb{E}": "EE Ex Expect expect",
    r"\mathrm{d}": "dd diff dif ud",
    r"\frac{1}{2}": "half",
    r"\mid": "given",
    ";": "semi",
    r"\nabla": "grad",
    "^{-1}": "inv",
    r"\epsilon": "eps",
    r"\sum_{i=1}^n": "sumin",
    r"\mathbf{1}": "boldone ones one bone",
    r"\to": "leadsto rightsquigarrow longmapsto curvearrowright",
    r"\pdv": "pp pder pderiv diffp deriv",
    "": "nn non nonum displaylimits",
}
_BOLD = re.compile(rf"\\(?:b|bf|bm|v|vec|m|mat)([A-Za-z]|{'|'.join(GREEK)})(?![A-Za-z{{])")
_OTHERS = "vec be ba bs mb mc mf mr ms va vb vu"  # these are more often fonts or environments
_KNOWN = {
    *COMMANDS,
    *SYNONYMS,
    *FONTS,
    *FONT_SWITCHES,
    *(f"\\{x}" for x in (*GREEK, *_OTHERS.split())),
}


def usual_macros() -> dict[str, Macro]:
    macros: dict[str, Macro] = {}
    for body, names in _BODIES.items():
        define_macros("".join(rf"\def\{name}{{{body}}}" for name in names.split()), macros)
    return macros


def complete_macros(formula: str, macros: dict[str, Macro]) -> None:
    r"""Take `\bx` or `\vtheta` for a bold letter until it is defined, and keep the meaning of each sign."""
    for found in _BOLD.finditer(formula):
        if found[0] not in macros and found[0] not in _KNOWN:
            letter = f"\\{found[1]}" if found[1][1:] else found[1]
            define_macros(rf"\def{found[0]}{{\mathbf{{{letter}}}}}", macros)
    for sign in SIGNS.intersection(macros):
        if any(SYNONYMS.get(token.text) == sign for token in macros[sign].body):
            del macros[sign]  # or it would expand to itself
