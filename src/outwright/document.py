"""A document as every other part sees it: one text, with half-open code-point offsets into it."""

from bisect import bisect_right
from dataclasses import dataclass
from typing import Literal

SentenceKind = Literal["prose", "item", "code", "table"]


@dataclass(frozen=True, slots=True)
class Sentence:
    """The smallest piece that a section can start at. A code block or a table is one piece."""

    start: int
    end: int
    plain: str
    """The words without markup or line breaks, as a model should read them."""
    kind: SentenceKind = "prose"
    opens_paragraph: bool = False


@dataclass(frozen=True, slots=True)
class Heading:
    """One of the author's headings. A bookmark that isn't printed in the text has `start == end`."""

    text: str
    level: int
    """1 for the outermost, with no level skipped on the way down."""
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Source:
    """Where a text came from, and how its offsets map to pages or times there."""

    name: str | None = None
    page_starts: tuple[int, ...] = ()
    """The offset at which each page begins."""
    cues: tuple[tuple[int, float], ...] = ()
    """The offset and the second at which each subtitle begins."""
    duration: float | None = None

    def page_at(self, offset: int) -> int | None:
        """The 1-based page that holds `offset`, if the source has pages."""
        return max(1, bisect_right(self.page_starts, offset)) if self.page_starts else None

    def time_at(self, offset: int) -> float | None:
        """The second at which the subtitle holding `offset` begins, if the source has times."""
        if not self.cues:
            return None
        return self.cues[max(0, bisect_right(self.cues, offset, key=lambda cue: cue[0]) - 1)][1]


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its sentences and headings, each in order. No sentence overlaps a heading or the title."""

    text: str
    sentences: tuple[Sentence, ...]
    headings: tuple[Heading, ...] = ()
    title: str | None = None
    """The author's title, which is not among `headings`."""
    language: str = "en"
    """An ISO 639-1 code."""
    source: Source = Source()
