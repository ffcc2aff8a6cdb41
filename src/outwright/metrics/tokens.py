"""The tokens that ROUGE and Distinct-4 count, and the language that decides them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import regex

from outwright.text.language import detect_language
from outwright.text.words import words

# `rouge_score` splits at every mark, where our words keep "don't" and "3.5" whole.
_JOINERS = str.maketrans(dict.fromkeys("'’-.,", " "))
_ASCII_WORD = re.compile("[a-z0-9]+")
_LATIN_WORD = regex.compile(r"\p{Latin}+")
_OTHER_WORD = regex.compile(r"(?:[\p{L}--\p{Latin}]\p{M}*)+", regex.VERSION1)
_CHINESE = regex.compile(r"[\p{Han} ]+")
_UNDETERMINED = "und"


def plain_tokens(text: str, language: str) -> list[str]:
    """Runs of letters and digits in lower case; single characters in a script written without spaces.

    English gets exactly the tokens of `rouge_score`, which knows only ASCII, so that scores are comparable.
    """
    if language == "en" or text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return words(unicodedata.normalize("NFC", text.lower()).translate(_JOINERS))


def ngrams(tokens: Sequence[object], size: int) -> Iterator[tuple[object, ...]]:
    return zip(*(tokens[start:] for start in range(size)), strict=False)


def languages_of(texts: Sequence[str]) -> list[str]:
    """The language of each text. Those in Latin script are judged together: a heading says too little."""
    own = [_language_by_script(text) for text in texts]
    shared = detect_language(" ".join(text for text, code in zip(texts, own, strict=True) if code is None))
    return [code or shared for code in own]


def _language_by_script(text: str) -> str | None:
    others = "" if text.isascii() else " ".join(_OTHER_WORD.findall(text))
    if not others or 2 * len(others) < len(_LATIN_WORD.findall(text)):
        return None
    code = "zh" if _CHINESE.fullmatch(others) else detect_language(others)
    return _UNDETERMINED if code == "en" else code
