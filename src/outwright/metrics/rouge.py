"""ROUGE F1 from 0 to 100, in any script. On English it equals `rouge_score` with stemming."""

from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from outwright.metrics.tokens import languages_of, ngrams, plain_tokens


class Rouge(NamedTuple):
    rouge1: float
    rouge2: float
    rougeL: float


def rouge(prediction: str, reference: str, language: str | None = None) -> Rouge:
    """The scores of one pair, in the reference's language unless one is given. Only English is stemmed."""
    language = language or languages_of([reference])[0]
    ids: dict[str, int] = {}
    predicted, wanted = (
        [ids.setdefault(token, len(ids)) for token in _tokens(text, language)]
        for text in (prediction, reference)
    )
    if not predicted or not wanted:
        return Rouge(0.0, 0.0, 0.0)
    total = len(predicted) + len(wanted)
    unigrams = (Counter(predicted) & Counter(wanted)).total()
    bigrams = (Counter(ngrams(predicted, 2)) & Counter(ngrams(wanted, 2))).total()
    return Rouge(
        200 * unigrams / total,
        200 * bigrams / max(1, total - 2),
        200 * LCSseq.similarity(predicted, wanted) / total,
    )


def _tokens(text: str, language: str) -> list[str]:
    tokens = plain_tokens(text, language)
    return list(map(_stem, tokens)) if language == "en" else tokens


@lru_cache(maxsize=200_000)
def _stem(token: str) -> str:
    return _porter()(token) if len(token) > 3 else token


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer().stem
