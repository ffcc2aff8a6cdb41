"""Which lines of a PDF are headings, its title, tables or a contents list."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import regex

from outwright.reading.headings import names_contents
from outwright.reading.pdf.bookmarks import mark_bookmark
from outwright.reading.pdf.display import display_runs, mark_by_size, title_run
from outwright.reading.pdf.extract import Bookmark
from outwright.reading.pdf.furniture import body_size
from outwright.reading.pdf.lines import Line
from outwright.reading.pdf.marking import Marked, Structure
from outwright.reading.pdf.tables import find_tables

_LEADER = regex.compile(r"(?r)(?:[.·…_] ?){4}\s*(?:\d+|[ivx]+)$")
_ENDS_IN_PAGE = regex.compile(r"(?r)\D\s(?:\d{1,4}|[ivx]{1,5})$")
_JUNK_BOOKMARK = regex.compile(r"(?i)(?:page|slide|seite|folie)? ?\d+|.*\.pdf|_\w+|OLE_LINK\d+")


def find_structure(lines: Sequence[Line], bookmarks: Sequence[Bookmark]) -> Structure:
    structure, body = Structure(), body_size(lines)
    pages: defaultdict[int, list[int]] = defaultdict(list)
    for i, line in enumerate(lines):
        pages[line.page].append(i)
    for start, end in _contents(lines, pages):
        structure.mark(start, Marked("contents", end))
    useful = [mark for mark in bookmarks if not names_contents(mark.title)]
    by_bookmarks = sum(not _JUNK_BOOKMARK.fullmatch(mark.title) for mark in useful) > max(1, len(useful) / 2)
    if by_bookmarks:
        for bookmark in useful:
            mark_bookmark(bookmark, lines, pages, structure)
    for start, end in list(find_tables(lines, structure.taken)):
        structure.mark(start, Marked("table", end))
    display = [run for run in display_runs(lines, body) if structure.taken.isdisjoint(range(*run))]
    if title := title_run(lines, display, body):
        structure.mark(title[0], Marked("title", title[1]))
    if not by_bookmarks:
        mark_by_size(lines, [run for run in display if run != title], pages, structure, body)
    # A bookmark that points into a table or a title comes before it.
    first = {i: start for start, run in structure.marked.items() for i in range(start, run.end)}
    structure.unprinted = [(first.get(i, i), mark) for i, mark in structure.unprinted]
    return structure


def _contents(lines: Sequence[Line], pages: dict[int, list[int]]) -> Iterator[tuple[int, int]]:
    """The range of lines on each page that list the contents."""
    continued = False
    for indices in pages.values():
        named = [i for i in indices if names_contents(lines[i].text)]
        led = sum(bool(_LEADER.search(lines[i].text)) for i in indices)
        after = [i for i in indices if not named or i > named[0]]
        entries = [i for i in after if _LEADER.search(lines[i].text) or _ENDS_IN_PAGE.search(lines[i].text)]
        while len(entries) > 1 and entries[-1] - entries[-2] > 3:
            entries.pop()
        dense = bool(entries) and len(entries) > (entries[-1] - entries[0]) / 2
        follows = continued and bool(entries) and entries[0] <= indices[0] + 2
        continued = dense and (led >= 3 or ((bool(named) or follows) and len(entries) + led >= 2))
        if continued:
            yield named[0] if named else indices[0] if follows else entries[0], entries[-1] + 1
