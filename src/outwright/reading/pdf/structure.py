"""Which lines of a PDF are headings: those that its bookmarks point to or, without any, those set larger."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from outwright.reading.blocks import BlockKind
from outwright.reading.headings import decimal_number, heading_key, named_rank, names_contents
from outwright.reading.pdf.extract import Bookmark, Line
from outwright.reading.pdf.furniture import NUMBER_WORDS, body_size
from outwright.reading.typed_headings import is_label
from outwright.text.sentences import ends_sentence

_LEADER = regex.compile(r"(?r)(?:[.·…_] ?){4}\s*(?:\d+|[ivx]+)$")
_ENDS_IN_PAGE = regex.compile(r"(?r)\D\s(?:\d{1,4}|[ivx]{1,5})$")
_CAPTION = regex.compile(r"(?i)(?:fig(?:ure|\.)|table|listing|abbildung|tabelle|[图表]) ?\d|arxiv:")
_JUNK_BOOKMARK = regex.compile(r"(?i)(?:page|slide|seite|folie)? ?\d+|.*\.pdf|_\w+|OLE_LINK\d+")
_MAX_HEADING_LINES = 4


@dataclass(frozen=True, slots=True)
class Marked:
    """A run of lines that is one heading, title or table."""

    kind: BlockKind
    end: int
    level: int = 0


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


def find_structure(lines: Sequence[Line], bookmarks: Sequence[Bookmark]) -> Structure:
    structure, body = Structure(), body_size(lines)
    pages: defaultdict[int, list[int]] = defaultdict(list)
    for i, line in enumerate(lines):
        pages[line.page].append(i)
    for start, end in _contents(lines, pages):
        structure.mark(start, Marked("table", end))
    useful = [mark for mark in bookmarks if not names_contents(mark.title)]
    by_bookmarks = sum(not _JUNK_BOOKMARK.fullmatch(mark.title) for mark in useful) > max(1, len(useful) / 2)
    if by_bookmarks:
        for bookmark in useful:
            _anchor(bookmark, lines, pages, structure)
    display = [run for run in _display_runs(lines, body) if structure.taken.isdisjoint(range(*run))]
    if title := _title(lines, display, body):
        structure.mark(title[0], Marked("title", title[1]))
    if not by_bookmarks:
        _mark_by_size(lines, [run for run in display if run != title], pages, structure, body)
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


def _anchor(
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
        start = _with_chapter_number(lines, start, structure)
        structure.mark(start, Marked("heading", end, bookmark.level))
    elif below:
        structure.unprinted.append((below[0] if bookmark.y is None else min(below, key=distance), bookmark))
    elif later := [indices[0] for page, indices in pages.items() if page > bookmark.page]:
        structure.unprinted.append((later[0], bookmark))


def _printing(title: str, lines: Sequence[Line], start: int) -> tuple[int, int] | None:
    """The lines from `start` on that spell `title`, give or take a number in front."""
    wanted = {heading_key(title), _unnumbered_key(title)} - {""}
    text = ""
    for end in range(start, min(start + _MAX_HEADING_LINES, len(lines))):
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
        if first >= 0 and first not in structure.taken and _is_bare_number(lines[first:start], lines[start]):
            return first
    return start


def _is_bare_number(above: Sequence[Line], heading: Line) -> bool:
    text = " ".join(line.text for line in above)
    bare = regex.fullmatch(r"第.{1,6}[章节部卷]|\p{Cased}+ \w+\.?", text) and named_rank(text) is not None
    return bool(bare) and above[0].page == heading.page and above[-1].size <= 1.1 * heading.size


def _display_runs(lines: Sequence[Line], body: float) -> list[tuple[int, int]]:
    """Runs of lines in one face that is larger or bolder than the text's."""
    plain_body = sum(line.bold for line in lines) < len(lines) * 0.7
    runs: list[tuple[int, int]] = []
    for i, line in enumerate(lines):
        if line.size < 1.12 * body and not (
            line.bold and plain_body and line.size > 0.95 * body and not line.fixed
        ):
            continue
        above = lines[i - 1]
        joins = runs and runs[-1][1] == i and above.page == line.page
        wraps = (above.size, above.bold) == (line.size, line.bold) and 0 < above.y - line.y < 1.6 * line.size
        wraps = wraps or above.text.casefold() in NUMBER_WORDS
        numbered = decimal_number(line.text) or named_rank(line.text) is not None
        if joins and not numbered and (wraps or _is_bare_number(lines[runs[-1][0] : i][:3], line)):
            runs[-1] = (runs[-1][0], i + 1)
        else:
            runs.append((i, i + 1))
    return [(start, end) for start, end in runs if end - start <= _MAX_HEADING_LINES]


def _title(lines: Sequence[Line], display: Sequence[tuple[int, int]], body: float) -> tuple[int, int] | None:
    """The largest type at the head of the first page, if it is on a cover or is used nowhere else."""
    opening = [run for run in display if lines[run[0]].page == lines[0].page and run[0] < 8]
    run = max(opening, key=lambda run: lines[run[0]].size, default=None)
    if run is None or decimal_number(lines[run[0]].text) or named_rank(lines[run[0]].text) is not None:
        return None
    size = lines[run[0]].size
    rivals = [line for i, line in enumerate(lines) if line.size >= size and not run[0] <= i < run[1]]
    return run if size > body and (not rivals or _is_cover(lines, body)) else None


def _is_cover(lines: Sequence[Line], body: float) -> bool:
    first = [line for line in lines[:40] if line.page == lines[0].page]
    prose = sum(line.size <= body and ends_sentence(line.text) for line in first)
    return len(first) < 12 and not prose and lines[-1].page > lines[0].page


def _mark_by_size(
    lines: Sequence[Line],
    display: Sequence[tuple[int, int]],
    pages: dict[int, list[int]],
    structure: Structure,
    body: float,
) -> None:
    cover = set(pages[lines[0].page]) if _is_cover(lines, body) and 0 in structure.taken else set()
    texts = {
        run: " ".join(line.text for line in lines[run[0] : run[1]]) for run in display if run[0] not in cover
    }
    runs = [run for run, text in texts.items() if _reads_as_heading(text, lines, *run, body)]
    uses = Counter(texts[run] for run in runs)
    faces = Counter((lines[end - 1].size, lines[end - 1].bold) for _, end in runs)
    for start, end in runs:
        line = lines[end - 1]
        byline = (
            start - 1 in structure.taken and start < 8 and faces[line.size, line.bold] == 1 and len(runs) > 2
        )
        box_label = uses[texts[start, end]] > 3 and line.size < 1.12 * body
        if not byline and not box_label:
            structure.mark(start, Marked("heading", end, -2 * round(2 * line.size) - line.bold))


def _reads_as_heading(text: str, lines: Sequence[Line], start: int, end: int, body: float) -> bool:
    if (
        len(text) > 200
        or not regex.search(r"\p{L}\p{L}", text)
        or _CAPTION.match(text)
        or names_contents(text)
    ):
        return False
    if end == len(lines):
        return False
    if lines[end - 1].size >= 1.12 * body:
        return not ends_sentence(text) or len(text) < 80
    # Bold at the text's own size is also used for emphasis, terms and table heads.
    above = lines[start - 1]
    set_off = start == 0 or above.page != lines[start].page or not 0 < above.y - lines[start].y < 1.5 * body
    opens_text = (
        len(lines[end].text) > 30
        and not lines[end].text[0].islower()
        and lines[end].left < lines[start].left + 2 * body
    )
    return set_off and is_label(text) and (opens_text or bool(decimal_number(text)))
