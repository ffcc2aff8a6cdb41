"""What the ratings say: each system's means, and how well each automatic metric agrees with them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from outwright.errors import InputError
from outwright.metrics.catalog import METRICS, default_metrics, resolve
from outwright.metrics.measures import Array, Measure, ratio
from outwright.metrics.resampling import Combine, bootstrap, by_cluster
from outwright.metrics.samples import Sample, Settings, set_languages
from outwright.metrics.systems import scorable
from outwright.ratings.questions import QUESTIONS
from outwright.ratings.store import Rating
from outwright.ratings.study import Output, Study
from outwright.rows import columns

_RESAMPLES = 2000
_FEWEST_PAIRS, _FEW_INPUTS = 3, 20


@dataclass(frozen=True, slots=True)
class Estimate:
    """A value with its 95% interval, which takes at least two inputs."""

    value: float | None
    low: float | None
    high: float | None
    outputs: int


@dataclass(frozen=True, slots=True)
class Summary:
    systems: dict[str, dict[str, Estimate]]
    """For each system and question, the mean of its outputs' mean scores."""
    correlations: dict[str, dict[str, Estimate]]
    """For each metric and question, Spearman's correlation over outputs."""
    signatures: dict[str, str]
    raters: int
    ratings: int
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def summarise(
    study: Study, ratings: Sequence[Rating], metrics: Sequence[str] = (), settings: Settings | None = None
) -> Summary:
    """The metrics that need no model are always compared; `metrics` names more."""
    if not ratings:
        raise InputError(f"Nothing in {study.name} has been rated yet.")
    settings = settings or Settings()
    given: dict[str, dict[str, list[int]]] = {name: defaultdict(list) for name in QUESTIONS[study.task]}
    for rating in ratings:
        given[rating.question][rating.output].append(rating.score)
    means = {name: {id: fmean(scores) for id, scores in found.items()} for name, found in given.items()}
    rated = [study.outputs[id] for id in sorted({rating.output for rating in ratings})]

    def estimate(lines: Mapping[str, Sequence[float]], combine: Combine) -> Estimate:
        if not lines:
            return Estimate(None, None, None, 0)
        # Outputs for one input rise and fall together, so they are drawn together.
        inputs = [study.outputs[id].input_id for id in lines]
        table = by_cluster(np.array(list(lines.values()), dtype=float), inputs)
        value, low, high = bootstrap(table, combine, _RESAMPLES, settings.seed)
        is_spread = len(set(inputs)) > 1
        return Estimate(value, low if is_spread else None, high if is_spread else None, len(lines))

    systems = {
        system: {
            name: estimate(
                {id: (x, 1) for id, x in found.items() if study.outputs[id].system == system}, ratio
            )
            for name, found in means.items()
        }
        for system in sorted({output.system for output in study.outputs.values()})
    }
    automatic, signatures = _automatic_scores(rated, metrics, settings)
    correlations = {
        label: {name: estimate(_rank_moments(scores, found), _correlation) for name, found in means.items()}
        for label, scores in automatic.items()
    }
    raters = len({rating.rater for rating in ratings})
    return Summary(systems, correlations, signatures, raters, len(ratings), _notes(study, rated))


def _automatic_scores(
    outputs: Sequence[Output], more: Sequence[str], settings: Settings
) -> tuple[dict[str, dict[str, float]], dict[str, str]]:
    """Under each metric's label, its score for every output that has one; and its signature."""
    samples = [Sample(output.row, number) for number, output in enumerate(outputs, 1)]
    set_languages(samples, settings.language)
    filled = [name for name in columns(s.row for s in samples) if any(s.has(name) for s in samples)]
    # `eval` refuses a row that lacks a column; here the row only has no score.
    samples = [Sample(dict.fromkeys(filled) | s.row, s.number, s.language) for s in samples]
    measures: dict[str, Measure] = {}
    scores, signatures = {}, {}
    for name in dict.fromkeys([*default_metrics(filled), *resolve(more)]):
        metric, usable = METRICS[name], scorable(METRICS[name], samples)
        if name not in measures:
            measures |= metric.measure([samples[index] for index in usable], settings)
        table = measures[name].statistics(range(len(usable)))
        defined = table.any(1)
        values = zip(np.array(usable)[defined], measures[name].combine(table[defined]), strict=True)
        scores[metric.label] = {outputs[index].id: float(value) for index, value in values}
        signatures[metric.label] = f"{name}|{measures[name].signature}"
    return scores, signatures


def _rank_moments(first: Mapping[str, float], second: Mapping[str, float]) -> dict[str, Sequence[float]]:
    """Figures that add up to a correlation of ranks. There are none if either side is all alike."""
    ids = [id for id in first if id in second and np.isfinite(first[id])]
    x, y = (_ranks([side[id] for id in ids]) for side in (first, second))
    if len(ids) < _FEWEST_PAIRS or not (np.ptp(x) and np.ptp(y)):
        return {}
    return {id: (1, a, b, a * a, b * b, a * b) for id, a, b in zip(ids, x, y, strict=True)}


def _ranks(values: Sequence[float]) -> Array:
    """Ties share the mean of their ranks."""
    _, places, counts = np.unique(np.round(values, 9), return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]


def _correlation(sums: Array) -> Array:
    """Pearson's, and 0 for a resample in which one side is all alike."""
    n, x, y, xx, yy, xy = sums.T
    spread = (n * xx - x * x) * (n * yy - y * y)
    return np.where(spread > 0, (n * xy - x * y) / np.sqrt(np.where(spread > 0, spread, 1)), 0)


def _notes(study: Study, rated: Sequence[Output]) -> tuple[str, ...]:
    notes = []
    if unrated := len(study.outputs) - len(rated):
        notes.append(f"Outputs with no rating yet: {unrated} of {len(study.outputs)}.")
    if len({output.input_id for output in rated}) < _FEW_INPUTS:
        notes.append(f"Intervals from under {_FEW_INPUTS} inputs are too narrow to rely on.")
    return tuple(notes)
