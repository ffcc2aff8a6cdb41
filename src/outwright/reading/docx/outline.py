"""A Word outline as it would be typed, so that one parser reads both real lists and typed numbers."""

from itertools import takewhile

from outwright.outlines.limits import check_lines
from outwright.outlines.markdown import escape_inline
from outwright.reading.archives import Archive
from outwright.reading.docx.parts import Paragraph, WordFile, paragraphs

_TWIPS_PER_SPACE = 180


def typed_outline(archive: Archive) -> str:
    word = WordFile(archive)
    check_lines(sum(1 for _ in word.body.iter("{*}p")))
    return "\n".join(_typed(each) for each in paragraphs(word.content(word.body)) if not each.lists_contents)


def _typed(paragraph: Paragraph) -> str:
    typed, level = paragraph.text, paragraph.heading_level
    text = escape_inline(typed)
    if not text:
        return ""
    if paragraph.is_title:
        return f"# {text}"
    if level:
        return f"{'#' * (level + 1)} {text}" if level < 6 else f"{'  ' * (level - 1)}- **{text}**"
    bold = "".join(
        run.text for run in takewhile(lambda run: run.bold or not run.text.strip(), paragraph.runs)
    )
    if bold.strip():
        rest = typed[len(bold) :]
        gap = " " if bold[-1].isspace() or rest[:1].isspace() else ""
        text = f"**{escape_inline(bold)}**{gap}{escape_inline(rest)}"
    if paragraph.is_item:
        # "List Bullet 2" and its like are one-level lists, whose names tell their depth.
        style = paragraph.style.lower()
        named = int(style[-1]) - 1 if style.startswith("list") and style[-1] in "23456789" else 0
        return f"{'    ' * min(paragraph.number('ilvl') or named, 8)}- {text}"
    if "\n" in typed.strip():
        return typed
    indent = min((paragraph.number("ind") or 0) // _TWIPS_PER_SPACE, 80)
    return " " * indent + typed[: len(typed) - len(typed.lstrip(" \t"))] + text
