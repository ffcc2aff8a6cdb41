"""Whether a text followed its instructions, from 0 to 100."""

from collections.abc import Sequence

from outwright.errors import InputError
from outwright.text.words import pasted


def length_score(asked: int, written: int) -> float:
    """LongBench-Write's score: 100 at the length asked, 0 at a third of it or at four times it."""
    if asked <= 0:
        raise InputError(f"The length asked for must be at least 1 word, not {asked}.")
    if written <= 0:
        return 0.0
    miss = (written / asked - 1) / 3 if written > asked else (asked / written - 1) / 2
    return 100 * max(0.0, 1 - miss)


def copy_rate(points: Sequence[str], text: str) -> float:
    """The share of `points` of which 80% or more of the words appear in `text` as one run."""
    return 100 * sum(pasted(points, text)) / len(points) if points else 0.0
