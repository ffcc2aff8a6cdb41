"""Systems' outputs made ready to rate: named by their content, and shuffled for each rater."""

import hashlib
import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from outwright.errors import InputError
from outwright.metrics.samples import Sample
from outwright.outlines.tree import Outline
from outwright.progress import log
from outwright.ratings.questions import Task
from outwright.rows import Row, RowSource, columns, describe_columns, read_rows
from outwright.rows.outlines import cell_outline

MAX_OUTPUTS, MAX_SYSTEMS, MAX_RATER_LENGTH = 20_000, 200, 80
_SOURCES: dict[Task, str] = {"outline": "article", "text": "outline"}


@dataclass(frozen=True)
class Output:
    id: str
    """The same wherever this system gave this answer to this input, so ratings outlive edits to the file."""
    input_id: str
    system: str
    row: Row


@dataclass(frozen=True)
class Study:
    id: str
    name: str
    task: Task
    outputs: dict[str, Output]

    def order_for(self, rater: str) -> list[Output]:
        """The rater's own order. An input's outputs come together, so that it is read only once."""
        name = rater_name(rater)
        return sorted(
            self.outputs.values(), key=lambda each: (_digest(name, each.input_id), _digest(name, each.id))
        )

    def output(self, id: str) -> Output:
        if id not in self.outputs:
            raise InputError(f"{self.name} has no output {id!r:.40}.")
        return self.outputs[id]

    def blind(self, id: str) -> dict[str, Any]:
        """What a rater sees. Outlines are laid out alike, since a system's markup would give it away."""
        sample = Sample(self.output(id).row, 0)
        if self.task == "outline":
            return {"text": sample.text("article"), "outline": _lines(cell_outline(sample.row, "prediction"))}
        outline = _lines(cell_outline(sample.row, "outline"))
        return {"text": sample.text("prediction"), "outline": outline, "opening": sample.text("opening")}


def read_study(rows: RowSource, name: str = "Outputs") -> Study:
    """Rows of `system` and `prediction`, with the `article` that was outlined or the `outline` written from."""
    table = read_rows(rows, required=["prediction"])
    if len(table) > MAX_OUTPUTS:
        raise InputError(f"{name} has over {MAX_OUTPUTS:,} rows. Rate a sample of them.")
    task, has_systems = _task(table, name), "system" in columns(table)
    found = [_output(Sample(row, number), task, has_systems) for number, row in enumerate(table, 1)]
    outputs = {output.id: output for output in found}
    _check_systems(sorted({output.system for output in found}), name)
    if not has_systems:
        log.info("%s has no column named system, so its rows count as one system's.", name)
    if len(outputs) < len(found):
        log.warning("%s: rows that repeat others are rated once (%d).", name, len(found) - len(outputs))
    return Study(_digest(*sorted(outputs)), name, task, outputs)


def rater_name(typed: str) -> str:
    """One spelling for each person, so that "Ann " doesn't rate again as "ann"."""
    name = _folded(typed)
    if not name or len(name) > MAX_RATER_LENGTH or not name.isprintable():
        raise InputError(f"A rater's name must have from 1 to {MAX_RATER_LENGTH} printable characters.")
    return name


def _task(table: list[Row], name: str) -> Task:
    tasks = [task for task, source in _SOURCES.items() if source in columns(table)]
    if len(tasks) != 1:
        raise InputError(
            f"{name} needs either a column named article, to rate outlines, or one named outline, to rate "
            f"texts, and not both. {describe_columns(table)}"
        )
    return tasks[0]


def _check_systems(systems: list[str], name: str) -> None:
    if len(systems) > MAX_SYSTEMS:
        raise InputError(f"{name} names over {MAX_SYSTEMS} systems. Check its column named system.")
    spellings: dict[str, str] = {}
    for system in systems:
        first = spellings.setdefault(_folded(system).rstrip("."), system)
        if first != system:
            log.warning("%s: %r and %r count as two systems.", name, first, system)


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _output(sample: Sample, task: Task, has_systems: bool) -> Output:
    system = _content(sample, "system") if has_systems else "system"
    for column, is_given in (("system", system), (_SOURCES[task], sample.has(_SOURCES[task]))):
        if not is_given:
            raise sample.error(f"The {column} is empty.")
    if "prediction" not in sample.row:
        raise sample.error("There is no prediction.")
    input_id = _digest(task, _content(sample, _SOURCES[task]), _content(sample, "opening"))
    return Output(_digest(input_id, system, _content(sample, "prediction")), input_id, system, sample.row)


def _content(sample: Sample, column: str) -> str:
    """A cell as it was given, but for spacing. It is never parsed, lest a new parser orphan old ratings."""
    text, value = sample.text(column), sample.row.get(column)
    if isinstance(value, Mapping):
        text = json.dumps(value, sort_keys=True, default=str)
    return " ".join(unicodedata.normalize("NFC", text).split())


def _lines(outline: Outline) -> list[dict[str, Any]]:
    title = [{"depth": 0, "heading": outline.title, "point": None}] if outline.title else []
    return title + [
        {"depth": len(title) + len(path) - 1, "heading": path[-1].heading, "point": path[-1].point}
        for path in outline.walk()
    ]


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:24]
