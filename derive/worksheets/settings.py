"""What an author picks once, in the front matter or on the command line."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

from derive.errors import DeriveError, located
from derive.terms.printer import Notation

# Each setting's choices, with the default first. Those with none are free text.
CHOICES: dict[str, tuple[str, ...]] = {
    "title": (),
    "author": (),
    "font": (),
    "transpose": ("top", "T", "prime"),
    "bold": ("none", "vectors", "all"),
    "log": ("log", "ln"),
    "layout": ("", "numerator", "denominator"),
    "detail": ("normal", "brief", "full"),
}
DEFAULTS = {name: choices[0] if choices else "" for name, choices in CHOICES.items()}
_FRONT_MATTER = re.compile(
    r"\s*^---[ \t]*\n(\s*[\w-]+\s*:.*?\n)(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE
)


def choice(name: str, value: str) -> str:
    choices = {option.lower(): option for option in CHOICES[name]}
    typed = "prime" if value == "'" else value.lower().removeprefix("\\")
    if choices and typed not in choices:
        raise DeriveError(
            f"{name} cannot be `{value}`; choose from {', '.join(filter(None, choices.values()))}"
        )
    return choices.get(typed, value)


def chosen(**values: str | None) -> dict[str, str]:
    return {name: choice(name, value) for name, value in values.items() if value is not None}


def front_matter(text: str, path: str) -> tuple[dict[str, str], str]:
    """The settings, and the text with empty lines in their place. Other programs' keys are passed over."""
    found = _FRONT_MATTER.match(text)
    if not found:
        return {}, text
    settings = {}
    for number, line in enumerate(found[0].split("\n"), 1):
        key, _, value = line.partition(":")
        key, value = key.rstrip().lower(), re.sub(r"""^(["'])(.*)\1$""", r"\2", value.strip())
        with located(f"{path}:{number}"):
            if key in CHOICES:
                settings[key] = choice(key, value)
            elif close := get_close_matches(key.strip(), [name for name in CHOICES if CHOICES[name]], 1, 0.8):
                raise DeriveError(f"there is no setting `{key}`; did you mean `{close[0]}`?")
    return settings, "\n" * found[0].count("\n") + text[found.end() :]


def notation_of(settings: Mapping[str, str]) -> Notation:
    transpose = {"top": r"\top", "T": "T", "prime": "'"}[settings["transpose"]]
    return Notation(transpose, settings["bold"], settings["log"], layout=settings["layout"] or None)
