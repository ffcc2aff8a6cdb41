"""Choosing among a section's candidate headings."""

from functools import cache
from importlib.resources import files

import numpy as np

from outwright.text.words import stems
from outwright.vectors import Vectors

# Chosen on development documents. The unit is the log-odds that a heading is literary.
_LEAD_WEIGHT, _CLEAR_LEAD = 30, 0.05
_ECHO_WEIGHT, _ECHO_FROM = 5, 0.5
_LITERARY_ENOUGH = 2


def best_heading(candidates: Vectors, topic: Vectors, rivals: Vectors, given: Vectors, literary: bool) -> int:
    """The one that best tells its section's `topic` from its `rivals`, and echoes no heading already `given`."""
    lead = candidates @ topic - (candidates @ rivals.T).max(1, initial=0)
    echo = (candidates @ given.T).max(1, initial=_ECHO_FROM)
    scores = _LEAD_WEIGHT * lead.clip(max=_CLEAR_LEAD) - _ECHO_WEIGHT * echo
    if literary:
        weights = _literary_weights()
        scores += (candidates @ weights[:-1] + weights[-1]).clip(max=_LITERARY_ENOUGH)
    return int(scores.argmax())


def shares_most_words(heading: str, other: str, language: str) -> bool:
    """As "Why whales beach" does with "Why whales die and beach". One shared word is just the topic."""
    ours, theirs = stems(heading, language), stems(other, language)
    return len(ours & theirs) >= max(2, 2 / 3 * min(len(ours), len(theirs)))


@cache
def _literary_weights() -> Vectors:
    """A logistic regression on the English embedder's vectors; `recipes/default_outliner.py` rebuilds it."""
    with files(__package__).joinpath("literary.npy").open("rb") as file:
        return np.load(file)
