"""Telling English words from names."""

import gzip
from functools import cache
from importlib.resources import files


@cache
def common_words() -> frozenset[str]:
    """English words that are not names, in lower case. `recipes/common_words.py` rebuilds the list."""
    packed = files(__package__).joinpath("common_words.txt.gz").read_bytes()
    return frozenset(gzip.decompress(packed).decode().split())
