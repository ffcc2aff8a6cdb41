"""Whether points come in the outline's order."""

from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Sequence

from outwright.checking.search import Passage

_STRAY_COST = 0.15
"""How much better a passage must match to be preferred over one that keeps the order."""


def orderly_choices(candidates: Sequence[Sequence[Passage]]) -> list[Passage]:
    """One candidate for each point: its best, unless one nearly as good keeps the points in order."""
    # For each place at which the ordered points so far may end: their best total, and the choices as a chain.
    states: dict[int, tuple[float, tuple]] = {0: (0.0, ())}  # type: ignore[type-arg]
    for passages in candidates:
        best = passages[0]
        reached = {at: (total + best.match - _STRAY_COST, (best, chain)) for at, (total, chain) in states.items()}
        for passage in passages:
            total, chain = max((s for at, s in states.items() if at <= passage.first), key=lambda s: s[0])
            if passage.first not in reached or total + passage.match > reached[passage.first][0]:
                reached[passage.first] = (total + passage.match, (passage, chain))
        states = reached
    _, chain = max(states.values(), key=lambda state: state[0])
    choices = []
    while chain:
        passage, chain = chain
        choices.append(passage)
    return choices[::-1]


def out_of_order(places: Sequence[int]) -> list[bool]:
    """Which places some longest ordered selection leaves out: both of a swapped pair, or the one that moved."""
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
