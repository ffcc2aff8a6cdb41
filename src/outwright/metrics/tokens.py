"""The tokens that ROUGE and Distinct-4 count."""

import re
import unicodedata

from outwright.text.words import words

# `rouge_score` splits at every mark, where our words keep "don't" and "3.5" whole.
_JOINERS = str.maketrans(dict.fromkeys("'’-.,", " "))
_ASCII_WORD = re.compile("[a-z0-9]+")


def plain_tokens(text: str) -> list[str]:
    """Runs of letters and digits in lower case; single characters in a script written without spaces."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return words(unicodedata.normalize("NFC", text.lower()).translate(_JOINERS))
