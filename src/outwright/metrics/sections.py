"""How well predicted sections match the true ones, from 0 to 100.

Each function takes the indices at which sections start, and the number of units (sentences, say) in the text.
The start at 0 may be given or left out.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from outwright.errors import InputError

MAX_UNITS = 50_000_000


def pk(reference_starts: Iterable[int], predicted_starts: Iterable[int], length: int) -> float:
    """How often the two disagree on whether units a window apart share a section. Lower is better."""
    reference, predicted = _window_counts(reference_starts, predicted_starts, length)
    return 100 * float(np.mean((reference > 0) != (predicted > 0))) if len(reference) else 0.0


def window_diff(reference_starts: Iterable[int], predicted_starts: Iterable[int], length: int) -> float:
    """How often the two disagree on the number of boundaries in a window. Lower is better."""
    reference, predicted = _window_counts(reference_starts, predicted_starts, length)
    return 100 * float(np.mean(reference != predicted)) if len(reference) else 0.0


def boundary_f1(reference_starts: Iterable[int], predicted_starts: Iterable[int], length: int) -> float:
    """F1 of the boundaries that match exactly; 100 where neither side has one."""
    reference, predicted = _boundaries(reference_starts, length), _boundaries(predicted_starts, length)
    total = len(reference) + len(predicted)
    return 200 * len(reference & predicted) / total if total else 100.0


def _boundaries(starts: Iterable[int], length: int) -> set[int]:
    if not 1 <= length <= MAX_UNITS:
        raise InputError(f"The length must be from 1 to {MAX_UNITS:,} units, not {length}.")
    boundaries = set(starts) - {0}
    if outside := [start for start in boundaries if not 0 < start < length]:
        raise InputError(f"A section starts at {outside[0]}, but the units run from 0 to {length - 1}.")
    return boundaries


def _window_counts(
    reference_starts: Iterable[int], predicted_starts: Iterable[int], length: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each unit, the boundaries between it and the unit half a mean reference section later."""
    reference, predicted = _boundaries(reference_starts, length), _boundaries(predicted_starts, length)
    window = max(1, round(length / (len(reference) + 1) / 2))

    def counts(boundaries: set[int]) -> NDArray[np.int64]:
        section = np.bincount(np.fromiter(boundaries, np.int64), minlength=length).cumsum()
        return section[window:] - section[:-window]

    return counts(reference), counts(predicted)
