"""What the library's functions accept. A string is always content, and a path always names a file."""

import os
from collections.abc import Sequence
from typing import Any, TypeAlias

from outwright.document import Document
from outwright.errors import InputError
from outwright.outlines.markdown import one_line
from outwright.outlines.tree import Node, Outline

DocumentInput: TypeAlias = str | bytes | os.PathLike[str] | Document
OutlineInput: TypeAlias = str | bytes | os.PathLike[str] | Sequence[str] | Outline

_FILE_ENDINGS = tuple(".txt .md .html .htm .mhtml .pdf .docx .epub .srt .vtt .sbv .json .opml".split())


def as_document(source: DocumentInput) -> Document:
    from outwright.reading import parse_text, read_document

    if isinstance(source, Document):
        return source
    if isinstance(source, str):
        return parse_text(_content(source))
    if isinstance(source, bytes | os.PathLike):
        return read_document(source)
    raise InputError(f"A document must be text, bytes, a Path or a Document, not {type(source).__name__}.")


def as_outline(source: OutlineInput) -> Outline:
    from outwright.outline_files import read_outline
    from outwright.outlines.parsing import parse_outline

    if isinstance(source, Outline):
        return source
    if isinstance(source, str):
        return parse_outline(_content(source))
    if isinstance(source, bytes | os.PathLike):
        return read_outline(source)
    points = (
        [one_line(p) if isinstance(p, str) else "" for p in source] if isinstance(source, Sequence) else []
    )
    if points and all(points):
        return Outline(tuple(map(Node, points)))
    raise InputError(
        "An outline must be text, bytes, a Path, an Outline, or a list of points with none empty."
    )


def one_of(name: str, value: Any, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}.")


def _content(text: str) -> str:
    """Refuse a file name given as a string, which would otherwise be outlined as a one-word text."""
    is_name = len(text) < 1000 and "\n" not in text and text.lower().endswith(_FILE_ENDINGS)
    if is_name and (" " not in text or os.path.isfile(text)):  # noqa: PTH113 (Path raises on odd names)
        raise InputError(f"A string is read as the text itself. To read a file, pass Path({text!r}).")
    return text
