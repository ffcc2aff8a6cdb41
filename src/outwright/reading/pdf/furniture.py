"""What is printed on a page without being part of its text: running headers, footers and page numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import regex

from outwright.reading.pdf.lines import Line

NUMBER_WORDS = ("chapter", "appendix", "part")
"""Words that some books set on a line of their own, above a chapter's number."""

_PAGE_NUMBER = regex.compile(
    r"(?i)[\s\p{Pd}\[(]*(?:page|seite|página|第)?\s*(?:\d{1,4}|(?=[ivx])x{0,3}(?:ix|iv|v?i{0,3}))"
    r"(?:\s*(?:/|of|von|de)\s*\d+)?\s*页?[\s\p{Pd}\])]*"
)
_NUMBER = regex.compile(r"(?<!\d)\d{1,4}(?!\d)")


def body_size(lines: Iterable[Line]) -> float:
    """The type size in which most of the text is set."""
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text) * (1 if line.fixed else 10)
    return max(sizes, key=sizes.__getitem__, default=0)


def without_furniture(pages: Sequence[Sequence[Line]]) -> list[Line]:
    """All the lines that belong to the text, in reading order."""
    body = body_size(line for page in pages for line in page)
    edges = [line for page in pages for line in _at_edges(page, body)]
    pages_with: defaultdict[object, set[int]] = defaultdict(set)
    for line in edges:
        for key in _repeats(line, body):
            pages_with[key].add(line.page)
    enough = 2 if len(pages) <= 5 else 3
    furniture = {
        line
        for line in edges
        if (_PAGE_NUMBER.fullmatch(line.text) and line.size < 1.3 * body)
        or any(len(pages_with[key]) >= enough for key in _repeats(line, body))
    }
    # Where a strip of the page holds mostly furniture, the rest is too: the header of a short chapter, say.
    everything = Counter(_strip(line) for page in pages for line in page)
    known = Counter(_strip(line) for line in furniture)
    strips = {strip for strip, count in known.items() if count >= max(3, everything[strip] / 2)}
    furniture |= {line for line in edges if _strip(line) in strips}
    # On a full page no gap sets the header off, but it is the same line in the same place.
    same = {(_strip(line), _NUMBER.sub("", line.text)) for line in furniture}
    return [line for page in pages for line in page if (_strip(line), _NUMBER.sub("", line.text)) not in same]


def _strip(line: Line) -> tuple[int, float]:
    return round(line.y / 2), line.size


def _at_edges(page: Sequence[Line], body: float) -> Iterator[Line]:
    """The top and bottom few lines, where a gap sets them off from the rest."""
    downwards = sorted(page, key=lambda line: -line.y)
    for lines in (downwards, downwards[::-1]):
        gaps = [i for i in range(1, min(4, len(lines))) if abs(lines[i].y - lines[i - 1].y) > 1.7 * body]
        near = [i for i in gaps if abs(lines[i - 1].y - lines[0].y) < 2.5 * body]
        yield from lines[: max(near, default=int(len(lines) == 1))]


def _repeats(line: Line, body: float) -> Iterator[object]:
    """Keys that a running line shares with those on other pages: its words, or a number that counts pages."""
    if line.size < 1.25 * body and line.text.casefold() not in NUMBER_WORDS:
        yield _strip(line), line.text
        words = _NUMBER.sub("", line.text)
        for number in _NUMBER.finditer(line.text):
            counted = _strip(line), int(number[0]) - line.page
            yield counted, words
            if not line.bold and (number.end() == len(line.text) or line.text.startswith(number[0] + " ")):
                yield counted
