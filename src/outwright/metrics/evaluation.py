"""Scoring rows: whole, by group, and against another system."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

import numpy as np
from numpy.typing import NDArray

from outwright.errors import InputError
from outwright.metrics.catalog import GAMEABLE, METRICS, default_metrics, resolve
from outwright.metrics.measures import Array, Measure
from outwright.metrics.resampling import bootstrap, by_cluster, difference, permutation_p
from outwright.metrics.results import Difference, Evaluation, Group, Score
from outwright.metrics.samples import Sample, Settings, set_languages
from outwright.metrics.systems import paired, scorable
from outwright.models.loading import ModelChoice
from outwright.rows import RowSource, column_name, columns, listed_names, read_rows
from outwright.text.language import language_name

MAX_GROUPS = 200
_Estimate = tuple[float | None, float | None, float | None]


def evaluate(
    rows: RowSource,
    metrics: str | Sequence[str] = (),
    *,
    by: str | Sequence[str] = (),
    against: RowSource | None = None,
    language: str | None = None,
    bertscore_model: str | None = None,
    bertscore_layer: int | None = None,
    ote_model: str | None = None,
    nli: str | None = None,
    model: ModelChoice = None,
    base_url: str | None = None,
    resamples: int = 2000,
    seed: int = 0,
) -> Evaluation:
    """Score each row's `prediction`. With no `metrics`, those that need no model and suit the columns.

    `by` names columns to group by. `against` is another system's rows for the same inputs, for a paired test.
    `model` and `base_url` choose the model that summarises for CD.
    """
    if resamples < 100 or seed < 0:
        raise InputError("An interval needs at least 100 resamples, and a seed that isn't negative.")
    names, keys = resolve(listed_names(metrics)), [column_name(key) for key in listed_names(by)]
    table = read_rows(rows, required=keys)
    names = names or default_metrics(columns(table))
    systems = [table] if against is None else [table, paired(table, read_rows(against))]
    samples = [[Sample(row, number) for number, row in enumerate(system, 1)] for system in systems]
    settings = Settings(
        _code(language), bertscore_model, bertscore_layer, ote_model, nli, model, base_url, seed
    )
    set_languages(samples[0], settings.language)
    for ours, theirs in zip(samples[0], samples[-1], strict=True):
        theirs.language = ours.language
    subsets = _subsets(samples[0], keys)
    measured = _measure(names, samples, settings)
    scorer = _Scorer(measured, samples, resamples, seed)
    groups = [scorer.group(values, indices) for values, indices in subsets]
    labels = (_label(rows, "system"), _label(against, "baseline"))[: len(systems)]
    return Evaluation(groups[0], tuple(groups[1:]), labels, tuple(_notes(measured, samples, groups[0])))


@dataclass(frozen=True, slots=True)
class _Measured:
    measure: Measure
    places: dict[int, int]
    """For each row that was scored, its place among one system's samples. The second system's follow."""


def _measure(names: Sequence[str], samples: list[list[Sample]], settings: Settings) -> dict[str, _Measured]:
    # Every metric's columns are checked before any model is loaded.
    usable = {name: scorable(METRICS[name], samples[0]) for name in names}
    done: dict[str, Measure] = {}
    for name, indices in usable.items():
        if name not in done:
            done |= METRICS[name].measure([system[i] for system in samples for i in indices], settings)
    return {name: _Measured(done[name], {row: at for at, row in enumerate(usable[name])}) for name in names}


class _Scorer:
    def __init__(
        self, measured: dict[str, _Measured], samples: list[list[Sample]], resamples: int, seed: int
    ):
        self._measured, self._systems, self._draws = measured, len(samples), (resamples, seed)
        # Several outlines of one article rise and fall together, so they are drawn together.
        self._clusters = [str(sample.row.get("article") or sample.number) for sample in samples[0]]
        unit = "articles" if 1 < len(set(self._clusters)) < len(self._clusters) else "rows"
        self._suffix = f"bootstrap:{resamples}|over:{unit}|seed:{seed}|outwright:{version('outwright')}"

    def group(self, values: dict[str, str], indices: Sequence[int]) -> Group:
        scores: list[dict[str, Score]] = [{}, {}]
        differences = {}
        for name, measured in self._measured.items():
            measure, places = measured.measure, measured.places
            rows = np.array([index for index in indices if index in places], dtype=int)
            tables = [
                measure.statistics([places[row] + system * len(places) for row in rows])
                for system in range(self._systems)
            ]
            for found, table in zip(scores, tables, strict=False):
                defined = table.any(1)
                estimate = self._estimate(measure, table[defined], rows[defined])
                found[name] = Score(
                    *estimate, f"{name}|{measure.signature}|{self._suffix}", int(defined.sum())
                )
            if self._systems == 2:
                differences[name] = self._compare(measure, tables, rows)
        return Group(values, len(indices), scores[0], scores[1], differences)

    def _estimate(self, measure: Measure, table: Array, rows: NDArray[np.int_]) -> _Estimate:
        return (
            bootstrap(self._summed(table, rows), measure.combine, *self._draws)
            if len(rows)
            else (None, None, None)
        )

    def _compare(self, measure: Measure, tables: list[Array], rows: NDArray[np.int_]) -> Difference:
        both = tables[0].any(1) & tables[1].any(1)
        if not both.any():
            return Difference(None, None, None, None, 0)
        pairs = self._summed(np.hstack(tables)[both], rows[both])
        estimate = bootstrap(pairs, difference(measure.combine), *self._draws)
        return Difference(*estimate, permutation_p(pairs, measure.combine, *self._draws), int(both.sum()))

    def _summed(self, table: Array, rows: NDArray[np.int_]) -> Array:
        return by_cluster(table, [self._clusters[row] for row in rows])


def _subsets(samples: Sequence[Sample], keys: Sequence[str]) -> list[tuple[dict[str, str], list[int]]]:
    """All the rows, and then each group, in order of first appearance."""
    groups: defaultdict[tuple[str, ...], list[int]] = defaultdict(list)
    for index, sample in enumerate(samples if keys else ()):
        groups[tuple(sample.text(key).strip() for key in keys)].append(index)
    if len(groups) > MAX_GROUPS:
        raise InputError(f"{', '.join(keys)} makes {len(groups):,} groups, and the limit is {MAX_GROUPS}.")
    named = [(dict(zip(keys, values, strict=True)), indices) for values, indices in groups.items()]
    return [({}, list(range(len(samples)))), *named]


def _notes(measured: dict[str, _Measured], samples: list[list[Sample]], whole: Group) -> list[str]:
    notes = [entry.measure.note for entry in measured.values() if entry.measure.note]
    for system, whose in zip(samples, ("Predictions", "The other system's predictions"), strict=False):
        if empty := [s for s in system if "prediction" in s.row and not s.prediction]:
            notes.append(f"{whose} with no word in them, scored as empty: {_numbers(empty)}.")
    left_out: defaultdict[str, list[str]] = defaultdict(list)
    for name, entry in measured.items():
        metric = METRICS[name]
        if skipped := [sample for index, sample in enumerate(samples[0]) if index not in entry.places]:
            left_out[f"nothing to score against: {_numbers(skipped)}"].append(metric.label)
        if undefined := len(entry.places) - whole.scores[name].rows:
            left_out[f"{metric.undefined}: {undefined} of {whole.rows}"].append(metric.label)
    notes += [f"Left out of {', '.join(labels)} are rows with {why}." for why, labels in left_out.items()]
    if any(isinstance(sample.row.get("reference"), list) for sample in samples[0]):
        notes.append("A reference that is a list is read as one text, with an item on each line.")
    if set(measured) & set(GAMEABLE) and not {"coverage", "order"} <= set(measured):
        notes.append(
            "DV, PD and CD reward pasted points and ignore order. Report coverage and order with them."
        )
    if whole.rows < 20:
        notes.append("Intervals from under 20 rows are too narrow to rely on.")
    return notes


def _numbers(samples: Sequence[Sample]) -> str:
    shown = ", ".join(str(sample.number) for sample in samples[:5])
    return f"row{'s' * (len(samples) > 1)} {shown}" + f" and {len(samples) - 5} more" * (len(samples) > 5)


def _code(language: str | None) -> str | None:
    code = language and language.lower().replace("_", "-").partition("-")[0]
    if code and language_name(code) == code:
        raise InputError(f"The language must be a code such as en, de or zh, not {language!r}.")
    return code


def _label(source: RowSource | None, default: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) and source != "-" else default
