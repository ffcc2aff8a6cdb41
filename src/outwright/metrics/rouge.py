"""ROUGE F1 from 0 to 100, in any script. On ASCII text it equals `rouge_score` with stemming."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rapidfuzz.distance import LCSseq

from outwright.metrics.tokens import plain_tokens


class Rouge(NamedTuple):
    rouge1: float
    rouge2: float
    rougeL: float


def rouge(prediction: str, reference: str, stem: bool = True) -> Rouge:
    """The scores of one pair. `stem` applies Porter's English stemmer to ASCII words."""
    ids: dict[str, int] = {}
    predicted, wanted = (
        [ids.setdefault(token, len(ids)) for token in _tokens(text, stem)] for text in (prediction, reference)
    )
    total = len(predicted) + len(wanted)
    if not predicted or not wanted:
        return Rouge(0.0, 0.0, 0.0)
    unigrams = (Counter(predicted) & Counter(wanted)).total()
    bigrams = (Counter(ngrams(predicted, 2)) & Counter(ngrams(wanted, 2))).total()
    return Rouge(
        200 * unigrams / total,
        200 * bigrams / max(1, total - 2),
        200 * LCSseq.similarity(predicted, wanted) / total,
    )


def ngrams(tokens: Sequence[object], size: int) -> Iterator[tuple[object, ...]]:
    return zip(*(tokens[start:] for start in range(size)), strict=False)


def _tokens(text: str, stem: bool) -> list[str]:
    tokens = plain_tokens(text)
    return list(map(_stem, tokens)) if stem else tokens


@lru_cache(maxsize=200_000)
def _stem(token: str) -> str:
    return _porter()(token) if len(token) > 3 and token.isascii() else token


@cache
def _porter() -> Callable[[str], str]:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer().stem
