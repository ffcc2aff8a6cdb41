"""Intervals and paired tests, from statistics that add up over rows."""

from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

from outwright.metrics.measures import Array

Combine = Callable[[Array], Array]
_BLOCK = 200_000
"""The most random draws that are held at once."""


def by_cluster(statistics: Array, clusters: Sequence[Hashable]) -> Array:
    """The statistics summed over rows that aren't independent, and so must be drawn together."""
    numbers: dict[Hashable, int] = {}
    owners = [numbers.setdefault(cluster, len(numbers)) for cluster in clusters]
    if len(numbers) == 1:
        return statistics
    sums = np.zeros((len(numbers), statistics.shape[1]))
    np.add.at(sums, owners, statistics)
    return sums


def bootstrap(statistics: Array, combine: Combine, resamples: int, seed: int) -> tuple[float, float, float]:
    """The score and its 95% percentile interval."""
    count, random = len(statistics), np.random.default_rng(seed)
    value = float(combine(statistics.sum(0, keepdims=True))[0])
    draws = [combine(_times_drawn(random, size, count) @ statistics) for size in _blocks(resamples, count)]
    low, high = np.percentile(np.concatenate(draws), [2.5, 97.5])
    return value, min(value, float(low)), max(value, float(high))


def difference(combine: Combine) -> Combine:
    """For two systems' statistics side by side: the first's score less the second's."""

    def combined(sums: Array) -> Array:
        first, second = np.hsplit(sums, 2)
        return combine(first) - combine(second)

    return combined


def permutation_p(paired: Array, combine: Combine, resamples: int, seed: int) -> float:
    """How often swapping the systems' rows at random gives a difference as large, in either direction."""
    count, random = len(paired), np.random.default_rng(seed)
    first, second = np.hsplit(paired, 2)
    totals, swap = paired.sum(0, keepdims=True), np.hstack([second - first, first - second])
    gap = difference(combine)
    observed = abs(gap(totals)[0])
    as_large = sum(
        int((np.abs(gap(totals + random.integers(2, size=(size, count)) @ swap)) >= observed - 1e-9).sum())
        for size in _blocks(resamples, count)
    )
    return (as_large + 1) / (resamples + 1)


def _times_drawn(random: np.random.Generator, size: int, count: int) -> Array:
    """For `size` resamples, how often each holds each row. `multinomial` takes ten times as long."""
    cells = random.integers(count, size=(size, count)) + count * np.arange(size)[:, None]
    return np.bincount(cells.ravel(), minlength=cells.size).reshape(size, count).astype(np.float64)


def _blocks(resamples: int, count: int) -> Iterator[int]:
    size = max(1, _BLOCK // count)
    return (min(size, resamples - done) for done in range(0, resamples, size))
