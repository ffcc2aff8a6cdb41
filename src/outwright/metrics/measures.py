"""A metric's result before it is summed: figures for each row, cheap to regroup and resample."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def ratio(sums: Array) -> Array:
    """The first column over the second; NaN where that is 0."""
    return sums[:, 0] / np.where(sums[:, 1] > 0, sums[:, 1], np.nan)


@dataclass(frozen=True, slots=True)
class Measure:
    signature: str
    statistics: Callable[[Sequence[int]], Array]
    """A line of figures for each of the given samples, all 0 where the metric is undefined."""
    combine: Callable[[Array], Array] = ratio
    """The score for each line of summed figures."""
    note: str | None = None


def mean_of(values: Iterable[float | None], signature: str, note: str | None = None) -> Measure:
    """The mean of one value for each sample, over those where it is defined."""
    table = np.array([(0.0, 0.0) if value is None else (value, 1.0) for value in values])
    return Measure(signature, lambda chosen: table[list(chosen)], note=note)


def listed(values: Iterable[str]) -> str:
    """The distinct `values`, for a signature."""
    return "+".join(sorted(set(values)))
