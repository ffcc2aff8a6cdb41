"""Pk, WindowDiff and boundary F1 over rows."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from outwright.errors import InputError
from outwright.metrics.measures import Measure, listed, mean_of
from outwright.metrics.samples import Sample, Settings
from outwright.metrics.sections import boundary_f1, pk, window_diff
from outwright.rows.outlines import cell_outline

STARTS_COLUMNS = ("predicted_starts", "reference_starts", "length")
Segmentation = tuple[list[int], list[int], int]


def measure_boundaries(samples: Sequence[Sample], _: Settings) -> dict[str, Measure]:
    scores = []
    for sample in samples:
        try:
            cuts = _given(sample) if _has_starts(sample) else _from_outlines(sample)
            scores.append((pk(*cuts), window_diff(*cuts), boundary_f1(*cuts)))
        except InputError as error:
            raise sample.error(str(error)) from error
    unit = "unit:" + listed("given" if _has_starts(sample) else "sentence" for sample in samples)
    pks, diffs, f1s = zip(*scores, strict=True)
    return {
        "pk": mean_of(pks, f"{unit}|window:half-mean-section"),
        "windowdiff": mean_of(diffs, f"{unit}|window:half-mean-section"),
        "boundary_f1": mean_of(f1s, f"{unit}|match:exact"),
    }


def whole_numbers(sample: Sample, column: str) -> list[int]:
    """The numbers in a cell, which in a CSV file is a string such as "[0, 4, 9]" or "0 4 9"."""
    value = sample.row.get(column)
    pieces = re.findall(r"[^\s,;\[\]()]+", "" if value is None else str(value))
    if not all(re.fullmatch(r"-?\d{1,12}(\.0+)?", piece) for piece in pieces):
        raise InputError(f"{column} must hold whole numbers, not {value!r:.60}.")
    return [int(float(piece)) for piece in pieces]


def _has_starts(sample: Sample) -> bool:
    return all(column in sample.row for column in STARTS_COLUMNS)


def _given(sample: Sample) -> Segmentation:
    predicted, reference, length = (whole_numbers(sample, column) for column in STARTS_COLUMNS)
    if len(length) != 1:
        raise InputError("length must be one number: how many sentences, or other units, the text has.")
    return reference, predicted, length[0]


def _from_outlines(sample: Sample) -> Segmentation:
    from outwright.reading import parse_text

    reference, predicted = (cell_outline(sample.row, column) for column in ("reference", "prediction"))
    if not reference.text or (predicted.nodes and predicted.text != reference.text):
        raise InputError(
            f"Section scores need the columns {', '.join(STARTS_COLUMNS)}; or, as prediction and reference, "
            "two JSON outlines of the same text."
        )
    ends = [sentence.end for sentence in parse_text(reference.text).sentences]
    wanted, found = (
        [min(bisect_right(ends, path[-1].start), len(ends) - 1) for path in outline.walk()]
        for outline in (reference, predicted)
    )
    return wanted, found, len(ends)
