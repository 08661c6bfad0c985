"""What an author picks once, in the front matter or on the command line."""

from collections.abc import Mapping
from difflib import get_close_matches

from derive.errors import DeriveError, located
from derive.front_matter import entries, text_of, written
from derive.printing.latex import Notation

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


def read_settings(front_matter: str, path: str) -> tuple[dict[str, str], str]:
    """derive's settings, and the front matter that is left for other programs."""
    settings, others = {}, []
    for key, value in entries(front_matter, path):
        name, text = text_of(key).lower(), text_of(value)
        with located(f"{path}:{key.start_mark.line + 1}"):
            # Jekyll has a `layout` too.
            if name in CHOICES and (name != "layout" or _is_near(text, CHOICES[name])):
                settings[name] = choice(name, text)
                continue
            for close in get_close_matches(name, CHOICES, 1, 0.8):
                if close != name and text and _is_near(text, CHOICES[close]):
                    raise DeriveError(f"there is no setting `{name}`; did you mean `{close}`?")
        others.append((key, value))
    return settings, written(others)


def _is_near(value: str, choices: tuple[str, ...]) -> bool:
    return bool(get_close_matches(value.lower(), [option.lower() for option in choices], 1, 0.8))


def notation_of(settings: Mapping[str, str]) -> Notation:
    transpose = {"top": r"\top", "T": "T", "prime": "'"}[settings["transpose"]]
    return Notation(transpose, settings["bold"], settings["log"], layout=settings["layout"] or None)
