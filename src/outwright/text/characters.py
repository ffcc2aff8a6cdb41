"""Characters that are no part of what a text says."""

import re
import unicodedata

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def normalised(text: str) -> str:
    """`text` with LF line ends, and with no byte-order mark or terminal colour codes."""
    return _COLOUR.sub("", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))


def as_typed(text: str) -> str:
    """`text` as a model should learn to write it: with composed accents, plain spaces and no padding."""
    return unicodedata.normalize("NFC", normalised(text)).replace("\xa0", " ").replace("\0", "").strip()


def without_surrogates(text: str) -> str:
    """`text` with U+FFFD for each half of a surrogate pair, which can be neither saved nor tokenized."""
    return _SURROGATE.sub("\ufffd", text)
