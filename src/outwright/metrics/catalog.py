"""Every metric: its name, the columns that it needs, and the function that measures it."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from outwright.errors import InputError
from outwright.metrics import boundaries, faithfulness, overlap
from outwright.metrics.measures import Measure
from outwright.metrics.samples import Sample, Settings

Measurer = Callable[[Sequence[Sample], Settings], dict[str, Measure]]
Needs = tuple[tuple[str, ...], ...]


@dataclass(frozen=True, slots=True)
class Metric:
    label: str
    measure: Measurer
    """Metrics that share work share this function."""
    needs: Needs
    """Any one of these sets of columns will do."""
    undefined: str = ""
    """Which rows have no score."""


def _bertscore(samples: Sequence[Sample], settings: Settings) -> dict[str, Measure]:
    from outwright.metrics.bertscore import measure_bertscore

    return measure_bertscore(samples, settings)


def _entropy(samples: Sequence[Sample], settings: Settings) -> dict[str, Measure]:
    from outwright.metrics.entropy import measure_entropy

    return measure_entropy(samples, settings)


_REFERENCE: Needs = (("prediction", "reference"),)
_OUTLINE: Needs = (("prediction", "outline"),)
_LENGTH: Needs = (("prediction", "target_words"), ("prediction", "words"), *_REFERENCE)
_SECTIONS: Needs = (boundaries.STARTS_COLUMNS, *_REFERENCE)

METRICS = {
    "rouge1": Metric("ROUGE-1", overlap.measure_rouge, _REFERENCE),
    "rouge2": Metric("ROUGE-2", overlap.measure_rouge, _REFERENCE),
    "rougeL": Metric("ROUGE-L", overlap.measure_rouge, _REFERENCE),
    "bleu4": Metric("BLEU-4", overlap.measure_bleu, _REFERENCE),
    "bertscore": Metric("BERTScore", _bertscore, _REFERENCE),
    "distinct4": Metric("Distinct-4", overlap.measure_distinct, (("prediction",),)),
    "wn": Metric("WN", overlap.measure_size, _REFERENCE),
    "hn": Metric("HN", overlap.measure_size, _REFERENCE),
    "ote": Metric("OTE", _entropy, (("prediction", "article"),), "an empty or overlong prediction"),
    "dv": Metric("DV", faithfulness.measure_spread, _OUTLINE, "only one point"),
    "pd": Metric("PD", faithfulness.measure_spread, _OUTLINE, "only one point"),
    "cd": Metric("CD", faithfulness.measure_consistency, _OUTLINE),
    "coverage": Metric("Coverage", faithfulness.measure_coverage, _OUTLINE),
    "order": Metric("Order", faithfulness.measure_coverage, _OUTLINE, "under two covered points"),
    "copy_rate": Metric("Copy rate", faithfulness.measure_copying, _OUTLINE),
    "length_score": Metric("Length score", faithfulness.measure_length, _LENGTH),
    "pk": Metric("Pk", boundaries.measure_boundaries, _SECTIONS),
    "windowdiff": Metric("WindowDiff", boundaries.measure_boundaries, _SECTIONS),
    "boundary_f1": Metric("Boundary F1", boundaries.measure_boundaries, _SECTIONS),
}
GAMEABLE = ("dv", "pd", "cd")
"""A text can raise these by pasting its points in."""


def _key(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


_NAMES = {_key(name): [name] for name in METRICS} | {
    "rouge": ["rouge1", "rouge2", "rougeL"],
    "bleu": ["bleu4"],
    "distinct": ["distinct4"],
    "copy": ["copy_rate"],
    "length": ["length_score"],
    "outlining": ["rouge1", "rouge2", "rougeL", "bleu4", "wn", "hn", "ote"],
    "writing": [
        *("rouge1", "rouge2", "rougeL", "distinct4", "bertscore"),
        *(*GAMEABLE, "coverage", "order", "copy_rate", "length_score"),
    ],
    "sections": ["pk", "windowdiff", "boundary_f1"],
}


def resolve(names: Iterable[str]) -> list[str]:
    """The metrics that `names` stand for. DV, PD and CD bring the copy rate with them."""
    chosen = []
    for name in names:
        if _key(name) not in _NAMES:
            close = difflib.get_close_matches(_key(name), _NAMES, 1)
            hint = f"Did you mean {close[0]}? " if close else ""
            raise InputError(f"There is no metric {name!r}. {hint}Choose from {', '.join(METRICS)}.")
        chosen += _NAMES[_key(name)]
    if set(chosen) & set(GAMEABLE):
        chosen.append("copy_rate")
    return list(dict.fromkeys(chosen))


def default_metrics(columns: Sequence[str]) -> list[str]:
    """Those that need no model and suit the columns."""
    if set(boundaries.STARTS_COLUMNS) <= set(columns):
        return resolve(["sections"])
    names = ["rouge", "bleu"] * ("reference" in columns) + ["distinct"]
    names += ["wn", "hn"] * ({"article", "reference"} <= set(columns))
    names += ["copy"] * ("outline" in columns) + ["length"] * ("target_words" in columns)
    return resolve(names)
