"""Headings and titles, known by type that is larger or bolder than the text's."""

from collections import Counter
from collections.abc import Sequence

import regex

from outwright.reading.headings import (
    decimal_number,
    heading_key,
    is_caption,
    is_label,
    is_numbered,
    names_contents,
)
from outwright.reading.pdf.furniture import NUMBER_WORDS
from outwright.reading.pdf.lines import Line
from outwright.reading.pdf.marking import MAX_HEADING_LINES, Marked, Structure, is_bare_number, run_text
from outwright.text.sentences import ends_sentence


def display_runs(lines: Sequence[Line], body: float) -> list[tuple[int, int]]:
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
        numbered = is_numbered(line.text)
        if joins and not numbered and (wraps or is_bare_number(lines[runs[-1][0] : i][:3], line)):
            runs[-1] = (runs[-1][0], i + 1)
        else:
            runs.append((i, i + 1))
    return [(start, end) for start, end in runs if end - start <= MAX_HEADING_LINES]


def title_run(
    lines: Sequence[Line], display: Sequence[tuple[int, int]], body: float
) -> tuple[int, int] | None:
    """The largest type at the head of the first page, if it is on a cover or is used nowhere else."""
    opening = [run for run in display if lines[run[0]].page == lines[0].page and run[0] < 8]
    run = max(opening, key=lambda run: lines[run[0]].size, default=None)
    if run is None or is_numbered(lines[run[0]].text):
        return None
    size = lines[run[0]].size
    rivals = [line for i, line in enumerate(lines) if line.size >= size and not run[0] <= i < run[1]]
    return run if size > body and (not rivals or _is_cover(lines, body)) else None


def _is_cover(lines: Sequence[Line], body: float) -> bool:
    first = [line for line in lines[:40] if line.page == lines[0].page]
    prose = sum(line.size <= body and ends_sentence(line.text) for line in first)
    return len(first) < 12 and not prose and lines[-1].page > lines[0].page


def mark_by_size(
    lines: Sequence[Line],
    display: Sequence[tuple[int, int]],
    pages: dict[int, list[int]],
    structure: Structure,
    body: float,
) -> None:
    cover = set(pages[lines[0].page]) if _is_cover(lines, body) and 0 in structure.taken else set()
    texts = {run: run_text(lines, *run) for run in display if run[0] not in cover}
    runs = [run for run, text in texts.items() if _reads_as_heading(text, lines, *run, body)]
    margins = {page: min(lines[i].left for i in indices) for page, indices in pages.items()}
    titles = {
        heading_key(run_text(lines, i, run.end)) for i, run in structure.marked.items() if run.kind == "title"
    }
    uses = Counter(texts[run] for run in runs)
    faces = Counter((lines[end - 1].size, lines[end - 1].bold) for _, end in runs)
    for start, end in runs:
        line = lines[end - 1]
        byline = (
            start - 1 in structure.taken and start < 8 and faces[line.size, line.bold] == 1 and len(runs) > 2
        )
        # "Note" or "Example" labels a box, which is indented or in the text's own size.
        indented = line.left > margins[line.page] + body and not is_numbered(line.text)
        box_label = uses[texts[start, end]] > 3 and (line.size < 1.12 * body or indented)
        second_title = heading_key(texts[start, end]) in titles and line.page <= lines[0].page + 2
        if not (byline or box_label or second_title):
            structure.mark(start, Marked("heading", end, -2 * round(2 * line.size) - line.bold))


def _reads_as_heading(text: str, lines: Sequence[Line], start: int, end: int, body: float) -> bool:
    if len(text) > 200 or not regex.search(r"\p{L}\p{L}", text) or is_caption(text) or names_contents(text):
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
