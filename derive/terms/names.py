"""Symbols' names, which say how they are typeset and what a solver calls them.

A plain name is a base, accents, a subscript, a superscript and primes, in that order and with no backslash:
`sigma`, `beta_hat`, `mu_0`, `X_tilde_t`, `w_MLE`, `w^+`, `X'`. Any other declared name is its own LaTeX,
such as `\\nabla^2 f(a)` or `p(y \\mid X, w)`.
"""

import keyword
import re

_LOWER = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon"
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = {
    **dict(zip(f"{_LOWER} phi chi psi omega".split(), "αβγδϵζηθικλμνξπρστυϕχψω")),
    **dict(zip(["varepsilon", "vartheta", "varphi", "varrho", "ell"], "εϑφϱℓ")),
    **dict(zip(_UPPER.split(), "ΓΔΘΛΞΠΣΥΦΨΩ")),
}
# `bold`, `cal` and `bb` appear only where a font tells two declared symbols apart.
ACCENTS = ("hat", "bar", "tilde", "dot", "ddot", "check", "bold", "cal", "bb")
PLAIN_NAME = re.compile(
    rf"(?P<base>[A-Za-z]+|\d)(?P<accents>(?:_(?:{'|'.join(ACCENTS)})(?![A-Za-z0-9]))*)"
    r"(?:_(?P<sub>[A-Za-z0-9*+,|-]+))?(?:\^(?P<sup>[A-Za-z0-9*+,()-]+))?(?P<primes>'*)"
)


def identifier(name: str) -> str:
    """The Python keyword argument for a symbol: `lambda_`, `w_plus`, `X_prime`."""
    for mark, word in {"'": "_prime_", "*": "_star_", "+": "_plus_", "-": "_minus_"}.items():
        name = name.replace(mark, word)
    words = "_".join(re.findall(r"[A-Za-z0-9]+", name)) or "x"
    return "x_" + words if words[0].isdigit() else words + "_" if keyword.iskeyword(words) else words
