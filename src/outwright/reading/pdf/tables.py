"""Tables, known by the wide gaps that line up from row to row."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from outwright.reading.pdf.lines import Line

_FEWEST_ROWS = 3
_MARKER = regex.compile(r"\W{1,2}|\(?\w{1,2}[.)]|\[\w+\]")
_PROSE_CELL = 35


def cells(line: Line) -> list[str]:
    cuts = [0, *(gap.index for gap in line.gaps), len(line.text)]
    return [line.text[start:end].strip() for start, end in pairwise(cuts)]


def find_tables(lines: Sequence[Line], taken: set[int]) -> Iterator[tuple[int, int]]:
    """The range of lines of each table that has none of those `taken`."""
    start = 0
    while start < len(lines):
        end = start + 1
        if start not in taken and _is_row(lines[start]):
            rows = [lines[start]]
            while end < len(lines) and end not in taken and _goes_on(rows, lines[end - 1], lines[end]):
                rows += [lines[end]] * _is_row(lines[end])
                end += 1
            # Code is aligned with spaces, and two columns of prose may be drawn a row at a time.
            prose = sum(min(map(len, cells(row))) > _PROSE_CELL for row in rows)
            if len(rows) >= _FEWEST_ROWS and prose < len(rows) / 2 and not all(row.fixed for row in rows):
                yield start, end
        start = end


def _is_row(line: Line) -> bool:
    return len(line.gaps) > bool(_MARKER.fullmatch(cells(line)[0]))


def _goes_on(rows: Sequence[Line], above: Line, line: Line) -> bool:
    if line.page != above.page or abs(above.y - line.y) > 4 * line.size:
        return False
    gutters = rows[-1].gaps
    if _is_row(line):
        return any(
            gap.left < other.right and other.left < gap.right for gap in line.gaps for other in gutters
        )
    # A cell that wraps keeps to its side of the gutter.
    return line.left > gutters[0].left or (
        line.right < gutters[0].right and above.y - line.y < 1.4 * line.size
    )
