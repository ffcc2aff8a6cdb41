"""What a check found."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from outwright.checking.judge import Verdict
from outwright.document import Document
from outwright.files import StrPath
from outwright.inputs import one_of
from outwright.vectors import Vectors

FORMATS = ("text", "json", "html")


@dataclass(frozen=True, slots=True)
class PointResult:
    """`start` and `end` are offsets into the report's text, and None for a missing point."""

    point: str
    verdict: Verdict
    out_of_order: bool
    repeated: bool
    start: int | None
    end: int | None
    support: float
    """How well the text bears the point out, from 0 to 1."""
    repeats: tuple[tuple[int, int], ...] = ()
    """The offsets of each further telling."""

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The offsets of its passage and of its repeats."""
        return [] if self.start is None or self.end is None else [(self.start, self.end), *self.repeats]

    @property
    def findings(self) -> list[str]:
        """What is wrong, in words."""
        faults = {
            self.verdict: self.verdict != "covered",
            "out of order": self.out_of_order,
            "repeated": self.repeated,
        }
        return [name for name, found in faults.items() if found]


@dataclass(frozen=True, slots=True)
class Scores:
    """`coverage` and `order` are shares from 0 to 1. A score of pairs is None without a pair of points."""

    coverage: float
    order: float | None
    dv: float | None
    pd: float | None


@dataclass(frozen=True, slots=True)
class Report:
    points: tuple[PointResult, ...]
    scores: Scores
    judge: str
    """The name of the model that gave the verdicts."""
    document: Document = field(repr=False)
    similarity: Vectors = field(repr=False, compare=False)
    """The cosine of each point (rows) with each sentence (columns)."""

    @property
    def has_findings(self) -> bool:
        return any(point.findings for point in self.points)

    def to_dict(self) -> dict[str, Any]:
        points = [{**asdict(p), "repeats": [list(span) for span in p.repeats]} for p in self.points]
        return {
            "points": points,
            "scores": asdict(self.scores),
            "judge": self.judge,
            "text": self.document.text,
        }

    def render(self, format: str = "text") -> str:
        """The report as a table for the terminal, as JSON, or as one self-contained HTML page."""
        one_of("The format", format, FORMATS)
        # The renderers import this module, and two of them are slow to load.
        if format == "text":
            from outwright.checking.table import to_table

            return to_table(self)
        if format == "html":
            from outwright.checking.page import to_html

            return to_html(self)
        return json.dumps(self.to_dict(), ensure_ascii=False, indent=2) + "\n"

    def plot(self, path: StrPath) -> None:
        """Save the heat map of points against sentences."""
        from outwright.checking.plot import save_heat_map

        save_heat_map(self, path)
