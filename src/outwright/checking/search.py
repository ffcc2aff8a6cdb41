"""Finding the passages that may tell a point, by meaning and by shared words."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from outwright.checking.claims import is_statement, terms
from outwright.document import Sentence
from outwright.text.words import count_words
from outwright.vectors import Vectors, unit

Scores = NDArray[np.float64]

_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16)
_WORD_COST = 0.0012
"""What a passage must gain, for each word, by being longer."""
_CROSSING_COST = 0.15
_EXCERPT_WORDS = 90
_CONTEXT_WORDS = 55
_TWIN = 0.95
_CORE = 0.9
"""The share of a passage's match that a part of it must have to tell as much."""


@dataclass(frozen=True, slots=True)
class Passage:
    """The sentences from `first` up to `end`, as a match for one point."""

    first: int
    end: int
    peak: int
    """Its most telling sentence, which stands for its place in the text."""
    similarity: float
    recall: float
    """The share of the point's words that it holds, those that are rare in the text counting most."""
    match: float
    window: int
    excerpt: str
    """For a small model: its most telling sentences, or a short passage with its neighbours."""
    surroundings: str
    """For a chat model: all of it, with two sentences on either side."""
    rival: float | None = None
    """The best match that any other point has with it, if there are others."""

    def overlaps(self, other: "Passage") -> bool:
        return self.first < other.end and other.first < self.end


class Index:
    """A text's sentences, ready to be searched."""

    def __init__(self, sentences: Sequence[Sentence], vectors: Vectors, language: str) -> None:
        self.sentences, self.vectors, self.language = sentences, vectors, language
        self.total: Vectors = vectors.sum(0)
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
        paragraphs = np.cumsum([sentence.opens_paragraph for sentence in sentences])
        self.crosses_paragraphs = paragraphs[self.firsts] != paragraphs[self.ends - 1]
        totals = _running_totals(vectors * np.sqrt(self.lengths)[:, None])
        norms = [np.linalg.norm(totals[width:] - totals[:-width], axis=1) for width in _WIDTHS]
        self._norms = np.maximum(np.concatenate(norms), 1e-9)

    def sums(self, values: NDArray[np.generic]) -> Scores:
        """For each window, the sum of its sentences' `values`."""
        totals = _running_totals(values)
        return totals[self.ends] - totals[self.firsts]

    def window_cosines(self, sentence_cosines: Vectors) -> Scores:
        """A point's cosine with each window: the sum of its sentences, longer ones counting more."""
        return self.sums(sentence_cosines * np.sqrt(self.lengths)) / self._norms

    def within(self, first: int, end: int) -> NDArray[np.bool_]:
        return (self.firsts >= first) & (self.ends <= end)

    def beside(self, passage: Passage) -> NDArray[np.bool_]:
        return (self.ends <= passage.first) | (self.firsts >= passage.end)

    def alone(self, passage: Passage) -> Passage:
        """`passage` without its neighbours, so that a judge can't credit it with what they say."""
        text = " ".join(sentence.plain for sentence in self.sentences[passage.first : passage.end])
        return replace(passage, excerpt=text, surroundings=text)

    def copied(self, one: Passage, other: Passage) -> bool:
        """Whether most of either passage is in the other, word for word or nearly."""
        a, b = slice(one.first, one.end), slice(other.first, other.end)
        twins = self.vectors[a] @ self.vectors[b].T >= _TWIN
        shares = (np.average(twins.any(axis), weights=self.lengths[part]) for axis, part in ((1, a), (0, b)))
        return bool(max(shares) >= 0.5)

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
        self._cosines = index.vectors @ vector
        self._similarity = index.window_cosines(self._cosines)
        self._recall = (index.sums(self._holds) > 0) @ self._weights
        self.match: Scores = self._similarity + 0.7 * self._recall - _WORD_COST * index.window_words
        if not is_statement(point):
            # An event can run on into the next paragraph; a topic that does is borrowing from its neighbour.
            self.match -= _CROSSING_COST * index.crosses_paragraphs

    def best(self, count: int, among: NDArray[np.bool_] | None = None) -> list[Passage]:
        """Up to `count` passages that don't overlap, best first. `among` marks the windows allowed."""
        free = np.ones(len(self.match), dtype=bool) if among is None else among
        found: list[Passage] = []
        while len(found) < count and free.any():
            found.append(self._passage(int(np.where(free, self.match, -np.inf).argmax())))
            free = free & self._index.beside(found[-1])
        return found

    def core(self, passage: Passage) -> Passage:
        """The shortest part of `passage` that matches nearly as well."""
        enough = self._index.within(passage.first, passage.end) & (self.match >= _CORE * passage.match)
        enough[passage.window] = True
        return self._passage(int(np.where(enough, self._index.window_words, np.inf).argmin()))

    def _passage(self, window: int) -> Passage:
        first, end = int(self._index.firsts[window]), int(self._index.ends[window])
        telling = self._most_telling(first, end)
        return Passage(
            first,
            end,
            peak=telling[0],
            similarity=float(self._similarity[window]),
            recall=float(self._recall[window]),
            match=float(self.match[window]),
            window=window,
            excerpt=self._excerpt(telling, first, end),
            surroundings=" ".join(s.plain for s in self._index.sentences[max(0, first - 2) : end + 2]),
        )

    def _most_telling(self, first: int, end: int) -> list[int]:
        """As many of the sentences as fit an excerpt, those that add most to the match first."""
        lengths = self._index.lengths
        chosen: list[int] = []
        unmet, left = self._weights.copy(), list(range(first, end))
        while left:
            number = max(left, key=lambda i: self._cosines[i] + 2 * self._holds[i] @ unmet)
            chosen.append(number)
            unmet[self._holds[number]] = 0
            left = [i for i in left if i != number and lengths[[*chosen, i]].sum() <= _EXCERPT_WORDS]
        return chosen

    def _excerpt(self, telling: list[int], first: int, end: int) -> str:
        chosen, lengths = list(telling), self._index.lengths
        # The next sentence may hold the answer ("He refused."), and the one before, whom "he" means.
        for number, room in (
            (end, _EXCERPT_WORDS - 15),
            (first - 1, _CONTEXT_WORDS),
            (end + 1, _CONTEXT_WORDS),
        ):
            beside = number - 1 in chosen or number + 1 in chosen
            if beside and 0 <= number < len(lengths) and lengths[[*chosen, number]].sum() <= room:
                chosen.append(number)
        return " ".join(self._index.sentences[number].plain for number in sorted(chosen))


def _running_totals(values: NDArray[np.generic]) -> Scores:
    return np.concatenate([np.zeros((1, *values.shape[1:])), np.cumsum(values, axis=0, dtype=float)])
