"""Finding the passages that may tell a point, by meaning and by shared words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from outwright.checking.claims import terms
from outwright.document import Sentence
from outwright.text.words import count_words
from outwright.vectors import Vectors, unit

Scores = NDArray[np.float64]

_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16)
_WORD_COST = 0.0012
"""What a passage must gain, for each word, by being longer."""
_EXCERPT_WORDS = 90
_CONTEXT_WORDS = 55


@dataclass(frozen=True, slots=True)
class Passage:
    """The sentences from `first` up to `end`, as a match for one point."""

    first: int
    end: int
    similarity: float
    recall: float
    """The share of the point's words that it holds, those that are rare in the text counting most."""
    match: float
    excerpt: str
    """What a judge reads: its most telling sentences, or a short passage with its neighbours."""


class Index:
    """A text's sentences, ready to be searched."""

    def __init__(self, sentences: Sequence[Sentence], vectors: Vectors, language: str) -> None:
        self.sentences, self.vectors, self.language = sentences, vectors, language
        self.holders: defaultdict[str, list[int]] = defaultdict(list)
        for number, sentence in enumerate(sentences):
            for term in terms(sentence.plain, language):
                self.holders[term].append(number)
        self.lengths = np.array([max(1, count_words(sentence.plain)) for sentence in sentences])
        count = len(sentences)
        self.firsts, self.ends = np.array(
            [(first, first + width) for width in _WIDTHS for first in range(count - width + 1)]
        ).T
        self.window_words = self.sums(self.lengths)
        self.window_vectors = unit(self.sums(vectors * np.sqrt(self.lengths)[:, None]).astype(np.float32))

    def sums(self, values: NDArray[np.generic]) -> Scores:
        """For each window, the sum of its sentences' `values`."""
        totals = np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0, dtype=float)])
        return totals[self.ends] - totals[self.firsts]

    def likeness(self, one: Passage, other: Passage) -> float:
        """The cosine between two passages."""
        a, b = (unit(self.vectors[passage.first : passage.end].sum(0)) for passage in (one, other))
        return float(a @ b)


class Search:
    """How well each window of a text matches one point."""

    def __init__(self, index: Index, point: str, vector: Vectors) -> None:
        self._index = index
        wanted = sorted(terms(point, index.language))
        self._holds = np.zeros((len(index.sentences), len(wanted)), dtype=bool)
        for column, term in enumerate(wanted):
            self._holds[index.holders.get(term, []), column] = True
        # A name that is in every other sentence says little about which one tells this point.
        weights = 1 / np.sqrt(np.maximum(1, self._holds.sum(0) / max(1, len(index.sentences) / 50)))
        self._weights = weights / max(weights.sum(), 1e-9)
        self.sentence_similarity = index.vectors @ vector
        self._similarity = index.window_vectors @ vector
        self._recall = (index.sums(self._holds) > 0) @ self._weights
        self.match: Scores = self._similarity + 0.7 * self._recall - _WORD_COST * index.window_words

    def best(self, count: int, within: tuple[int, int] | None = None) -> list[Passage]:
        """Up to `count` passages that don't overlap, best first."""
        firsts, ends = self._index.firsts, self._index.ends
        free = np.ones(len(firsts), dtype=bool) if within is None else (firsts >= within[0]) & (ends <= within[1])
        found: list[Passage] = []
        while len(found) < count and free.any():
            window = int(np.where(free, self.match, -np.inf).argmax())
            first, end = int(firsts[window]), int(ends[window])
            scores = (float(values[window]) for values in (self._similarity, self._recall, self.match))
            found.append(Passage(first, end, next(scores), next(scores), next(scores), self._excerpt(first, end)))
            free &= (ends <= first) | (firsts >= end)
        return found

    def _excerpt(self, first: int, end: int) -> str:
        lengths = self._index.lengths
        chosen: list[int] = []
        unmet, left = self._weights.copy(), list(range(first, end))
        while left:
            number = max(left, key=lambda i: self.sentence_similarity[i] + 2 * self._holds[i] @ unmet)
            chosen.append(number)
            unmet[self._holds[number]] = 0
            left = [i for i in left if i != number and lengths[[*chosen, i]].sum() <= _EXCERPT_WORDS]
        # The next sentence may hold the answer ("He refused."), and the one before, whom "he" means.
        for number, room in ((end, _EXCERPT_WORDS - 15), (first - 1, _CONTEXT_WORDS), (end + 1, _CONTEXT_WORDS)):
            beside = number - 1 in chosen or number + 1 in chosen
            if beside and 0 <= number < len(lengths) and lengths[[*chosen, number]].sum() <= room:
                chosen.append(number)
        return " ".join(self._index.sentences[number].plain for number in sorted(chosen))
