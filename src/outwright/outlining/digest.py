"""The few sentences that stand for a section when a model names it."""

from collections.abc import Callable

import numpy as np

from outwright.outlining.passages import Passages
from outwright.text.words import WORD, count_words
from outwright.vectors import unit

DIGEST_WORDS = 78
_OPENING_BONUS = 0.2
_IDEAL_WORDS = 22


def ranked_sentences(passages: Passages, span: range, count: int) -> list[int]:
    """Up to `count` sentences of `span`, each the one that brings those before it closest to the topic."""
    vectors, topic = passages.vectors(span), passages.topic(span)
    words = passages.words[span.start : span.stop]
    is_prose = np.array([passages.sentences[index].kind in ("prose", "item") for index in span])
    bonus = 0.3 * is_prose - 0.08 * np.abs(np.log(words.clip(min=1) / _IDEAL_WORDS))
    bonus[0] += _OPENING_BONUS
    chosen: list[int] = []
    for _ in range(min(count, len(span))):
        scores = unit(vectors[chosen].sum(0) + vectors) @ topic + bonus / (len(chosen) + 1)
        scores[chosen] = -np.inf
        chosen.append(int(scores.argmax()))
    return [span.start + index for index in chosen]


def digest(passages: Passages, span: range, words: int = DIGEST_WORDS, skip: int = 0) -> str:
    """About `words` words of the most telling sentences, in their order, leaving out the best `skip`."""
    ranked = ranked_sentences(passages, span, skip + words // 6)
    pieces: dict[int, str] = {}
    room = float(words)
    for index in ranked[skip:] + ranked[:skip]:
        if room < 5:
            break
        # No one sentence may crowd out the rest of the section.
        share = min(room, words / 2) if len(ranked) > 1 else room
        pieces[index] = first_words(passages.sentences[index].plain, round(share / passages.scale))
        room -= min(share, float(passages.words[index]))
    return " ".join(" ".join(pieces[index] for index in sorted(pieces)).split())


def first_words(text: str, count: int) -> str:
    for number, word in enumerate(WORD.finditer(text)):
        if number == count:
            return text[: word.start()].rstrip(" ,;:(") + "..."
    return text


def fitted(text: str, count_tokens: Callable[[str], int], tokens: int) -> str:
    """As many of the first words of `text` as make up `tokens`."""
    text = text[: 12 * tokens]
    for words in range(count_words(text), 0, -1):
        if count_tokens(shorter := first_words(text, words)) <= tokens:
            return shorter
    return text[:tokens]
