from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from outwright.checking.claims import is_statement, terms
from outwright.checking.order import order_score, out_of_order
from outwright.checking.spread import distribution_variation, peak_distance


def test_dv_is_the_mean_kl_divergence_of_all_pairs():
    similarity = np.random.default_rng(0).random((4, 9), dtype=np.float32)
    shares = np.exp(similarity / 0.08) / np.exp(similarity / 0.08).sum(1, keepdims=True)
    wanted = np.mean([(p * np.log(p / q)).sum() for p, q in permutations(shares, 2)])
    assert distribution_variation(similarity) == pytest.approx(wanted, rel=1e-4)


def test_pd_is_the_mean_distance_of_peaks():
    assert peak_distance(np.eye(6, dtype=np.float32)[[0, 5, 2]]) == pytest.approx((5 + 2 + 3) / 3)


def test_one_point_has_no_spread_or_order():
    similarity = np.ones((1, 4), dtype=np.float32)
    assert distribution_variation(similarity) is peak_distance(similarity) is order_score([3]) is None


@pytest.mark.parametrize(
    ("places", "strays"),
    [([], []), ([1, 1, 4], []), ([0, 9, 5], [1, 2]), ([9, 1, 2, 3], [0]), ([0, 4, 2, 3, 1, 5], [1, 4])],
)
def test_strays_are_the_points_that_moved(places, strays):
    assert [i for i, stray in enumerate(out_of_order(places)) if stray] == strays


@given(st.lists(st.integers(0, 8), min_size=2, max_size=8))
def test_order_agrees_with_its_definition(places):
    assert order_score(places) == pytest.approx(np.mean([a <= b for a, b in combinations(places, 2)]))
    kept = [place for place, stray in zip(places, out_of_order(places), strict=True) if not stray]
    assert kept == sorted(kept)
    assert (kept == places) == (places == sorted(places))


@pytest.mark.parametrize(
    "point",
    [
        "Clay holds water.",
        "finds key",
        "Mara opens the shed",
        "The vote was close",
        "他同意",
        "小明找到了钥匙",
    ],
)
def test_statements(point):
    assert is_statement(point)


@pytest.mark.parametrize(
    "point",
    [
        "Clay soils",
        "Costs and benefits",
        "Why is the sky blue?",
        "From seeds to a loaf",
        "Summary.",
        "岛上的鸟类",
    ],
)
def test_topics(point):
    assert not is_statement(point)


def test_terms_ignore_endings_and_small_words():
    assert terms("She repairs Mara’s boats", "en") == terms("Mara repaired the boat.", "en")
    assert {"花园", "钥匙"} <= terms("他在花园里找到了钥匙。", "zh")
