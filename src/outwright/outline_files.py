"""Reading an outline from a file or from standard input."""

from outwright.errors import InputError
from outwright.files import StrPath
from outwright.outlines.parsing import parse_outline
from outwright.outlines.tree import Outline
from outwright.reading.archives import ZIP_SIGNATURES, Archive
from outwright.reading.formats import document_text, is_pdf
from outwright.reading.source import name_of, read_bytes

_REMEDY = "Save the outline as text, Markdown, OPML or DOCX."


def read_outline(source: StrPath | bytes, *, name: str | None = None) -> Outline:
    """The outline in a Word file, or in text that `parse_outline` reads.

    `source` is a path, "-" for standard input, or bytes with an optional file name.
    """
    if isinstance(source, bytes):
        data, name = source, name or "The input"
    else:
        data, name = read_bytes(source), name or name_of(source)
    text = _text(data, name)
    try:
        return parse_outline(text)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _text(data: bytes, name: str) -> str:
    if is_pdf(data):
        raise InputError(f"{name} is a PDF. {_REMEDY}")
    if not data.startswith(ZIP_SIGNATURES):
        return document_text(data, name)
    archive = Archive(data, name)
    if not any(path.startswith("word/") for path in archive.sizes):
        raise InputError(f"{name} is an archive, but not a Word document. {_REMEDY}")
    from outwright.reading.docx.outline import typed_outline

    return typed_outline(archive)
