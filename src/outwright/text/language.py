"""Which language a text is in."""

from functools import cache

import pycld2
import regex

from outwright.text.lexicon import common_words

_SAMPLES, _SAMPLE_LENGTH = 8, 2000
_NOT_TEXT = regex.compile(r"(?! [a-zA-Z])[^\p{L}\p{M}'’]+")
"""A single space is passed over, as replacing each with itself is slow."""
_SHORT = 300
"""In so few characters, a foreign name or two can outweigh the English around them."""
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}\p{M}\s'’]")
_OLD_CODES = {"iw": "he", "jw": "jv"}
_NAMES = {code: name.title() for name, code in pycld2.LANGUAGES}


def detect_language(text: str) -> str:
    """The ISO 639-1 code of the main language, or "en" where there is too little to tell."""
    step = max(_SAMPLE_LENGTH, len(text) // _SAMPLES)
    sample = _NOT_TEXT.sub(" ", " ".join(text[i : i + _SAMPLE_LENGTH] for i in range(0, len(text), step)))
    if len(sample) < _SHORT and _has_english_words(sample):
        return "en"
    sample = sample.replace("’", "'")
    # A guess from a few ASCII words is more often wrong than "English" is.
    code = pycld2.detect(sample, isPlainText=True, bestEffort=not sample.isascii())[2][0][1].split("-")[0]
    code = "en" if code in ("un", "xx", "zzp", "sco") else _OLD_CODES.get(code, code)
    is_bare = len(sample) < _SHORT and sample.isascii() and not stop_words(code) & set(sample.lower().split())
    return "en" if is_bare else code


def _has_english_words(sample: str) -> bool:
    known = [word in common_words() for word in sample.lower().split() if word.isascii() and len(word) > 3]
    return sum(known) >= max(2, 0.6 * len(known)) and not _OTHER_SCRIPT.search(sample)


def language_name(code: str) -> str:
    """The language's name in English."""
    return _NAMES.get({new: old for old, new in _OLD_CODES.items()}.get(code, code), code)


@cache
def stop_words(language: str) -> frozenset[str]:
    """Words of `language` that say nothing about a topic."""
    if language == "en":
        return _ENGLISH_STOP_WORDS
    import stopwordsiso

    return frozenset(stopwordsiso.stopwords(language))


# The published English list also holds topic words such as "computer", "research" and "world".
_ENGLISH_STOP_WORDS = frozenset(
    """a about above across after again against all almost along already also although always am among an and
    another any anything are around as at be because been before being below between both but by can can't
    cannot could did didn't do does doesn't doing don't down during each either else even ever every few for
    from further had has have having he her here hers herself him himself his how however i i'm if in into is
    isn't it it's its itself just many may me might more most much must my myself neither never no nor not now
    of off often on once one only onto or other others our ours out over own per quite rather really said same
    shall she should since so some something still such than that that's the their theirs them themselves then
    there therefore these they this those though through thus to too toward towards under until up upon us
    very via was wasn't we were what when where whether which while who whom whose why will with within
    without would yet you you're your yours""".split()
)
