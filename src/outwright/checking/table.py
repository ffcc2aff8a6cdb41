"""A report as a table for the terminal."""

import shutil
from bisect import bisect_left

from wcwidth import wcswidth, wrap

from outwright.checking.report import PointResult, Report
from outwright.checking.strips import Cell, score_labels, status, strips, summary
from outwright.outlines.markdown import one_line
from outwright.outlines.passages import clock

_STRIP = 20
_QUOTED = 160


def to_table(report: Report) -> str:
    verdicts = [status(point).split(", ") for point in report.points]
    header = ["#", "Verdict", "Start ... end", "Point"]
    widths = [len(str(len(report.points))), max(len(word) for words in verdicts for word in words), _STRIP]
    widths.append(max(24, min(shutil.get_terminal_size().columns, 130) - sum(widths) - 7))
    lines = _row([[title] for title in header], widths)
    for number, (point, verdict, cells) in enumerate(
        zip(report.points, verdicts, strips(report, _STRIP), strict=True), 1
    ):
        texts = [point.point, *_evidence(report, point)]
        wrapped = [line for text in texts for line in wrap(one_line(text), widths[-1])]
        places = [_place(report, *span) for span in point.spans]
        lines += _row([[str(number)], verdict, ["".join(map(_shade, cells)), *places], wrapped], widths)
    scores = "   ".join(f"{name} {value}" for name, value in score_labels(report).items())
    return "\n".join([*lines, "", "█ the passage   ▒ ░ similar sentences", summary(report), scores, ""])


def _row(columns: list[list[str]], widths: list[int]) -> list[str]:
    lines = []
    for line in range(max(map(len, columns))):
        cells = [column[line] if line < len(column) else "" for column in columns]
        lines.append(
            "  ".join(c + " " * (w - wcswidth(c)) for c, w in zip(cells, widths, strict=True)).rstrip()
        )
    return lines


def _shade(cell: Cell) -> str:
    return "█" if cell.is_passage else "▒" if cell.heat > 0.6 else "░" if cell.heat > 0.3 else "·"


def _place(report: Report, start: int, end: int) -> str:
    """A page or a time where the source has them, and otherwise the sentences' numbers."""
    source, sentences = report.document.source, report.document.sentences
    if page := source.page_at(start):
        return f"page {page}"
    if (second := source.time_at(start)) is not None:
        return f"at {clock(second)}"
    first, after = (bisect_left(sentences, at, key=lambda sentence: sentence.start) for at in (start, end))
    return f"sentence {after}" if after == first + 1 else f"sentences {first + 1}-{after}"


def _evidence(report: Report, point: PointResult) -> list[str]:
    """The opening words of the passage at fault, so that the reader can search for it."""
    if not point.findings or not point.spans:
        return []
    start, end = point.repeats[0] if point.repeated else point.spans[0]
    text = " ".join(s.plain for s in report.document.sentences if start <= s.start < end)
    return [f"{'Again' if point.repeated else 'Text'}: “{text[:_QUOTED]}{'…' * (len(text) > _QUOTED)}”"]
