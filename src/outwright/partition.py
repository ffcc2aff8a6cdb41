"""Splitting a sequence into the best contiguous runs, exactly."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Costs = NDArray[np.float64]


def best_runs(
    length: int,
    count: int,
    cost: Callable[[int, int, int], Costs],
    longest: int | None = None,
    fewest: int | None = None,
) -> list[int]:
    """The starts of the `count` non-empty runs that cover `range(length)` at the least total cost.

    `cost(run, first, end)` gives the cost of run number `run` ending at `end`, for each start in
    `range(first, end)`. No run is longer than `longest`. With `fewest`, any number of runs from that to
    `count` will do.
    """
    longest, fewest = longest or length, fewest or count
    if not 1 <= fewest <= count <= length <= count * longest:
        raise ValueError(f"{length} items can't make {count} runs of 1 to {longest} items")
    best = np.full(length + 1, np.inf)
    best[0] = 0
    came_from = np.zeros((count, length + 1), dtype=np.int32)
    whole = []
    for run in range(count):
        previous, best = best, np.full(length + 1, np.inf)
        earliest = max(run + 1, length - (count - run - 1) * longest)
        latest = min(length - max(0, fewest - run - 1), (run + 1) * longest)
        for end in range(earliest, latest + 1):
            first = max(run, end - longest)
            totals = previous[first:end] + cost(run, first, end)
            choice = int(totals.argmin())
            best[end], came_from[run, end] = totals[choice], first + choice
        whole.append(best[length])
    starts = [length]
    for run in reversed(range(fewest + int(np.argmin(whole[fewest - 1 :])))):
        starts.append(int(came_from[run, starts[-1]]))
    return starts[:0:-1]


def aligned_runs(distance: NDArray[np.floating], evenness: float) -> list[int]:
    """The start of each point's run, given the `distance` from each point (row) to each item (column).

    A run costs its items' distances from its point, plus `evenness` times the square of its departure
    from the mean length.
    """
    count, length = distance.shape
    cost = _alignment_cost(distance, evenness)
    return best_runs(length, count, lambda run, first, end: cost(run, np.arange(first, end), end))


def even_runs(length: int, count: int) -> list[int]:
    """The starts of `count` runs whose lengths differ by at most one."""
    return [length * run // count for run in range(count)]


def greedy_runs(distance: NDArray[np.floating], evenness: float) -> list[int]:
    """As `aligned_runs`, but it may stop short of the best: from even runs, cuts move one item at a time."""
    count, length = distance.shape
    cost = _alignment_cost(distance, evenness)
    edges, cuts = np.array([*even_runs(length, count), length]), np.arange(1, count)
    while count > 1:
        before, after, places = edges[:-2], edges[2:], edges[1:-1] + np.array([[0], [-1], [1]])
        totals = cost(cuts - 1, before, places) + cost(cuts, places, after)
        gains = np.where((before < places) & (places < after), totals[0] - totals, 0)
        step, cut = np.unravel_index(gains.argmax(), gains.shape)
        if gains[step, cut] < 1e-12:
            break
        edges[cut + 1] = places[step, cut]
    return edges[:-1].tolist()


def _alignment_cost(distance: NDArray[np.floating], evenness: float) -> Callable[[Any, Any, Any], Costs]:
    """What gives the cost of runs, by their numbers, starts and ends."""
    count, length = distance.shape
    sums = np.hstack([np.zeros((count, 1)), distance.cumsum(1, dtype=np.float64)])

    def cost(run: Any, first: Any, end: Any) -> Costs:
        return sums[run, end] - sums[run, first] + evenness * (end - first - length / count) ** 2

    return cost
