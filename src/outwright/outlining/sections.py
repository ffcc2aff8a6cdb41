"""The tree of sections that every detail and style of a document shares."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from outwright.document import Heading
from outwright.outlines.tree import Detail
from outwright.outlining.boundaries import Boundaries
from outwright.outlining.passages import Passages
from outwright.reading.headings import is_only_number, names_reference_list
from outwright.text.words import count_words

_SHORTEST_SECTION = 45
_SHORTEST_PREFACE = 12
"""Fewer words before the first heading are a byline or a date, and join the first section."""
_BOOK_WORDS = 18_000
_LONG = 1.7
"""A section this many times the usual size is divided."""
_HEADING_WORDS = 3


@dataclass(eq=False)
class Section:
    span: range
    """Its sentences, with those of its children."""
    start: int
    authors_heading: str | None = None
    children: list["Section"] = field(default_factory=list)
    heading: str | None = None
    point: str | None = None
    number: str | None = None
    """An author's heading such as "IV", which needs a name after it."""


def walk(sections: Sequence[Section]) -> Iterator[Section]:
    """Level by level, so that what is decided for a section never depends on the detail below it."""
    while sections:
        yield from sections
        sections = [child for section in sections for child in section.children]


def find_sections(passages: Passages, detail: Detail, use_headings: bool = True) -> list[Section]:
    """The document's sections, as deep as `detail` goes."""
    everything = range(len(passages.sentences))
    total = passages.size(everything)
    levels = 3 if total >= _BOOK_WORDS else 2
    depth = {"concise": 1, "moderate": levels, "comprehensive": math.inf}[detail]
    # Sections grow with the square root of the text: about 130 words in 800, and 2,000 in 200,000.
    usual = max(_SHORTEST_SECTION, min(4.5 * math.sqrt(total), total / 7))
    headings = passages.document.headings if use_headings else ()
    if not headings:
        return _pruned(_unheaded(passages, everything, usual, levels), depth)

    sections = _authors_sections(passages, headings)
    preface = range(sections[0].span.start)
    if passages.size(preface) >= 6 * usual:
        sections[:0] = _unheaded(passages, preface, usual, 2)
    elif passages.size(preface) >= _SHORTEST_PREFACE:
        sections.insert(0, Section(preface, 0))
    usual = _size_that_doubles(passages, sections, usual)
    long = [section for section in _above(sections, depth) if _parts(passages, section, usual) > 1]
    passages.prepare([_own_span(section) for section in long])
    for section in long:
        parts = Boundaries(passages, _own_span(section)).cut(_parts(passages, section, usual))
        section.children[:0] = [Section(part, passages.sentences[part.start].start) for part in parts]
    return _pruned(sections, depth)


def new_section(passages: Passages, span: range) -> Section:
    """A section that takes in any headings that stand just before its first sentence."""
    headings, sentences = passages.document.headings, passages.sentences
    after = sentences[span.start - 1].end if span.start else 0
    first = bisect_left(headings, after, key=lambda heading: heading.start)
    return Section(span, min([sentences[span.start].start, *(h.start for h in headings[first : first + 1])]))


def _authors_sections(passages: Passages, headings: Sequence[Heading]) -> list[Section]:
    starts = [sentence.start for sentence in passages.sentences]
    top: list[Section] = []
    path: list[Section] = []
    # The "C" and the "I" of a glossary are no numbers.
    is_lettered = any(len(heading.text) == 1 and not is_only_number(heading.text) for heading in headings)
    for heading in headings:
        first = bisect_left(starts, heading.start)
        while len(path) >= heading.level:
            closed = path.pop()
            closed.span = range(closed.span.start, first)
        section = Section(range(first, len(starts)), heading.start, heading.text)
        (path[-1].children if path else top).append(section)
        path.append(section)
    for section in walk(top):
        text = section.authors_heading or ""
        if section.span and is_only_number(text) and not (is_lettered and len(text) == 1):
            section.number, section.authors_heading = text, None
    return top


def _own_span(section: Section) -> range:
    """The sentences before the section's first child."""
    return range(section.span.start, section.children[0].span.start) if section.children else section.span


def _parts(passages: Passages, section: Section, usual: float) -> int:
    """About how many pieces the section's own text should make."""
    if names_reference_list(section.authors_heading or ""):
        return 1
    span = _own_span(section)
    times = passages.size(span) / usual
    return max(1, min(round(times), len(span) // 2)) if times >= _LONG else 1


def _size_that_doubles(passages: Passages, sections: list[Section], usual: float) -> float:
    """A section size at which the second level adds as many words as the first has, if the text allows."""

    def heading_words(some: Sequence[Section]) -> float:
        own = sum(count_words(s.authors_heading or s.number or "") for s in some) * passages.scale
        return own + _HEADING_WORDS * sum(s.authors_heading is None for s in some)

    lacking = 1.15 * heading_words(sections) - sum(heading_words(section.children) for section in sections)
    while usual * 0.9 >= _SHORTEST_SECTION:
        counts = [_parts(passages, section, usual) for section in sections]
        if _HEADING_WORDS * sum(count for count in counts if count > 1) >= lacking:
            break
        usual *= 0.9
    return usual


def _unheaded(passages: Passages, span: range, usual: float, levels: int) -> list[Section]:
    count = min(round(passages.size(span) / usual), len(span) // 2)
    if count < 2:
        return [Section(span, 0)]
    boundaries = Boundaries(passages, span)
    leaves = boundaries.cut(count)
    if levels == 3:
        fewest = max(8, round(math.sqrt(len(leaves))))
        return _nested(passages, boundaries, leaves, (fewest, fewest + 2), levels)
    most = min(8, len(leaves) // 2)
    return _nested(passages, boundaries, leaves, (min(most, max(3, round(len(leaves) / 4))), most), levels)


def _nested(
    passages: Passages, boundaries: Boundaries, leaves: list[range], counts: tuple[int, int], levels: int
) -> list[Section]:
    if levels == 1 or len(leaves) < 4:
        return [new_section(passages, leaf) for leaf in leaves]
    sections = [new_section(passages, group) for group in boundaries.group(leaves, *counts)]
    for section in sections:
        inside = [leaf for leaf in leaves if leaf.start in section.span]
        if len(inside) > 1:
            counts = (max(2, len(inside) // 4), len(inside) // 2)
            section.children = _nested(passages, boundaries, inside, counts, levels - 1)
    return sections


def _above(sections: Sequence[Section], depth: float) -> Iterator[Section]:
    """The sections whose children would still show at `depth`."""
    if depth > 1:
        for section in sections:
            yield section
            yield from _above(section.children, depth - 1)


def _pruned(sections: list[Section], depth: float) -> list[Section]:
    for section in sections:
        section.children = _pruned(section.children, depth - 1) if depth > 1 else []
    return sections
