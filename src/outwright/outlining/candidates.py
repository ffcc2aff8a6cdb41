"""Runs of words in a sentence that could stand as a heading."""

from collections.abc import Iterator

import regex

from outwright.text.language import stop_words
from outwright.text.words import WORD

_CLAUSE = regex.compile(r"[^\p{L}\p{N}\p{M} '’.-]+|\.(?!\w)|\s-+\s")
_JAPANESE = regex.compile(r"[\p{Han}\p{Katakana}ーA-Za-z]{2,12}(?:の[\p{Han}\p{Katakana}ー]{2,8})?")
_LINKS = frozenset("of de del la du des der di della da do van von und y et e".split())
_ARTICLES = frozenset(
    """the a an el la los las un una del al le les une du des il lo gli della o os as um uma do da het
    een de""".split()
)
_CHINESE_NOUNS = ("n", "vn", "an", "j", "l", "eng")
_CHINESE_GRAMMAR = frozenset("不此也而之所的了这那就")
"""The tag "l" is for set phrases: terms such as 通货膨胀, but also links such as 不仅如此."""
_CHINESE_LETTERS = range(2, 15)
_MOST_WORDS = 5


def candidate_phrases(sentence: str, language: str) -> Iterator[tuple[str, float]]:
    """Each phrase, with how likely it is to be a whole noun phrase, from 0 to 1."""
    if language == "zh":
        yield from _chinese(sentence)
    elif language == "ja":
        yield from ((phrase, 1.0) for phrase in _JAPANESE.findall(sentence))
    else:
        for clause in _CLAUSE.split(sentence):
            yield from _spaced(clause.split(), language)


def _spaced(words: list[str], language: str) -> Iterator[tuple[str, float]]:
    stop = stop_words(language)
    dull = [word.casefold() in stop or not WORD.search(word) or word[0].isdigit() for word in words]
    for first in (index for index in range(len(words)) if not dull[index]):
        for last in range(first, min(first + _MOST_WORDS, len(words))):
            if dull[last] and words[last].casefold() not in _LINKS:
                break
            phrase = " ".join(words[first : last + 1]).strip("'’-")
            if dull[last] or not 4 <= len(phrase) <= 60:
                continue
            closes = last + 1 == len(words) or dull[last + 1]
            if language == "de":
                # German shows its nouns, and the adjectives before one are inflected for their sentence.
                if words[first][0].isupper() and all(
                    dull[i] or words[i][0].isupper() for i in range(first, last + 1)
                ):
                    yield phrase, 0.5 + 0.25 * closes + 0.25 * (first > 0)
                continue
            has_article = first > 0 and words[first - 1].casefold() in _ARTICLES
            opens = first == 0 or dull[first - 1]
            yield phrase, 0.4 * has_article + 0.3 * opens + 0.3 * closes


def _chinese(sentence: str) -> Iterator[tuple[str, float]]:
    import rjieba

    tagged = rjieba.tag(sentence)
    stop = stop_words("zh")
    is_noun = [
        tag.startswith(_CHINESE_NOUNS)
        and word not in stop
        and word[0].isalpha()
        and (tag != "l" or _CHINESE_GRAMMAR.isdisjoint(word))
        for word, tag in tagged
    ]
    for first, (word, tag) in enumerate(tagged):
        # A verb can lead a heading, as in 安装系统, but not one that is part of a longer verb phrase.
        leads = tag in ("v", "a", "b") and len(word) > 1 and word not in stop
        if not is_noun[first] and not (
            leads and (first == 0 or tagged[first - 1][1] not in ("n", "r", "nr"))
        ):
            continue
        for last in range(first, min(first + 7, len(tagged))):
            if last > first and not is_noun[last] and tagged[last][0] not in ("的", " "):
                break
            phrase = "".join(word for word, _ in tagged[first : last + 1])
            if is_noun[last] and len(WORD.findall(phrase)) in _CHINESE_LETTERS and not phrase.isascii():
                opens = first == 0 or not is_noun[first - 1]
                closes = last + 1 == len(tagged) or not is_noun[last + 1]
                yield phrase, 0.3 * opens + 0.4 * closes + 0.3 * is_noun[first]
