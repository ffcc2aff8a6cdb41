"""A document's sentences, with the measures that finding and naming sections both use."""

from bisect import bisect_left
from collections import Counter
from functools import cached_property

import numpy as np

from outwright.document import Document
from outwright.models.loading import load_embedder
from outwright.text.words import count_words, stems
from outwright.vectors import Vectors, unit

_WORDS_PER_CHARACTER = {"zh": 0.6, "ja": 0.45, "th": 0.25, "lo": 0.25, "km": 0.25, "my": 0.3}
_BLOCK_SAMPLE = 300
"""The opening characters of a table or of code say enough of its topic."""


class Passages:
    """Sentences are embedded only when asked for, so an author's own outline needs no model."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.sentences = document.sentences
        self.language = document.language
        self.scale = _WORDS_PER_CHARACTER.get(self.language, 1.0)
        """English words to one counted word, so that sizes mean the same in every script."""
        self.words = np.array([count_words(s.plain) * self.scale for s in self.sentences], dtype=np.float32)
        self._vectors: dict[int, Vectors] = {}

    def size(self, span: range) -> float:
        return float(self.words[span.start : span.stop].sum())

    def text(self, span: range) -> str:
        return " ".join(self.sentences[index].plain for index in span)

    def as_written(self, start: int, span: range) -> str:
        """The text of `span`, after the author's headings that lie within it or from `start` on."""
        headings = self.document.headings
        first, last = (
            bisect_left(headings, at, key=lambda heading: heading.start)
            for at in (start, self.sentences[span[-1]].end)
        )
        return "\n".join([*(heading.text for heading in headings[first:last]), self.text(span)])

    def embed(self, texts: list[str]) -> Vectors:
        return load_embedder(self.language).embed(texts)

    def prepare(self, spans: list[range]) -> None:
        """Embed the sentences of all `spans` in one pass."""
        missing = sorted({index for span in spans for index in span} - self._vectors.keys())
        if missing:
            sentences = [self.sentences[index] for index in missing]
            texts = [s.plain[:_BLOCK_SAMPLE] if s.kind in ("code", "table") else s.plain for s in sentences]
            self._vectors.update(zip(missing, self.embed(texts), strict=True))

    def vectors(self, span: range) -> Vectors:
        if any(index not in self._vectors for index in span):
            self.prepare([span])
        return np.stack([self._vectors[index] for index in span])

    def topic(self, span: range) -> Vectors:
        """The direction that the sentences of `span` share."""
        return unit(np.sqrt(self.words[span.start : span.stop].clip(1, 30)) @ self.vectors(span))

    @cached_property
    def sentence_counts(self) -> Counter[str]:
        """How many sentences each stem occurs in."""
        return Counter(stem for s in self.sentences for stem in stems(s.plain, self.language))
