"""Finding the line that each of a PDF's bookmarks points to."""

from collections.abc import Sequence

import regex

from outwright.reading.headings import heading_key, is_numbered
from outwright.reading.pdf.extract import Bookmark
from outwright.reading.pdf.lines import Line
from outwright.reading.pdf.marking import MAX_HEADING_LINES, Marked, Structure, is_bare_number


def mark_bookmark(
    bookmark: Bookmark, lines: Sequence[Line], pages: dict[int, list[int]], structure: Structure
) -> None:
    here = pages.get(bookmark.page, [])
    below = [i for i in here if bookmark.y is None or lines[i].y <= bookmark.y + 1]
    # A bookmark set at the foot of a page may be for the heading that was pushed to the next one.
    candidates = [*here, *([] if below else pages.get(bookmark.page + 1, [])[:2])]
    runs = [
        run
        for i in candidates
        if (run := _printing(bookmark.title, lines, i)) and structure.taken.isdisjoint(range(*run))
    ]

    def distance(i: int) -> float:
        across = 0 if bookmark.x is None else abs(lines[i].left - bookmark.x)
        return -lines[i].size if bookmark.y is None else abs(bookmark.y - lines[i].y) + across

    if runs:
        start, end = min(runs, key=lambda run: (distance(run[0]), -run[1]))
        in_capitals = lines[end - 1].text.isupper() and not bookmark.title.isupper()
        wording = bookmark.title if in_capitals and not is_numbered(lines[start].text) else None
        start = _with_chapter_number(lines, start, structure)
        structure.mark(start, Marked("heading", end, bookmark.level, wording))
    elif below:
        structure.unprinted.append((below[0] if bookmark.y is None else min(below, key=distance), bookmark))
    elif later := [indices[0] for page, indices in pages.items() if page > bookmark.page]:
        structure.unprinted.append((later[0], bookmark))


def _printing(title: str, lines: Sequence[Line], start: int) -> tuple[int, int] | None:
    """The lines from `start` on that spell `title`, give or take a number in front."""
    wanted = {heading_key(title), _unnumbered_key(title)} - {""}
    text = ""
    for end in range(start, min(start + MAX_HEADING_LINES, len(lines))):
        text = f"{text} {lines[end].text}".lstrip()
        if wanted & {heading_key(text), _unnumbered_key(text)}:
            return start, end + 1
        if len(text) > 2 * len(title) + 20:
            break
    return None


def _unnumbered_key(text: str) -> str:
    return heading_key(
        regex.sub(r"^(?:第.{1,6}?[章节]|(?:\w+ )?(?:\d+|[A-Z]|[IVX]+)(?:\.\d+)*[.:]?\s)", "", text)
    )


def _with_chapter_number(lines: Sequence[Line], start: int, structure: Structure) -> int:
    """Where a heading really starts, if "Chapter 3" or the like stands alone above it."""
    for first in (start - 1, start - 2):
        if first >= 0 and first not in structure.taken and is_bare_number(lines[first:start], lines[start]):
            return first
    return start
