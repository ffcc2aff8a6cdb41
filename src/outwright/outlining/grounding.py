"""Whether a heading or point names anyone or anything, or gives any number, that the document doesn't."""

from collections import Counter
from functools import cached_property

import regex

from outwright.document import Document
from outwright.text.language import stop_words
from outwright.text.lexicon import common_words

_TOKEN = regex.compile(r"\d+(?:[.,]\d+)*|[\p{Lu}\p{Ll}][\p{Lu}\p{Ll}\p{M}]*")
_NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(
        """two three four five six seven eight nine ten eleven twelve thirteen
        fourteen fifteen sixteen seventeen eighteen nineteen""".split(),
        2,
    )
} | dict.fromkeys(
    "dozen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million billion".split(),
    "",
)


class Vocabulary:
    """The words and numbers of one document."""

    def __init__(self, document: Document) -> None:
        self._document = document
        headings = [heading.text for heading in document.headings]
        self._text = "\n".join([document.title or "", *headings, *(s.plain for s in document.sentences)])
        self._tokens = {_key(token) for token in _TOKEN.findall(self._text)}

    def invents(self, text: str) -> bool:
        language = self._document.language
        for position, token in enumerate(_TOKEN.findall(text)):
            key = _key(token)
            if key in self._tokens or key.removesuffix("s") in self._tokens or f"{key}s" in self._tokens:
                continue
            if token[0].isdigit() or self._is_name_or_number(token, position):
                return True
        return language == "zh" and self._invents_in_chinese(text)

    def _is_name_or_number(self, token: str, position: int) -> bool:
        key, language = _key(token), self._document.language
        if language == "en":
            if key in _NUMBER_WORDS:
                return _NUMBER_WORDS[key] not in self._tokens
            # A small model writes names in lower case too, and makes up words.
            return key not in common_words() and len(key) > 1
        if language in ("zh", "ja", "ko"):
            return True
        if token[0].islower() or key[:5] in self._beginnings:
            return False
        # A capital marks a name, but not at the start, nor in German, where every noun has one.
        return token.isupper() or (position > 0 and language != "de")

    def _invents_in_chinese(self, text: str) -> bool:
        import rjieba

        tagged = rjieba.tag(text)
        suspects = [word for word, tag in tagged if tag[:2] in ("nr", "ns", "nt", "m") and len(word) > 1]
        return any(word not in self._text and not word.startswith("一") for word in suspects)

    @cached_property
    def _beginnings(self) -> set[str]:
        return {token[:5] for token in self._tokens}

    @cached_property
    def _spellings(self) -> Counter[str]:
        """How often each word is spelt each way, away from the start of a sentence."""
        return Counter(token for s in self._document.sentences for token in _TOKEN.findall(s.plain)[1:])

    def in_sentence_case(self, heading: str, passage: str) -> str:
        """An English heading with capitals only at its start and where the document has them."""
        tokens = list(_TOKEN.finditer(heading))
        for before, token, after in zip(tokens, tokens[1:], [*tokens[2:], tokens[-1]], strict=False):
            word, lower = token[0], token[0].lower()
            pairs = [heading[a.start() : b.end()] for a, b in ((before, token), (token, after)) if a is not b]
            in_name = any(pair.istitle() and pair in passage for pair in pairs)
            is_common = lower in common_words() or self._spellings[lower] > 0
            is_name = in_name or word == "I" or self._spellings[word] > self._spellings[lower]
            lead = heading[before.start() : token.start()]
            is_titled = lead + word.title() in passage and lead + word not in passage
            if word.islower() and is_titled and word not in stop_words("en"):
                heading = heading[: token.start()] + word.title() + heading[token.end() :]
            elif word.istitle() and is_common and not is_name:
                heading = heading[: token.start()] + lower + heading[token.end() :]
        return capitalised(heading)


def numbers(text: str) -> set[str]:
    """The numbers in `text`, whether in figures or in English words."""
    keys = map(_key, _TOKEN.findall(text))
    return {_NUMBER_WORDS.get(key) or key for key in keys if key[0].isdigit() or key in _NUMBER_WORDS}


def capitalised(text: str) -> str:
    """`text` with a capital first, unless it opens with a name such as iPhone or cloud.gov."""
    return text[0].upper() + text[1:] if regex.match(r"\p{Ll}[\p{Ll}'’-]*(?:[\s,:]|$)", text) else text


def _key(token: str) -> str:
    return token.casefold().replace(",", "")
