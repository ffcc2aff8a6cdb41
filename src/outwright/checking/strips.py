"""What the table and the page both show: a strip for each point, and the scores in words."""

from dataclasses import dataclass

import numpy as np

from outwright.checking.report import PointResult, Report
from outwright.checking.spread import TEMPERATURE


@dataclass(frozen=True, slots=True)
class Cell:
    """A stretch of the text, as it bears on one point."""

    heat: float
    """From 0 to 1."""
    is_passage: bool


def first_sentences(report: Report, width: int) -> list[int]:
    """The sentence at which each of `width` cells starts."""
    return [cell * len(report.document.sentences) // width for cell in range(width)]


def strips(report: Report, width: int) -> list[list[Cell]]:
    """For each point, the text from start to end in `width` cells."""
    sentences = report.document.sentences
    starts = np.array([sentence.start for sentence in sentences])
    firsts = first_sentences(report, width)
    rows = []
    for point, cosines in zip(report.points, report.similarity, strict=True):
        # A point that matches nothing well stays cold all along.
        heat = np.exp((cosines - max(cosines.max(), 0.5)) / (2 * TEMPERATURE))
        inside = np.zeros(len(sentences), dtype=bool)
        for start, end in point.spans:
            inside |= (starts >= start) & (starts < end)
        cells = zip(np.maximum.reduceat(heat, firsts), np.maximum.reduceat(inside, firsts), strict=True)
        rows.append([Cell(float(value), bool(marked)) for value, marked in cells])
    return rows


def status(point: PointResult) -> str:
    return ", ".join(point.findings) or "covered"


def summary(report: Report) -> str:
    """How many points are covered, and how many have each fault."""
    count = len(report.points)
    covered = sum(point.verdict == "covered" for point in report.points)
    faults = {
        name: sum(name in point.findings for point in report.points)
        for name in ("missing", "contradicted", "out of order", "repeated")
    }
    listed = ", ".join(f"{number} {name}" for name, number in faults.items() if number)
    return f"{covered} of {count} point{'s' * (count != 1)} covered{'; ' + listed if listed else ''}."


def score_labels(report: Report) -> dict[str, str]:
    scores = report.scores
    values = {
        "Coverage": (scores.coverage, ".0%"),
        "Order": (scores.order, ".0%"),
        "DV": (scores.dv, ".2f"),
        "PD": (scores.pd, ".1f"),
    }
    return {name: "n/a" if value is None else format(value, form) for name, (value, form) in values.items()}
