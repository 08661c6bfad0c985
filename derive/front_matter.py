"""The YAML at the top of a Markdown file."""

import re

import yaml

from derive.errors import DeriveError
from derive.files import blank

_FRONT_MATTER = re.compile(
    r"""\s*^---[ \t]*\n((?:#.*\n)*|(?:[ \t]*(?:#.*)?\n)*[ \t]*["']?[\w.-]+["']?[ \t]*:(?s:.*?)\n)"""
    r"(?:---|\.\.\.)[ \t]*$",
    re.MULTILINE,
)
_ONE_LINE = re.compile(r"^([\w-]+) *: *(\S.*?) *$(?!\n+ +[^\s#])", re.MULTILINE)
# What YAML reads as its author means it. Not `Ridge: a primer`, `Homework #3`, or `"$\beta$"`.
_WELL_FORMED = re.compile(
    r"""(?: '([^']|'')*' | "([^"\\]|\\["\\]|\\u[0-9a-fA-F]{4})*" | (?!.*\]\ +\w)\[.*\] | \{.*\}
    | [>|][-+\d]* | [!&]\w+(\ .*)? | \*\w+ | \#(?!\d).*
    | (?!-\ )[^'"\[\]{}>|*&!%@`,\#]((?!:\ |\ \#|:$).)*? )(\ +\#(?!\d).*)?""",
    re.VERBOSE,
)


def split(text: str) -> tuple[str, str]:
    """The front matter and the rest. Both keep their line numbers."""
    if not (found := _FRONT_MATTER.match(text)):
        return "", text
    return blank(text[: found.start(1)]) + found[1], blank(found[0]) + text[found.end() :]


def entries(front_matter: str, path: str) -> list[tuple[yaml.Node, yaml.Node]]:
    """Each key and its value, as typed: `1.10` is no number, and no tag is acted on."""

    def quoted(entry: re.Match[str]) -> str:
        text = re.sub(r"""^(["'])(.*)\1$""", r"\2", entry[2]).replace("'", "''")
        return f"{entry[1]}: {entry[2]}" if _WELL_FORMED.fullmatch(entry[2]) else f"{entry[1]}: '{text}'"

    try:
        root = yaml.compose(_ONE_LINE.sub(quoted, re.sub(r"[^\S\n]", " ", front_matter)), yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        place = f"{path}:{mark.line + 1}" if mark else path
        raise DeriveError(f"the front matter is not YAML: {cause}", place) from error
    return root.value if isinstance(root, yaml.MappingNode) else []


def text_of(node: yaml.Node) -> str:
    """A value on one line. A list is joined with commas, and a person is known by their name."""
    if isinstance(node, yaml.SequenceNode):
        return ", ".join(filter(None, map(text_of, node.value)))
    if isinstance(node, yaml.MappingNode):
        return " ".join(text_of(v) for key, v in node.value if key.value in ("name", "given", "family"))
    return " ".join(node.value.split())


def written(pairs: list[tuple[yaml.Node, yaml.Node]]) -> str:
    """Front matter with these entries."""
    root = yaml.MappingNode("tag:yaml.org,2002:map", pairs, flow_style=False)
    return f"---\n{yaml.serialize(root, allow_unicode=True)}---" if pairs else ""
