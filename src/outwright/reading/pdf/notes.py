"""Footnotes, taken from the foot of the page so that they neither split a sentence nor join the next section."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex

from outwright.reading.pdf.furniture import body_size
from outwright.reading.pdf.lines import DIGITS, Line

# PDFium doesn't always show that a figure is raised, but a number alone after a stop is a mark too.
_AFTER_A_STOP = regex.compile(rf"(?<=\D[.,:)。，：] ?){DIGITS.pattern}(?= \p{{Lu}}| ?\p{{Han}}|$)")


@dataclass(frozen=True, slots=True)
class Note:
    number: str
    lines: list[Line]


def without_notes(lines: Sequence[Line]) -> tuple[list[Line], dict[int, list[Note]]]:
    """The other lines without their footnote marks, and the notes by the index of the line that cites them.

    Small type is a note only if it opens with a number that is marked in a line above it on the page.
    """
    small = 0.95 * body_size(lines)
    kept: list[Line] = []
    notes: dict[int, list[Note]] = {}
    uncited: dict[str, int] = {}
    note: Note | None = None
    for above, line in zip([None, *lines], lines, strict=False):
        if above is None or above.page != line.page:
            uncited, note = {}, None
        opening = DIGITS.match(line.text) if line.size < small else None
        if opening and (number := _number(opening[0])) in uncited:
            rest = line.text[opening.end() :].lstrip()
            note = Note(number, [replace(line, text=rest)] if rest else [])
            notes.setdefault(uncited.pop(number), []).append(note)
        elif note and above and line.size < small and 0 <= above.y - line.y < 3 * line.size:
            note.lines.append(line)
        else:
            note = None
            uncited |= {_number(line.text[start:end]): len(kept) for start, end in _marks(line)}
            kept.append(line)
    for i, cited in notes.items():
        kept[i] = _unmarked(kept[i], {note.number for note in cited})
    return kept, notes


def _marks(line: Line) -> set[tuple[int, int]]:
    return {*line.raised, *(found.span() for found in _AFTER_A_STOP.finditer(line.text))}


def _number(mark: str) -> str:
    return unicodedata.normalize("NFKC", mark)


def _unmarked(line: Line, numbers: set[str]) -> Line:
    text, gaps = line.text, line.gaps
    for start, end in sorted(_marks(line), reverse=True):
        before = text[:start] if text[end : end + 1].isalnum() else text[:start].rstrip()
        if _number(text[start:end]) in numbers and (rest := (before + text[end:]).strip()):
            lost = len(text) - len(rest)
            text, gaps = (
                rest,
                tuple(replace(gap, index=gap.index - lost * (gap.index >= end)) for gap in gaps),
            )
    return replace(line, text=text, gaps=gaps, raised=())
