"""Reading an outline from a file or from standard input."""

import io
import os
from itertools import takewhile
from typing import Any

from outwright.errors import InputError
from outwright.files import StrPath
from outwright.outlines.limits import check_count
from outwright.outlines.markdown import escape_inline
from outwright.outlines.parsing import parse_outline
from outwright.outlines.tree import Outline
from outwright.reading.source import decode, open_zip, read_bytes

_UNREADABLE = {b"%PDF-": "a PDF", b"{\\rtf": "RTF", b"\xd0\xcf\x11\xe0": "an old or encrypted Word file"}


def read_outline(path: StrPath) -> Outline:
    """The outline in a Word file, or in text that `parse_outline` reads. "-" is standard input."""
    name = "Standard input" if path == "-" else os.fspath(path)
    data = read_bytes(path)
    for signature, kind in _UNREADABLE.items():
        if data.startswith(signature):
            raise InputError(f"{name} is {kind}. Save the outline as text, Markdown, OPML or DOCX.")
    text = _word_as_text(data, name) if data.startswith(b"PK\x03\x04") else decode(data, name)
    try:
        return parse_outline(text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _word_as_text(data: bytes, name: str) -> str:
    """A Word outline as it would be typed, so that one parser reads both real lists and typed numbers."""
    import docx
    from docx.text.paragraph import Paragraph

    with open_zip(data, name):
        try:
            document = docx.Document(io.BytesIO(data))
        except (KeyError, ValueError, SyntaxError) as error:
            raise InputError(f"{name} is an archive, but not a Word document that can be read.") from error
    elements = document.element.body.xpath(".//w:p[not(ancestor::w:p)]")
    check_count(len(elements) // 4)
    styles: dict[str | None, list[Any]] = {}
    lines = []
    for element in elements:
        paragraph = Paragraph(element, document)
        if element.style not in styles:
            styles[element.style] = _inherited(paragraph.style)
        lines.append(_typed(element, styles[element.style]))
    return "\n".join(lines)


def _inherited(style: Any) -> list[Any]:
    chain: list[Any] = []
    while style is not None and style not in chain:
        chain.append(style)
        style = style.base_style
    return chain


def _typed(element: Any, styles: list[Any]) -> str:
    def setting(path: str) -> int | None:
        for holder in (element, *(style.element for style in styles)):
            for value in holder.xpath(f"w:pPr/{path}"):
                return int(value) if value.isdecimal() and len(value) < 9 else 0
        return None

    # Runs are looked for at any depth, to include links and tracked insertions.
    runs = element.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
    typed = "".join(run.text for run in runs)
    text = escape_inline(typed)
    if not text:
        return ""
    names = [(style.name or "").lower() for style in styles] or [""]
    level = setting("w:outlineLvl/@w:val")
    if names[0] == "title":
        return f"# {text}"
    if level is not None and level < 9:
        return f"{'#' * (level + 2)} {text}" if level < 5 else f"{'  ' * level}- **{text}**"
    bold = "".join(run.text for run in takewhile(_is_bold, runs))
    if bold.strip():
        rest = typed[len(bold) :]
        gap = " " if bold[-1].isspace() or rest[:1].isspace() else ""
        text = f"**{escape_inline(bold)}**{gap}{escape_inline(rest)}"
    indent = min((setting("w:ind/@w:left") or setting("w:ind/@w:start") or 0) // 180, 80)
    if setting("w:numPr/w:numId/@w:val"):
        # "List Bullet 2" and its like are one-level lists, whose names tell their depth.
        named = int(names[0][-1]) - 1 if names[0].startswith("list") and names[0][-1] in "23456789" else 0
        depth = min(setting("w:numPr/w:ilvl/@w:val") or named, 8)
        return f"{'    ' * depth}- {text}"
    if "\n" in typed.strip():
        return typed
    return " " * indent + typed[: len(typed) - len(typed.lstrip(" \t"))] + text


def _is_bold(run: Any) -> bool:
    bold = run.xpath("w:rPr/w:b[not(@w:val='0' or @w:val='false')] | w:rPr/w:rStyle[@w:val='Strong']")
    return bool(bold) or not run.text.strip()
