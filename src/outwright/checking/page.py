"""A report as one self-contained HTML page: the points beside the text, with their passages marked."""

from bisect import bisect_left
from dataclasses import dataclass, field

from outwright.checking.report import Report
from outwright.checking.strips import first_sentences, score_labels, status, strips, summary
from outwright.document import Sentence
from outwright.pages import render_page

_STRIP = 48
_QUOTED = 300
_GRAVITY = ("", "covered", "warning", "contradicted")


@dataclass(slots=True)
class Piece:
    """A sentence as it is shown."""

    text: str
    tone: str = ""
    points: list[int] = field(default_factory=list)
    tags: list[dict[str, str]] = field(default_factory=list)
    """The label of each passage that starts here."""
    id: str = ""
    """Set where a column of the heat map starts."""


@dataclass(slots=True)
class Block:
    start: int
    element: str
    pieces: list[Piece]


def to_html(report: Report) -> str:
    document = report.document
    pieces = [Piece(_shown(document.text, sentence)) for sentence in document.sentences]
    starts = [sentence.start for sentence in document.sentences]
    gap = "" if document.language in ("zh", "ja") else " "
    columns = first_sentences(report, min(_STRIP, len(pieces)))
    for index in columns:
        pieces[index].id = f"t{index}"
    rows = []
    for number, (point, cells) in enumerate(zip(report.points, strips(report, len(columns)), strict=True), 1):
        tone = "warning" if point.verdict == "covered" and point.findings else point.verdict
        quote = ""
        for telling, (start, end) in enumerate(point.spans):
            marked = pieces[bisect_left(starts, start) : bisect_left(starts, end)]
            quote = quote or gap.join(piece.text for piece in marked)[:_QUOTED]
            label = f"{number} again" if telling else str(number)
            marked[0].tags.append(
                {
                    "id": f"p{number}-{telling}",
                    "number": str(number),
                    "label": label,
                    "tone": tone,
                    "title": point.point,
                }
            )
            for piece in marked:
                piece.tone = max(piece.tone, tone, key=_GRAVITY.index)
                piece.points.append(number)
        rows.append({"point": point, "status": status(point), "tone": tone, "cells": cells, "quote": quote})
    return render_page(
        __package__,
        title=document.title or document.source.name or "Outline check",
        language=document.language,
        summary=summary(report),
        scores=score_labels(report),
        judge=report.judge,
        gap=gap,
        columns=columns,
        rows=rows,
        blocks=_blocks(report, pieces),
    )


def _shown(text: str, sentence: Sentence) -> str:
    return text[sentence.start : sentence.end] if sentence.kind in ("code", "table") else sentence.plain


def _blocks(report: Report, pieces: list[Piece]) -> list[Block]:
    blocks: list[Block] = []
    for sentence, piece in zip(report.document.sentences, pieces, strict=True):
        element = "pre" if sentence.kind in ("code", "table") else "p"
        if not blocks or sentence.opens_paragraph or "pre" in (element, blocks[-1].element):
            blocks.append(Block(sentence.start, element, []))
        blocks[-1].pieces.append(piece)
    headings = [Block(h.start, f"h{min(h.level + 1, 6)}", [Piece(h.text)]) for h in report.document.headings]
    return sorted([*headings, *blocks], key=lambda block: block.start)
