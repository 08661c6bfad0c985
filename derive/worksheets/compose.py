"""From a worksheet to the document that the writers read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from derive.errors import DeriveError, located
from derive.files import file_errors
from derive.reader.macros import Macro, scan, substitute
from derive.render.document import (
    PICTURE_KINDS,
    Block,
    Document,
    Picture,
    Worked,
    declarations,
    suited,
    worked,
)
from derive.render.givens import givens
from derive.render.lines import Line
from derive.render.prose import DISPLAYS, Prose, prose
from derive.render.steps_markdown import comments, escaped, phrase
from derive.steps import Working
from derive.terms import Context
from derive.terms.printer import Notation, latex
from derive.worksheets.numerics import instructed
from derive.worksheets.reading import Goal, Instruction, Worksheet
from derive.worksheets.settings import notation_of

_ANSWER_SPACE = (Line("", "", "x" * 40, "", blank=True),) * 3
_MOST_EXPANSIONS = 1000


def compose(worksheet: Worksheet, student: bool = False) -> Document:
    settings, (title, parts) = worksheet.settings, _titled(worksheet)
    name = worksheet.path.stem + "-student" * student
    document = Document(name, title, settings["author"], font=settings["font"])
    macros = {key: macro for part in parts if isinstance(part, Context) for key, macro in part.macros.items()}
    shown: list[str] = []
    for part in parts:
        if isinstance(part, Prose):
            with located(f"{worksheet.path}:{part.line}"):
                gather_pictures(part, worksheet.path.parent, document)
                document.blocks.append(without_macros(part, macros))
            continue
        context = part.context if isinstance(part, Goal) else part
        notation = suited(notation_of(settings), context)
        phrases = [item.phrase for item in givens(context, notation) if item.phrase]
        given, shown = _given(phrases, shown), phrases
        if not isinstance(part, Goal):
            document.blocks += prose(comments(declarations(context, notation))) + given if given else []
        else:
            blocks = list(_goal(part, worksheet, notation, student))
            steps = next(block for block in blocks if isinstance(block, Worked))
            document.blocks += [*prose(comments(steps.declarations)), *given, *blocks]
            shown += [name.phrase for name in givens(part.names, notation)]
    verdicts = {block.verdict for block in document.blocks if isinstance(block, Worked)}
    document.checked = max(verdicts, key=len, default="")
    return document


def _titled(worksheet: Worksheet) -> tuple[str, list[Prose | Context | Goal]]:
    """The title and the parts after it. An opening heading is the title if it is a `#`, or the only one."""
    title, parts = worksheet.settings["title"], worksheet.parts
    headings = [part for part in parts if isinstance(part, Prose) and part.node.type == "heading"]
    if headings and headings[0] is parts[0] and (headings[0].node.tag == "h1" or len(headings) == 1):
        opening = headings[0].node.children[0].content
        if title in ("", opening):
            return opening, parts[1:]
    return title or escaped(worksheet.path.stem), parts


def _given(phrases: list[str], shown: list[str]) -> list[Prose]:
    """What is newly declared. If something was withdrawn, all is said again but the definitions."""
    withdrawn = not set(shown) <= set(phrases)
    new = [text for text in phrases if text not in shown or (withdrawn and ":=" not in text)]
    if not new:
        return []
    listed = " and ".join(filter(None, [", ".join(new[:-1]), new[-1]]))
    return prose(phrase(f"{'Define' if all(':=' in text for text in new) else 'Given'} {listed}."))


def _goal(goal: Goal, worksheet: Worksheet, notation: Notation, student: bool) -> Iterator[Block]:
    steps = replace(worked(goal.derivation, notation, worksheet.settings["detail"]), name=goal.name)
    extras: list[Block] = []
    for instruction in goal.instructions:
        with located(f"{worksheet.path}:{instruction.line}"):
            if instruction.word == "blank":
                blanked = _blanked(worked(goal.derivation, notation).lines, goal, instruction)
                steps = replace(steps, lines=blanked) if student else steps
            elif instruction.word != "name":
                extras += instructed(goal, instruction, notation)
    for name in goal.names.definitions:
        steps = replace(steps, remarks=f"{steps.remarks} Call this ${latex(name, notation)}$.".strip())
    if goal.question:
        yield from prose(f"**Question {escaped(goal.question.id)}.** {phrase(_task(goal, notation))}")
    elif goal.verb == "prove":
        yield from prose(f"**Claim.** {phrase(f'${latex(goal.derivation.result, notation)}$')}.")
    if goal.question and student:
        yield Worked(_ANSWER_SPACE, declarations(goal.context, notation), name=goal.name)
    else:
        yield from [steps, *extras]


def _task(goal: Goal, notation: Notation) -> str:
    derivation: Working = goal.derivation
    asked = derivation.result if goal.verb == "prove" else derivation.question or derivation.steps[0].expr
    verb = {"prove": "Show that", "expand": "Expand", "simplify": "Simplify", "solve": "Solve"}.get(
        goal.verb, "Find"
    )
    return f"{verb} ${latex(asked, notation)}$."


def _blanked(lines: tuple[Line, ...], goal: Goal, instruction: Instruction) -> tuple[Line, ...]:
    numbers = instruction.text.replace(",", " ").split()
    if not numbers or not set(numbers) <= {str(number + 1) for number in range(len(lines))}:
        raise DeriveError(f"`blank` takes step numbers from 1 to {len(lines)}, as `derive steps` prints them")
    chosen = re.findall(r"\d+", " ".join(other.text for other in goal.instructions if other.word == "blank"))
    return tuple(
        replace(line, blank=True, substeps=()) if str(at) in chosen else line
        for at, line in enumerate(lines, 1)
    )


def gather_pictures(block: Prose, folder: Path, document: Document) -> None:
    for address in (str(node.attrs["src"]) for node in block.node.walk() if node.type == "image"):
        if urlsplit(address).netloc or address.startswith("data:"):
            raise DeriveError(
                f"save the picture {address[:60]} as a file beside the worksheet, and give its name"
            )
        path = folder / unquote(address)
        kind = path.suffix.lower()
        if not any(kind[1:] in kinds for kinds in PICTURE_KINDS.values()):
            raise DeriveError(f"save the picture {path.name} as PNG, JPEG, SVG or PDF")
        if not path.is_file():
            raise DeriveError(f"the picture {path} does not exist; give its path from the worksheet's folder")
        with file_errors(path):
            name = f"{document.name}/picture-{len(document.pictures) + 1}{kind}"
            document.pictures.setdefault(address, Picture(name, path.read_bytes(), path))


def without_macros(block: Prose, macros: dict[str, Macro]) -> Prose:
    """The prose with the worksheet's macros written out, as no other program knows them."""
    source = block.source
    for node in block.node.walk():
        if node.token and node.type in ("math_inline", *DISPLAYS):
            written, node.token.content = node.content, _expanded(node.content, macros)
            edge = "" if node.type == "amsmath" else "$"
            source = source.replace(edge + written + edge, edge + node.content + edge)
    return replace(block, source=source)


def _expanded(formula: str, macros: dict[str, Macro]) -> str:
    stack, texts, expansions = scan(formula)[::-1], [], 0
    while stack:
        token = stack.pop()
        if token.text not in macros:
            texts.append(token.text)
        elif (expansions := expansions + 1) > _MOST_EXPANSIONS:
            raise DeriveError(f"the macro {token.text} never stops expanding")
        else:
            stack += reversed(substitute(macros[token.text], token, stack))
    spaced = (
        " " * (before[-1:].isalpha() and text[0].isalpha()) + text
        for before, text in zip(["", *texts], texts)
    )
    return "".join(spaced) if expansions else formula
