"""How large an input may be. Each limit is checked before the work that it guards."""

from outwright.errors import InputError

MAX_BYTES = 500_000_000
"""Of one file, and of all that an archive unpacks to. Most of a file so large is pictures."""
MAX_MARKUP_BYTES = 100_000_000
"""Of a document's text with its markup, whose tree takes many times as much memory."""
MAX_CHARACTERS = 20_000_000
MAX_PAGES = 20_000
MAX_HTML_DEPTH = 256
MAX_LIST_DEPTH = 48


def check_size(size: int, name: str) -> None:
    _check(size, MAX_BYTES, name, f"{MAX_BYTES // 10**6} MB")


def check_markup(size: int, name: str) -> None:
    _check(size, MAX_MARKUP_BYTES, name, f"{MAX_MARKUP_BYTES // 10**6} MB of text and markup")


def check_characters(count: int, name: str = "The text") -> None:
    _check(count, MAX_CHARACTERS, name, f"{MAX_CHARACTERS:,} characters")


def check_pages(count: int, name: str) -> None:
    _check(count, MAX_PAGES, name, f"{MAX_PAGES:,} pages")


def _check(amount: int, most: int, name: str, limit: str) -> None:
    if amount > most:
        raise InputError(f"{name} is over the limit of {limit}. Split it into parts.")
