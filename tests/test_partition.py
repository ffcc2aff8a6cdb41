from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outwright.partition import aligned_runs, best_runs, even_runs, greedy_runs


@given(st.integers(1, 8), st.data())
def test_best_runs_equal_brute_force(length, data):
    most = data.draw(st.integers(1, length))
    fewest = data.draw(st.integers(1, most))
    longest = data.draw(st.integers(-(-length // most), length))
    costs = np.random.default_rng(data.draw(st.integers(0, 99))).normal(size=(most, length + 1, length + 1))

    def total(starts):
        runs = list(pairwise([*starts, length]))
        fits = all(0 < end - first <= longest for first, end in runs)
        return sum(costs[run, first, end] for run, (first, end) in enumerate(runs)) if fits else np.inf

    every = [
        (0, *cuts) for count in range(fewest, most + 1) for cuts in combinations(range(1, length), count - 1)
    ]
    found = best_runs(length, most, lambda run, first, end: costs[run, first:end, end], longest, fewest)
    assert total(found) == pytest.approx(min(map(total, every)))


def test_points_get_the_items_nearest_to_them():
    distance = np.array([[0, 1, 1, 1, 1], [1, 0, 0, 0, 1], [1, 1, 1, 1, 0]], dtype=float)
    assert aligned_runs(distance, 0.01) == [0, 1, 4]


@given(st.integers(1, 9), st.data())
def test_the_optimal_partition_equals_brute_force_and_never_costs_more_than_greedy(length, data):
    count = data.draw(st.integers(1, length))
    distance = np.random.default_rng(data.draw(st.integers(0, 999))).uniform(0, 1.2, (count, length))

    def cost(starts):
        """Eq. 2."""
        runs = list(pairwise([*starts, length]))
        assert len(runs) == count and starts[0] == 0 and all(first < end for first, end in runs)
        return sum(
            0.8 * distance[point, first:end].sum() + 0.05 * (end - first - length / count) ** 2
            for point, (first, end) in enumerate(runs)
        )

    every = [(0, *cuts) for cuts in combinations(range(1, length), count - 1)]
    optimal, greedy = (runs(0.8 * distance, 0.05) for runs in (aligned_runs, greedy_runs))
    assert cost(optimal) == pytest.approx(min(map(cost, every)))
    assert cost(optimal) - 1e-9 <= cost(greedy) <= cost(even_runs(length, count)) + 1e-9
    neighbours = [starts for starts in every if np.abs(np.subtract(starts, greedy)).sum() == 1]
    assert all(cost(starts) >= cost(greedy) - 1e-9 for starts in neighbours)


def test_greedy_can_stop_short_of_the_best():
    distance = np.array([[0, 0, 0, 1, 0, 0, 0, 1], [1, 1, 1, 1, 0, 1, 1, 0]], dtype=float)
    assert (greedy_runs(distance, 0.01), aligned_runs(distance, 0.01)) == ([0, 4], [0, 7])
