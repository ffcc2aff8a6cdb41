"""An outline as one self-contained HTML page: the tree beside the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

from markdown_it import MarkdownIt

from outwright.outlines.passages import clock, page_range, time_range
from outwright.outlines.tree import Node, Outline
from outwright.pages import render_page
from outwright.text.language import detect_language
from outwright.text.sentences import unwrap
from outwright.text.words import count_words, folded_words

_FENCE = r"^ {0,3}(?P<fence>`{3,}+|~{3,}+)[^\n`]*\n(?P<code>.*?)(?:^ {0,3}(?P=fence)[`~]*|\Z)"
_BLOCK = re.compile(
    rf"{_FENCE}|^#{{1,6}} [^\n]*|(?:(?! {{0,3}}(?:```|~~~))[^\S\n]*+\S[^\n]*+(?:\n|\Z))++|[^\n]+",
    re.DOTALL | re.M,
)
_INLINE = MarkdownIt("zero").enable(["emphasis", "backticks", "escape", "entity", "link"])
_ITEM_START = re.compile(r"\n(?=[ \t]*(?:[-*+•>|#]|\d+[.)]))")


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    is_fixed: bool = False
    """Code or a table, whose columns matter."""


@dataclass(slots=True)
class Section:
    id: str
    node: Node
    place: str
    """The page or time at which it starts."""
    before: list[Block]
    """The parent's own text between the previous section and this one."""
    after: list[Block] = field(default_factory=list)
    children: list["Section"] = field(default_factory=list)


def to_html(outline: Outline) -> str:
    sections, rest = _sections(outline, outline.nodes, 0, len(outline.text), None, count(1))
    is_markdown = (outline.source.name or "").lower().endswith((".md", ".markdown"))
    words = count_words(outline.text)
    facts = [f"{words:,} words" if words else None, outline.detail, outline.style]
    return render_page(
        __package__,
        title=outline.title or outline.source.name or "Outline",
        language=detect_language(outline.text or " ".join(node.heading for node in outline.nodes)),
        facts=[fact for fact in facts if fact],
        inline=_INLINE.renderInline if is_markdown else None,
        has_text=bool(outline.text),
        sections=sections,
        rest=rest,
    )


def _sections(
    outline: Outline,
    nodes: tuple[Node, ...],
    start: int,
    end: int,
    heading: str | None,
    numbers: Iterator[int],
) -> tuple[list[Section], list[Block]]:
    """The sections for `nodes`, and the text between the last of them and `end`."""
    sections = []
    for node in nodes:
        before = _blocks(outline, start, node.start, heading)
        section = Section(f"s{next(numbers)}", node, _place(outline, node), before)
        section.children, section.after = _sections(
            outline, node.children, node.start, node.end, node.heading, numbers
        )
        sections.append(section)
        start, heading = node.end, None
    return sections, _blocks(outline, start, end, heading)


def _place(outline: Outline, node: Node) -> str:
    if times := time_range(outline, node.start, node.end):
        return clock(times[0])
    pages = page_range(outline, node.start, node.end)
    return f"p. {pages[0]}" if pages else ""


def _blocks(outline: Outline, start: int, end: int, heading: str | None) -> list[Block]:
    blocks = []
    for found in _BLOCK.finditer(outline.text[start:end]):
        lines = found[0].strip().split("\n")
        if found["fence"]:
            blocks.append(Block(found["code"].rstrip(), is_fixed=True))
        elif lines[0].startswith("|"):
            blocks.append(Block("\n".join(lines), is_fixed=True))
        elif max(map(len, lines)) > 130:
            blocks.extend(map(Block, lines))
        elif lines[0]:
            blocks.append(Block("\n".join(map(unwrap, _ITEM_START.split("\n".join(lines))))))
    # The page prints the title and the heading itself.
    for printed in (outline.title if start == 0 else None, heading):
        if printed and blocks and folded_words(blocks[0].text) == folded_words(printed):
            del blocks[0]
    return blocks
