"""The wording of a point: its content words, and whether it states something or only names a topic."""

from collections.abc import Callable
from functools import cache, lru_cache

import regex
import snowballstemmer

from outwright.text.language import language_name, stop_words
from outwright.text.sentences import ends_sentence
from outwright.text.words import HAN, count_words, folded_words, words

_ONLY_NAMES = regex.compile(
    r"[?？]\W*$|^(?:how|why|what|where|when|who|which|from) (?!.*,)(?!.*\.$)"
    r"|^(?:如何|怎样|怎么|为什么|什么是)",
    regex.I,
)
"""Questions, and headings such as "How bread rises" and "From seed to loaf"."""
_FINITE_VERB = regex.compile(
    r"\b(?:he|she|they|we|is|are|was|were|has|have|had|does|did|would|could|must|should|cannot|says|said"
    r"|\w+n['’]t|(?-i:will|can|may|I(?= \p{Ll})))\b"
    # A verb shows by its ending and by the object that follows: "opens the shed", "agreed to row".
    r"|\b(?!(?:as|across|towards|versus|is|its|this|ways|steps|reasons)\b)"
    r"(?:\w+(?:[^\Wsui'’]s|sses|ed)|found|took|made|got|gave|left|lost|won|met|told|saw|went|came|built|sold)"
    r" (?:the|an?|his|her|their|its|him|them|that|to|up|out|back|home)\b",
    regex.I,
)
# "finds key", "Mara repairs boat": English seldom puts a plural straight before another noun.
_TERSE_VERB = regex.compile(
    r"(?:\p{L}+ )?\p{L}{2,}[^\Wsuic]s (\p{Ll}+)\b(?<!ing|ed|\bvs|versus|beyond|behind|inside|outside|near)"
)
_LONGEST_TOPIC = 9


def terms(text: str, language: str) -> set[str]:
    """The stems of the words that carry the meaning of `text`."""
    if HAN.search(text):
        import rjieba

        found = [word.casefold() for word in rjieba.cut_for_search(text) if words(word)]
    else:
        found = [part for word in folded_words(text) for part in word.removesuffix("'s").split("-")]
    stem, ignored = _stemmer(language), stop_words(language)
    return {stem(word) for word in found if word not in ignored}


def is_statement(point: str) -> bool:
    """Whether `point` can be true or false, as "Clay holds water." can and "Clay soils" can't."""
    if _ONLY_NAMES.search(point):
        return False
    if ends_sentence(point):
        return count_words(point) > 1
    if HAN.search(point):
        return _is_chinese_statement(point)
    if (terse := _TERSE_VERB.match(point)) and terse[1] not in stop_words("en"):
        return True
    return count_words(point) > _LONGEST_TOPIC or _FINITE_VERB.search(point) is not None


def _is_chinese_statement(point: str) -> bool:
    import rjieba

    # A subject and then a verb, unless 的 has made the whole a noun phrase.
    tags = " ".join(tag for _, tag in rjieba.tag(point))
    has_verb = regex.search(r"\b(?:r|n\w*) (?:.* )?(?:v|d)\b", tags) is not None
    return "了" in point or count_words(point) > 2 * _LONGEST_TOPIC or (has_verb and "的" not in point[-4:])


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    name = language_name(language).lower()
    if name not in snowballstemmer.algorithms():
        return str
    # A stemmer keeps its word as state, so threads can't share one.
    return lru_cache(maxsize=50_000)(lambda word: snowballstemmer.stemmer(name).stemWord(word))
