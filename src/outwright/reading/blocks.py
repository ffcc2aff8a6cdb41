"""The one way from a reader's blocks to a `Document`."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

import regex

from outwright.document import Document, Heading, Sentence, SentenceKind
from outwright.reading.contents import contents_lists
from outwright.reading.headings import settle_headings
from outwright.reading.limits import check_characters
from outwright.text.language import detect_language
from outwright.text.sentences import ends_sentence, sentence_spans, trimmed, unwrap

BlockKind = SentenceKind | Literal["heading", "title", "note", "contents"]
"""A note is a footnote, which belongs with the paragraph before it. A contents list gives no sentences."""

HIDDEN = "\0"
"""Stands in `Block.text` for each character of markup, so that offsets still match the source."""
_SHOWN = regex.compile(r"[^\0]+")
_CONTROLS = regex.compile(r"[\0-\x08\x0e-\x1f\x7f\xad\u200b\ufeff\ufffe\uffff]")
_NOT_SPACE = regex.compile(r"\S*")
_BYLINES, _BYLINE_LENGTH = 3, 40


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, list item, code block, table, heading or title, as a reader found it."""

    kind: BlockKind
    text: str
    start: int = 0
    level: int = 0
    """For a heading, any number that is lower for outer headings."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def plain(self) -> str:
        return _plain(self.text)


def clean(text: str) -> str:
    """Extracted text without control characters and soft hyphens."""
    return _CONTROLS.sub("", text)


def table_text(rows: Iterable[Iterable[str]]) -> str:
    """A table as one row a line."""
    return "\n".join(filter(None, (" | ".join(filter(None, row)) for row in rows)))


def note_block(number: str, text: str) -> Block:
    return Block("note", f"[{number}] {text}" if text else "")


def lay_out(blocks: Iterable[Block]) -> tuple[str, list[Block]]:
    """Join extracted blocks into one text, with blank lines between them, and give each its offset."""
    placed, start = [], 0
    for block in blocks:
        placed.append(replace(block, start=start))
        start += len(block.text) + 2
    return "\n\n".join(block.text.replace(HIDDEN, " ") for block in placed), placed


def assemble(blocks: Iterable[Block], title: str | None = None) -> Document:
    """The document made of extracted blocks. `title` is the one in the file's metadata."""
    return build(*lay_out(block for block in blocks if block.text.strip()), title)


def build(
    text: str, blocks: Sequence[Block], title: str | None = None, unprinted: Iterable[Heading] = ()
) -> Document:
    """The document for blocks that lie in `text`. `unprinted` are headings that take no room in it."""
    check_characters(len(text))
    blocks = _with_contents_marked([block for block in blocks if block.plain])
    if all(block.kind in ("heading", "title", "contents") for block in blocks):
        blocks = [replace(block, kind="prose") for block in blocks]
    language = detect_language(" ".join(block.text for block in blocks if block.kind != "code"))
    sentences = [sentence for block in blocks for sentence in _sentences(text, block, language)]
    printed = [Heading(b.plain, b.level, b.start, b.end) for b in blocks if b.kind == "heading"]
    title, headings = settle_headings(
        sorted([*unprinted, *printed], key=lambda heading: heading.start),
        marked_title=next((block.plain for block in blocks if block.kind == "title"), None),
        metadata_title=title,
        body_start=_body_start(sentences),
    )
    return Document(text, tuple(sentences), tuple(headings), title, language)


def _body_start(sentences: Sequence[Sentence]) -> int:
    """Where the text begins, after the few short lines that may give its author or date."""
    for sentence in sentences[:_BYLINES]:
        if sentence.kind != "prose" or ends_sentence(sentence.plain) or len(sentence.plain) > _BYLINE_LENGTH:
            return sentence.start
    return sentences[: _BYLINES + 1][-1].start if sentences else 0


def _with_contents_marked(blocks: list[Block]) -> list[Block]:
    headings = {i for i, block in enumerate(blocks) if block.kind == "heading"}
    for run in contents_lists([block.plain for block in blocks], headings) if headings else ():
        blocks[run.start : run.stop] = [replace(blocks[i], kind="contents") for i in run]
    return blocks


def _plain(text: str) -> str:
    return unwrap(clean(text))


def _sentences(text: str, block: Block, language: str) -> Iterator[Sentence]:
    if block.kind == "heading" or block.kind == "title" or block.kind == "contents":
        return
    first, last = trimmed(text, block.start, block.end)
    if block.kind == "code" or block.kind == "table":
        yield Sentence(first, last, block.plain, block.kind, opens_paragraph=True)
        return
    kind: SentenceKind = "item" if block.kind == "item" else "prose"
    if block.kind == "note":
        block = replace(block, text=block.text.partition(" ")[2].rjust(len(block.text), HIDDEN))
    shown, offset_of = _without_markup(block)
    spans = [(a, b, plain) for a, b in sentence_spans(shown, language) if (plain := _plain(shown[a:b]))]
    start = first
    for i, (_, closing, plain) in enumerate(spans):
        end = last
        if i + 1 < len(spans):
            end = offset_of(closing - 1) + 1
            end += len(_closing_markup(text[start:end], text[end : offset_of(spans[i + 1][0])]))
        opens = i == 0 and block.kind != "note"
        yield Sentence(*trimmed(text, start, end), plain, kind, opens)
        start = end


def _closing_markup(sentence: str, gap: str) -> str:
    """The part of the markup between two sentences that belongs to the first."""
    touching = _NOT_SPACE.findall(gap)[0]
    if touching != gap or gap.startswith(("]", "</", "[^")):
        return touching
    # With no space between them, as in Chinese, emphasis closes only if it was opened.
    return gap if gap and sentence.count(gap) % 2 else ""


def _without_markup(block: Block) -> tuple[str, Callable[[int], int]]:
    """The block's visible text, and a map from its offsets to the document's."""
    runs = list(_SHOWN.finditer(block.text))
    starts = [0, *accumulate(len(run[0]) for run in runs)]

    def offset_of(index: int) -> int:
        run = bisect_right(starts, index) - 1
        return block.start + runs[run].start() + index - starts[run]

    return "".join(run[0] for run in runs), offset_of
