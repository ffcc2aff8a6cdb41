"""The runs of a PDF's lines whose part in the text is known."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import regex

from outwright.reading.blocks import BlockKind
from outwright.reading.headings import named_rank
from outwright.reading.pdf.extract import Bookmark
from outwright.reading.pdf.lines import Line

MAX_HEADING_LINES = 4


@dataclass(frozen=True, slots=True)
class Marked:
    """A run of lines that is one block."""

    kind: BlockKind
    end: int
    level: int = 0
    wording: str | None = None
    """What its bookmark calls a heading that the page prints in capitals."""


@dataclass(slots=True)
class Structure:
    marked: dict[int, Marked] = field(default_factory=dict)
    """By the index of the first line."""
    unprinted: list[tuple[int, Bookmark]] = field(default_factory=list)
    """Bookmarks whose words aren't on the page, each with the line that it comes before."""
    taken: set[int] = field(default_factory=set)

    def mark(self, start: int, marked: Marked) -> None:
        self.marked[start] = marked
        self.taken.update(range(start, marked.end))


def run_text(lines: Sequence[Line], start: int, end: int) -> str:
    return " ".join(line.text for line in lines[start:end])


def is_bare_number(above: Sequence[Line], heading: Line) -> bool:
    """Whether the lines above a heading hold only its number, such as "Chapter 3"."""
    text = " ".join(line.text for line in above)
    bare = regex.fullmatch(r"第.{1,6}[章节部卷]|\p{Cased}+ \w+\.?", text) and named_rank(text) is not None
    return bool(bare) and above[0].page == heading.page and above[-1].size <= 1.1 * heading.size
