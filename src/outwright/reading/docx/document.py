"""A Word file as a document."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from outwright.document import Document
from outwright.reading.archives import Archive
from outwright.reading.blocks import Block, BlockKind, build, lay_out, note_block, table_text
from outwright.reading.docx.parts import Paragraph, Table, WordFile, paragraphs
from outwright.reading.headings import is_caption, is_label, is_numbered, names_contents
from outwright.reading.typed_headings import mark_headings
from outwright.text.sentences import unwrap

_CODE_STYLE = regex.compile(r"(?i)\bcode\b|preformatted|^macro$")
_DISPLAY_STYLE = regex.compile(r"(?i)subtitle|caption|author|date|(?:intense )?quote")
_TITLE_SIZE = 1.5
_LONGEST_LINE = 120
"""In characters, of a heading or title that is known only by its looks."""


@dataclass(frozen=True, slots=True)
class _Set:
    """A block, with the type that it is set in if that might make it a heading."""

    block: Block
    looks: tuple[int, bool] = (0, False)


def read_docx(archive: Archive) -> Document:
    word = WordFile(archive)
    found = [each for each in _Reader(word).blocks(word.content(word.body)) if each.block.text.strip()]
    if any(each.block.kind == "heading" for each in found):
        return build(*lay_out(_titled_by_looks(found)), word.title)
    text, blocks = lay_out(_headed_by_looks(found))
    return build(text, mark_headings(text, blocks), word.title)


class _Reader:
    def __init__(self, word: WordFile) -> None:
        self.word = word
        self.cited: Counter[str] = Counter()

    def blocks(self, content: Iterable[Paragraph | Table]) -> Iterator[_Set]:
        for each in content:
            if isinstance(each, Paragraph):
                yield from _paragraph(each)
            elif all(len(row) == 1 for row in each) or any(map(_heading_level, paragraphs([each]))):
                # The table is only a frame.
                yield from self.blocks(inner for row in each for cell in row for inner in cell)
                continue
            else:
                yield _Set(Block("table", table_text(map(_text, row) for row in each)))
            yield from self.notes(paragraphs([each]))

    def notes(self, citing: Iterable[Paragraph]) -> Iterator[_Set]:
        for kind, key in (note for paragraph in citing for note in paragraph.notes):
            if (note := self.word.notes.pop((kind, key), None)) is not None:
                self.cited[kind] += 1
                yield _Set(note_block(str(self.cited[kind]), _text(self.word.content(note))))


def _text(content: Iterable[Paragraph | Table]) -> str:
    return unwrap(" ".join(paragraph.text for paragraph in paragraphs(content)))


def _heading_level(paragraph: Paragraph) -> int | None:
    """Pasting can leave an outline level on ordinary text, which only its wording then tells from a heading."""
    text = paragraph.text.strip()
    is_stray = (
        paragraph.style.lower() == "normal" and text.endswith((".", ";", ",")) and not is_numbered(text)
    )
    return None if is_stray else paragraph.heading_level


def _paragraph(paragraph: Paragraph) -> Iterator[_Set]:
    text, level = paragraph.text, _heading_level(paragraph)
    inked = [] if _DISPLAY_STYLE.fullmatch(paragraph.style) else paragraph.runs
    looks = min(((run.size, run.bold) for run in inked if run.text.strip()), default=(0, False))
    if paragraph.lists_contents or (level and names_contents(text)):
        return
    if paragraph.is_title:
        yield _Set(Block("title", unwrap(text)))
    elif level and len(text) < 300:
        yield _Set(Block("heading", unwrap(text), level=level), looks)
    elif _CODE_STYLE.search(paragraph.style):
        yield _Set(Block("code", text))
    else:
        kind: BlockKind = "item" if paragraph.is_item else "prose"
        for part in regex.split(r"\n\s*\n", text):
            yield _Set(Block(kind, unwrap(part)), looks)


def _titled_by_looks(found: Sequence[_Set]) -> list[Block]:
    """Blocks, of which the first is the title if its type is far larger than any other's."""
    first, *rest = found
    is_title = (
        first.looks[0] >= _TITLE_SIZE * max((each.looks[0] for each in rest), default=math.inf)
        and len(first.block.text) < _LONGEST_LINE
        and not is_numbered(first.block.text)
        and any(each.block.kind == "heading" for each in rest)
        and all(each.block.kind != "title" for each in rest)
    )
    return [replace(first.block, kind="title") if is_title else first.block, *(each.block for each in rest)]


def _headed_by_looks(found: Sequence[_Set]) -> list[Block]:
    """Blocks for an author who made headings by setting short lines large or bold."""
    amounts: Counter[tuple[int, bool]] = Counter()
    for each in found:
        amounts[each.looks] += len(each.block.text) * bool(each.looks[0])
    body = max(amounts, key=amounts.__getitem__, default=(0, False))
    return [
        replace(each.block, kind="heading", level=-2 * each.looks[0] - each.looks[1])
        if each.looks > body
        and len(each.block.text) < _LONGEST_LINE
        and is_label(each.block.text)
        and not is_caption(each.block.text)
        else each.block
        for each in found
    ]
