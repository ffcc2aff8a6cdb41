"""What `evaluate` found."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from outwright.files import StrPath
from outwright.inputs import one_of
from outwright.metrics.catalog import METRICS
from outwright.metrics.tables import aligned

FORMATS = ("table", "json")


@dataclass(frozen=True, slots=True)
class Score:
    """A value with its 95% interval. All three are None where the metric is undefined for every row."""

    value: float | None
    low: float | None
    high: float | None
    signature: str
    rows: int


@dataclass(frozen=True, slots=True)
class Difference:
    """A system's score less the baseline's, over the rows that both have a score for."""

    value: float | None
    low: float | None
    high: float | None
    p: float | None
    rows: int


@dataclass(frozen=True, slots=True)
class Group:
    """`baseline` and `differences` are empty unless two systems were compared."""

    values: dict[str, str]
    rows: int
    scores: dict[str, Score]
    baseline: dict[str, Score]
    differences: dict[str, Difference]

    @property
    def label(self) -> str:
        return ", ".join(value or f"no {column}" for column, value in self.values.items()) or "all"

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value != {}}


@dataclass(frozen=True, slots=True)
class Evaluation:
    overall: Group
    groups: tuple[Group, ...]
    systems: tuple[str, ...]
    """The name of the system, and of the baseline if there is one."""
    notes: tuple[str, ...]

    @property
    def scores(self) -> dict[str, Score]:
        return self.overall.scores

    def to_dict(self) -> dict[str, Any]:
        groups = {"groups": [group.to_dict() for group in self.groups]} if self.groups else {}
        return self.overall.to_dict() | groups | {"systems": list(self.systems), "notes": list(self.notes)}

    def render(self, format: str = "table") -> str:
        one_of("format", format, FORMATS)
        if format == "json":
            return json.dumps(self.to_dict(), ensure_ascii=False, indent=2) + "\n"
        return f"{self._table()}\n{self._signatures()}"

    def plot(self, path: StrPath) -> None:
        """Save a panel for each metric, with every group's and system's score and interval."""
        from outwright.metrics.plot import save_scores

        save_scores(self, path)

    def _table(self) -> str:
        compared = len(self.systems) == 2
        titles = [*self.systems, "Difference", "p"] if compared else ["Score (95% interval)"]
        lines = [["Metric", *[", ".join(group.values) for group in self.groups[:1]], *titles, "Rows"]]
        for name in self.scores:
            for group in (self.overall, *self.groups):
                line = [METRICS[name].label if group is self.overall else ""]
                line += [group.label] * bool(self.groups) + [_shown(group.scores[name])]
                if compared:
                    gap = group.differences[name]
                    p = "n/a" if gap.p is None else "<0.001" if gap.p < 0.001 else f"{gap.p:.3f}"
                    line += [_shown(group.baseline[name]), _shown(gap, "+"), p]
                lines.append([*line, str((group.differences if compared else group.scores)[name].rows)])
        return aligned(lines, left=1 + bool(self.groups))

    def _signatures(self) -> str:
        return "".join(f"{score.signature}\n" for score in self.scores.values())


def _shown(score: Score | Difference, sign: str = "") -> str:
    if score.value is None:
        return "n/a"
    return f"{score.value:{sign}.2f} [{score.low:{sign}5.2f}, {score.high:{sign}5.2f}]"
