"""Where a run of sentences is best cut: between stretches that each keep to one topic."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from outwright.outlining.openings import opening_odds
from outwright.outlining.passages import Passages
from outwright.partition import best_runs
from outwright.vectors import unit

# Chosen on development articles. The unit is the scatter of one sentence about its section's topic.
_SECTION_COST = 2.6
_UNEVEN_COST = 0.1
_OPENING_WEIGHT = 0.85
_SHRINKAGE = 1.0
_MID_PARAGRAPH_COST = 4.0
_MID_THOUGHT_COST = 3.0
_LONE_CHILD_COST = 2.5
_FEWEST_CANDIDATES, _CANDIDATES_PER_SECTION = 300, 10


class Boundaries:
    """Cuts one span of a document, at any number of levels."""

    def __init__(self, passages: Passages, span: range) -> None:
        self._passages, self._span = passages, span
        vectors = passages.vectors(span)
        words = passages.words[span.start : span.stop]
        # What every sentence shares says nothing about where the topic turns.
        centred = unit(vectors - vectors.mean(0))
        self._sums = np.vstack([np.zeros_like(centred[:1]), (centred - centred.mean(0)).cumsum(0)])
        self._offsets = np.concatenate([[0], words.clip(min=1).cumsum(dtype=np.float64)])
        self._opening_costs = np.zeros(len(span))
        if passages.language == "en":
            self._opening_costs -= _OPENING_WEIGHT * opening_odds(vectors, words)

    def cut(self, count: int) -> list[range]:
        """The best division into about `count` sections."""
        paragraphs = sum(self._passages.sentences[index].opens_paragraph for index in self._span)
        # Without the author's paragraphs to choose among, only the clearer turns can be trusted.
        fewest = max(min(count, 6), round(count * (1 if paragraphs > count else 0.75)))
        most = round(count * 1.25)
        expected = (fewest + most) / 2
        costs = self._opening_costs + self._layout_costs(self._offsets[-1] / expected)
        # Only the likeliest opening of each stretch is tried, which keeps a book's cost linear.
        stride = max(1, len(costs) // max(_FEWEST_CANDIDATES, _CANDIDATES_PER_SECTION * most))
        places = [0] + [at + int(costs[at : at + stride].argmin()) for at in range(1, len(costs), stride)]
        return self._best([*places, len(costs)], costs[places], fewest, most, lone_cost=0)

    def group(self, parts: Sequence[range], fewest: int, most: int) -> list[range]:
        """The best `fewest` to `most` larger sections made of whole `parts`."""
        places = [part.start - self._span.start for part in parts]
        costs = self._opening_costs[places]
        return self._best([*places, parts[-1].stop - self._span.start], costs, fewest, most, _LONE_CHILD_COST)

    def _layout_costs(self, section_words: float) -> NDArray[np.float64]:
        """The cost of cutting where the author didn't pause."""
        sentences = self._passages.sentences[self._span.start : self._span.stop]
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
        costs = weight * (_SECTION_COST + _UNEVEN_COST * uneven + np.append(opening_costs, 0)) - cohesion
        costs += weight * lone_cost * np.eye(count + 1, k=-1)
        starts = best_runs(count, most, lambda _, first, end: costs[end, first:end], fewest=fewest)
        edges = [self._span.start + places[start] for start in (*starts, count)]
        return [range(first, last) for first, last in pairwise(edges)]
