"""Where a run of sentences is best cut: between stretches that each keep to one topic."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from outwright.outlining.openings import opening_odds
from outwright.outlining.passages import Passages
from outwright.partition import best_runs
from outwright.vectors import unit


@dataclass(frozen=True)
class _Tuning:
    """Chosen on development articles. Costs are in the scatter of one sentence about its section's topic."""

    section_cost: float
    uneven_cost: float
    fewest_share: float
    """Of the number of sections that suits the text's length."""
    most_share: float = 1.25
    opening_weight: float = 0
    major_weight: float = 0


_UNTRAINED = _Tuning(2.6, 0.1, 0.75)
_TRAINED = _Tuning(0, 0.5, 0.5, most_share=1.5, opening_weight=6, major_weight=4)
_SHRINKAGE = 1.0
_MID_PARAGRAPH_COST = 4.0
_MID_THOUGHT_COST = 3.0
_LONE_CHILD_COST = 2.5
_FEWEST = 6
"""Leaves enough for three sections of two, so that a finer outline is twice as long."""
_FEWEST_CANDIDATES, _CANDIDATES_PER_SECTION = 300, 10


class Boundaries:
    """Cuts one span of a document, at any number of levels."""

    def __init__(self, passages: Passages, span: range) -> None:
        self._span = span
        vectors = passages.vectors(span)
        words = passages.words[span.start : span.stop]
        # What every sentence shares says nothing about where the topic turns.
        centred = unit(vectors - vectors.mean(0))
        self._sums = np.vstack([np.zeros_like(centred[:1]), (centred - centred.mean(0)).cumsum(0)])
        self._offsets = np.concatenate([[0], words.clip(min=1).cumsum(dtype=np.float64)])
        self._sentences = passages.sentences[span.start : span.stop]
        self._tuning = tuning = _TRAINED if passages.language == "en" else _UNTRAINED
        self._opening_costs, self._major_costs = np.zeros((2, len(span)))
        if tuning.opening_weight:
            opens, is_major = opening_odds(self._sentences, vectors)
            self._opening_costs -= tuning.opening_weight * opens
            # The log-odds that both hold.
            self._major_costs += tuning.major_weight * np.log(
                np.expm1(_softplus(-opens) + _softplus(-is_major))
            )

    def cut(self, count: int) -> list[range]:
        """The best division into about `count` sections."""
        paragraphs = sum(sentence.opens_paragraph for sentence in self._sentences)
        # Without the author's paragraphs to choose among, only the clearer turns can be trusted.
        fewest = max(
            min(count, _FEWEST), round(count * (self._tuning.fewest_share + 0.25 * (paragraphs > count)))
        )
        most = round(count * self._tuning.most_share)
        expected = (fewest + most) / 2
        costs = self._opening_costs + self._layout_costs(self._offsets[-1] / expected)
        # Only the likeliest opening of each stretch is tried, which keeps a book's cost linear.
        stride = max(1, len(costs) // max(_FEWEST_CANDIDATES, _CANDIDATES_PER_SECTION * most))
        places = [0] + [at + int(costs[at : at + stride].argmin()) for at in range(1, len(costs), stride)]
        return self._best([*places, len(costs)], costs[places], fewest, most, lone_cost=0)

    def group(self, parts: Sequence[range], fewest: int, most: int) -> list[range]:
        """The best `fewest` to `most` larger sections made of whole `parts`."""
        places = [part.start - self._span.start for part in parts]
        costs = self._major_costs[places]
        return self._best([*places, parts[-1].stop - self._span.start], costs, fewest, most, _LONE_CHILD_COST)

    def _layout_costs(self, section_words: float) -> NDArray[np.float64]:
        """The cost of cutting where the author didn't pause."""
        sentences = self._sentences
        opens = np.array([sentence.opens_paragraph for sentence in sentences])
        paragraph = opens.cumsum()
        paragraph_words = np.bincount(paragraph, weights=np.diff(self._offsets))[paragraph]
        follows_colon = [False] + [sentence.plain.endswith((":", "：")) for sentence in sentences[:-1]]
        mid_thought = np.array([sentence.kind != "prose" for sentence in sentences]) | follows_colon
        mid_paragraph = ~opens & (paragraph_words < 2.5 * section_words)
        return _MID_PARAGRAPH_COST * mid_paragraph + _MID_THOUGHT_COST * mid_thought

    def _best(
        self, places: list[int], opening_costs: NDArray[np.float64], fewest: int, most: int, lone_cost: float
    ) -> list[range]:
        at, count = np.array(places), len(places) - 1
        fewest, most = min(fewest, count), min(most, count)
        expected = (fewest + most) / 2
        products = self._sums[at] @ self._sums[at].T
        squares = products.diagonal()
        sentences = np.abs(at - at[:, None])
        cohesion = (squares + squares[:, None] - 2 * products) / (sentences + _SHRINKAGE)
        words = np.abs(self._offsets[at] - self._offsets[at, None]).clip(min=1)
        uneven = np.log(words * expected / words[0, -1]) ** 2
        # Cohesion grows with a section's length, so what is weighed against it must too.
        weight = max(1.0, sentences[0, -1] / expected / 10) ** 0.7
        costs = self._tuning.section_cost + self._tuning.uneven_cost * uneven + np.append(opening_costs, 0)
        costs = weight * costs - cohesion
        costs += weight * lone_cost * np.eye(count + 1, k=-1)
        starts = best_runs(count, most, lambda _, first, end: costs[end, first:end], fewest=fewest)
        edges = [self._span.start + places[start] for start in (*starts, count)]
        return [range(first, last) for first, last in pairwise(edges)]


def _softplus(values: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.logaddexp(0, values.astype(np.float64))
