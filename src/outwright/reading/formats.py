"""Telling an input's format, and handing it to that format's reader."""

from dataclasses import replace
from pathlib import Path

from outwright.document import Document
from outwright.errors import InputError
from outwright.files import StrPath
from outwright.reading.source import decode, normalise_newlines, read_bytes


def read_document(source: StrPath | bytes, *, name: str | None = None) -> Document:
    """Read a path, "-" for standard input, or bytes with an optional file name."""
    if not isinstance(source, bytes):
        name = name or (None if source == "-" else Path(source).name)
        source = read_bytes(source)
    document = parse_text(decode(source, name))
    return replace(document, source=replace(document.source, name=name))


def parse_text(text: str) -> Document:
    """Read a string of plain text or Markdown."""
    from outwright.reading.markdown import read_text

    document = read_text(normalise_newlines(text))
    if not document.sentences:
        raise InputError("The text is empty.")
    return document
