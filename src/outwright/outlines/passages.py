"""An outline's text cut into passages that cover it exactly once."""

from dataclasses import dataclass

from outwright.document import Source
from outwright.outlines.tree import Node, Outline


@dataclass(frozen=True, slots=True)
class Passage:
    path: tuple[Node, ...]
    """From the top to the innermost node that holds the passage. Empty for text outside every node."""
    start: int
    end: int


def passages(outline: Outline) -> list[Passage]:
    """Each stretch of text that belongs to a node and to none of its children, in order."""
    found: list[Passage] = []

    def visit(path: tuple[Node, ...], children: tuple[Node, ...], start: int, end: int) -> None:
        for child in children:
            found.append(Passage(path, start, child.start))
            visit((*path, child), child.children, child.start, child.end)
            start = child.end
        found.append(Passage(path, start, end))

    visit((), outline.nodes, 0, len(outline.text))
    return [passage for passage in found if passage.start < passage.end]


def _printed(text: str, start: int, end: int) -> tuple[int, int]:
    """The offsets of the first and last characters of a span that aren't white space."""
    while start < end - 1 and text[start].isspace():
        start += 1
    while end - 1 > start and text[end - 1].isspace():
        end -= 1
    return start, max(start, end - 1)


def page_range(outline: Outline, start: int, end: int) -> tuple[int, int] | None:
    """The first and last page of a span, counted from 1, if the source has pages."""
    first, last = map(outline.source.page_at, _printed(outline.text, start, end))
    return (first, last) if first and last else None


def time_range(outline: Outline, start: int, end: int) -> tuple[float, float] | None:
    """The seconds at which a span starts and the text after it starts, if the source has times."""
    source, size = outline.source, len(outline.text)
    first = source.time_at(_printed(outline.text, start, end)[0])
    if first is None:
        return None
    following = source.time_at(_printed(outline.text, end, size)[0]) if end < size else duration(source)
    return first, max(first, following or 0)


def duration(source: Source) -> float:
    return source.duration or source.cues[-1][1]


def clock(seconds: float) -> str:
    """m:ss, or h:mm:ss from one hour on."""
    minutes, second = divmod(int(seconds), 60)
    hour, minute = divmod(minutes, 60)
    return f"{hour}:{minute:02}:{second:02}" if hour else f"{minute}:{second:02}"
