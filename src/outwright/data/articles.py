"""A document as a training example: its text without headings, and the tree that was taken out."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

from outwright.data.dataset import Unusable
from outwright.data.sources import Record
from outwright.document import Document, Heading, Sentence
from outwright.errors import InputError
from outwright.outlines.markdown import one_line
from outwright.outlines.tree import STYLES
from outwright.reading.headings import heading_key, names_contents
from outwright.rows import cell_text
from outwright.text.words import count_words

_MAX_DEPTH = 20
_POINT_WORDS = range(5, 61)


@dataclass(frozen=True, slots=True)
class Part:
    headings: dict[str, str]
    """By style. An author's heading is the same in both."""
    point: str | None
    span: range
    """The indices of its sentences."""
    children: tuple["Part", ...]


@dataclass(frozen=True, slots=True)
class Article:
    text: str
    document: Document
    """Its sentences are those of `text`, but their offsets are the source's."""
    parts: tuple[Part, ...]
    is_labelled: bool
    """Whether the tree came as labels in both styles, and not from the author's headings."""

    def cleaned(self, text: str, clean: Callable[[str], str]) -> "Article":
        """With `text` in place of its own, and every sentence and label passed through `clean`."""

        def part(old: Part) -> Part:
            headings = {style: clean(heading) for style, heading in old.headings.items()}
            return Part(headings, old.point and clean(old.point), old.span, tuple(map(part, old.children)))

        sentences = tuple(
            replace(sentence, plain=clean(sentence.plain)) for sentence in self.document.sentences
        )
        document = replace(self.document, sentences=sentences)
        return Article(text, document, tuple(map(part, self.parts)), self.is_labelled)


def walk(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        yield from walk(part.children)


def is_labelled_tree(record: Record) -> bool:
    return record.text_column == "paragraphs" and bool(record.row.get("sections"))


def read_article(record: Record) -> Article:
    if is_labelled_tree(record):
        return _labelled(record)
    source = record.document()
    kept = _without_contents(source)
    if not kept:
        raise Unusable("no text")
    document = replace(source, sentences=tuple(source.sentences[index] for index in kept))
    parts = _author_parts(document, [h for h in source.headings if h.text.strip()], len(kept))
    while len(parts) == 1 and parts[0].children:
        parts = parts[0].children
    return Article(text_of(source, kept), document, parts, is_labelled=False)


def text_of(document: Document, chosen: Sequence[int]) -> str:
    """The chosen sentences as they were written, with nothing that lay between them but layout."""
    sentences = document.sentences
    heading_starts = [heading.start for heading in document.headings]
    pieces = [document.text[sentences[chosen[0]].start : sentences[chosen[0]].end]]
    for before, index in pairwise(chosen):
        end, sentence = sentences[before].end, sentences[index]
        has_heading = bisect_left(heading_starts, end) < bisect_left(heading_starts, sentence.start)
        gap = "\n\n" if has_heading or index > before + 1 else document.text[end : sentence.start]
        pieces += [gap, document.text[sentence.start : sentence.end]]
    return "".join(pieces)


def _without_contents(document: Document) -> list[int]:
    """The sentences outside any table of contents, which would give the answer away."""
    keys = {heading_key(heading.text) for heading in document.headings} - {""}
    digitless = {key.strip("0123456789") for key in keys} - {""}

    def is_heading(line: str) -> bool:
        key = heading_key(line)
        return key in keys or key.strip("0123456789") in digitless

    def lists_headings(sentence: Sentence) -> bool:
        """A PDF's contents come as one block."""
        lines = list(filter(str.strip, document.text[sentence.start : sentence.end].splitlines()))
        return len(lines) > 2 and 2 * sum(map(is_heading, lines)) > len(lines)

    repeats = [False, *(s.opens_paragraph and is_heading(s.plain) for s in document.sentences), False]
    return [
        index
        for index, sentence in enumerate(document.sentences)
        if not (repeats[index + 1] and (repeats[index] or repeats[index + 2]))
        and not (repeats[index + 2 : index + 4] == [True, True] and names_contents(sentence.plain))
        and not lists_headings(sentence)
    ]


def _author_parts(document: Document, headings: Sequence[Heading], end: int) -> tuple[Part, ...]:
    """The sections under `headings` that have any text. The last runs to the sentence `end`."""
    tops: list[int] = []
    for index, heading in enumerate(headings):
        if not tops or heading.level <= headings[tops[-1]].level:
            tops.append(index)
    starts = [bisect_left(document.sentences, headings[top].start, key=lambda s: s.start) for top in tops]
    parts = []
    for (top, next_top), (first, last) in zip(pairwise([*tops, None]), pairwise([*starts, end]), strict=True):
        assert top is not None
        heading = headings[top]
        if first < last and not names_contents(heading.text):
            children = _author_parts(document, headings[top + 1 : next_top], last)
            point = None if children else _lead(document.sentences[first:last])
            parts.append(Part(dict.fromkeys(STYLES, heading.text), point, range(first, last), children))
    return tuple(parts)


def _lead(sentences: Sequence[Sentence]) -> str | None:
    """The first sentence that can stand alone as a point."""
    whole = (s.plain for s in sentences if s.kind == "prose" and not s.plain.endswith((":", "：")))
    return next((text for text in whole if count_words(text) in _POINT_WORDS), None)


def _labelled(record: Record) -> Article:
    try:
        paragraphs, sections = (_decoded(record.row[column]) for column in ("paragraphs", "sections"))
        texts = [cell_text({"paragraphs": paragraph}, "paragraphs").strip() for paragraph in paragraphs]
        document = Record(record.id, {"text": texts}, "text").document()
        offsets = accumulate((len(text) + 2 for text in texts), initial=0)
        firsts = [bisect_left(document.sentences, offset, key=lambda s: s.start) for offset in offsets]
        parts = _labelled_parts(sections, range(len(texts)), firsts, depth=1)
    except Unusable:
        raise
    except (InputError, ValueError, RecursionError) as error:
        raise Unusable("a malformed tree", str(error)) from error
    return Article("\n\n".join(texts), document, parts, is_labelled=True)


def _decoded(value: Any) -> list[Any]:
    value = json.loads(value) if isinstance(value, str) else value
    if not isinstance(value, list):
        raise ValueError("paragraphs, sections and children must be lists")
    return value


def _labelled_parts(sections: Any, within: range, firsts: Sequence[int], depth: int) -> tuple[Part, ...]:
    """`within` holds paragraph indices, and `firsts` the first sentence of each paragraph."""
    if depth > _MAX_DEPTH or not all(isinstance(section, dict) for section in _decoded(sections)):
        raise ValueError(f"each section must be an object, at most {_MAX_DEPTH} levels deep")
    sections = _decoded(sections)
    starts = [section.get("start") for section in sections]
    if not all(isinstance(start, int) and start in within for start in starts) or starts != sorted(
        set(starts)
    ):
        raise ValueError(f"the starts {starts} must rise, from paragraph {within.start} to {within.stop - 1}")
    parts = []
    for section, (start, stop) in zip(sections, pairwise([*starts, within.stop]), strict=True):
        headings = {style: one_line(cell_text(section, style)) for style in STYLES}
        span = range(firsts[start], firsts[stop])
        if not all(headings.values()) or not span:
            raise ValueError(
                f"the section at paragraph {start} needs text, and objective and literary headings"
            )
        children = _labelled_parts(section.get("children") or [], range(start, stop), firsts, depth + 1)
        parts.append(Part(headings, one_line(cell_text(section, "point")) or None, span, children))
    return tuple(parts)
