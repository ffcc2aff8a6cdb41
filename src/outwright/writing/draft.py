"""A written text, and putting it together from its parts."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from outwright.errors import InputError
from outwright.inputs import one_of
from outwright.outlines.markdown import heading_line
from outwright.outlines.tree import Outline
from outwright.text.words import count_words
from outwright.writing.brief import MOST_WORDS, Brief, make_brief

_DEEPEST_HEADING = 6

PartWatcher = Callable[[int, str, bool], None]
"""Given a point's number, its whole part as it now stands, and whether that is final."""


@dataclass(frozen=True)
class Part:
    """Where one point is told, as half-open offsets into the text."""

    point: str
    start: int
    end: int
    met: bool


@dataclass
class Usage:
    prompt_tokens: int = 0
    completion_tokens: int = 0
    calls: int = 0


@dataclass(frozen=True)
class Draft:
    text: str
    """Markdown: the outline's title and headings, and paragraphs."""
    sections: tuple[Part, ...]
    usage: Usage

    @property
    def words(self) -> int:
        return count_words(self.text)

    @property
    def unmet(self) -> list[str]:
        """The points that the writer's own check didn't find in their parts."""
        return [section.point for section in self.sections if not section.met]

    def to_dict(self) -> dict[str, Any]:
        sections = [asdict(section) for section in self.sections]
        return {"text": self.text, "words": self.words, "sections": sections, "usage": asdict(self.usage)}

    def render(self, format: Literal["md", "json"] = "md") -> str:
        one_of("format", format, ["md", "json"])
        return json.dumps(self.to_dict(), ensure_ascii=False, indent=2) if format == "json" else self.text


class Manuscript:
    """The text so far. It only grows, so what has been streamed is never taken back."""

    def __init__(
        self, brief: Brief, on_text: Callable[[str], None] | None, on_part: PartWatcher | None = None
    ) -> None:
        self._brief, self._on_text, self.on_part = brief, on_text, on_part
        self._chunks: list[str] = []
        self._length = 0
        self._spans: list[tuple[int, int]] = []

    def add(self, number: int, prose: str, runs_on: bool = False) -> None:
        """Add prose for point `number`: the last one added to, or the next. `runs_on` keeps to the paragraph."""
        if number == len(self._spans):
            title = self._brief.task.title
            for level, heading in ([(1, title)] if title and not number else []) + [
                *self._brief.points[number].headings
            ]:
                self._append(heading_line(heading, min(level, _DEEPEST_HEADING)), "\n\n")
                runs_on = False
            self._spans.append((self._length, self._length))
        if prose:
            self._append(prose, sentence_gap(self._brief.task.language) if runs_on else "\n\n")
            start, end = self._spans[number]
            self._spans[number] = (self._length - len(prose) if start == end else start, self._length)

    def _append(self, text: str, gap: str) -> None:
        chunk = gap + text if self._length else text
        self._chunks.append(chunk)
        self._length += len(chunk)
        if self._on_text:
            self._on_text(chunk)

    def parts(self) -> list[str]:
        text = "".join(self._chunks)
        return [text[start:end] for start, end in self._spans]

    def finish(self, met: Sequence[bool], usage: Usage) -> Draft:
        rows = zip(self._brief.points, self._spans, met, strict=True)
        return Draft("".join(self._chunks), tuple(Part(p.claim, *span, ok) for p, span, ok in rows), usage)


def assemble(outline: Outline, parts: Sequence[str]) -> str:
    """The Markdown of a text with these `parts`, one for each point, under the outline's headings."""
    brief = make_brief(outline, None, "article", MOST_WORDS)
    if len(parts) != len(brief.points):
        raise InputError(f"The outline has {len(brief.points)} points, but there are {len(parts)} parts.")
    manuscript = Manuscript(brief, None)
    for number, part in enumerate(parts):
        manuscript.add(number, part.strip())
    return manuscript.finish([True] * len(parts), Usage()).text


def sentence_gap(language: str) -> str:
    return "" if language in ("zh", "ja") else " "
