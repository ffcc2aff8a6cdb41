from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outwright.partition import aligned_runs, best_runs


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
