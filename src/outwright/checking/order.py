"""Whether points come in the outline's order."""

from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from outwright.checking.search import Passage

_STRAY_COST = 0.1
"""How much better a passage must match to be preferred over one that keeps the order."""


@dataclass(frozen=True, slots=True)
class _Route:
    at: int
    total: float
    passage: Passage | None = None
    before: "_Route | None" = None


def orderly_choices(candidates: Sequence[Sequence[Passage]]) -> list[Passage]:
    """One candidate for each point: its best, unless one nearly as good keeps the points in order."""
    # Sorted by the place of their last orderly passage; of two, the later is kept only if better.
    routes = [_Route(0, 0.0)]
    for passages in candidates:
        best = passages[0]
        longer = [_Route(route.at, route.total + best.match - _STRAY_COST, best, route) for route in routes]
        for passage in passages:
            before = routes[bisect_right(routes, passage.peak, key=lambda route: route.at) - 1]
            longer.append(_Route(passage.peak, before.total + passage.match, passage, before))
        routes = []
        for route in sorted(longer, key=lambda route: (route.at, -route.total)):
            if not routes or route.total > routes[-1].total + 1e-6:
                routes.append(route)
    choices, route = [], routes[-1]
    while route.passage and route.before:
        choices.append(route.passage)
        route = route.before
    return choices[::-1]


def out_of_order(places: Sequence[int]) -> list[bool]:
    """The places that some longest ordered choice leaves out: both of a swapped pair, or one that moved."""
    ending = _longest_ending_at(places)
    starting = _longest_ending_at([-place for place in reversed(places)])[::-1]
    longest = max(ending, default=0)
    ranks = [end if end + start - 1 == longest else None for end, start in zip(ending, starting, strict=True)]
    counts = Counter(ranks)
    return [rank is None or counts[rank] > 1 for rank in ranks]


def order_score(places: Sequence[int]) -> float | None:
    """The share of pairs of places that are in order. None if there is no pair."""
    seen: list[int] = []
    ordered = 0
    for place in places:
        ordered += bisect_right(seen, place)
        insort(seen, place)
    return ordered / (len(seen) * (len(seen) - 1) / 2) if len(seen) > 1 else None


def _longest_ending_at(places: Sequence[int]) -> list[int]:
    tails: list[int] = []
    lengths = []
    for place in places:
        length = bisect_right(tails, place)
        tails[length : length + 1] = [place]
        lengths.append(length + 1)
    return lengths
