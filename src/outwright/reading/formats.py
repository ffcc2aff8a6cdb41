"""Telling an input's format, and handing it to that format's reader. Readers load only when needed."""

from dataclasses import replace
from pathlib import Path

import regex

from outwright.document import Document
from outwright.errors import InputError
from outwright.files import StrPath
from outwright.reading.source import decode, normalise_newlines, open_zip, read_bytes

_FORMATS = "Outwright reads plain text, Markdown, HTML, PDF, DOCX, EPUB, SRT and VTT."
_UNREADABLE = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}|....ftyp(?:heic|avif)": (
        "a picture. Run OCR on it, and give the text."
    ),
    rb"ID3[\2-\4]|RIFF....(?:WAVE|AVI )|\0...ftyp|OggS\0|\x1aE\xdf\xa3": "a recording. Give its subtitles.",
    rb"\xd0\xcf\x11\xe0": "an old Office file, or an encrypted one. Save it as DOCX, with no password.",
    rb"\{\\rtf": "in Rich Text Format. Save it as DOCX.",
    rb"\x1f\x8b|\xfd7zXZ|BZh\d1AY|7z\xbc\xaf|Rar!\x1a": "compressed. Unpack it first.",
}
_PDF = regex.compile(rb"\s*%PDF-\d|.{0,1024}%PDF-\d\.\d\s+(?:%[\x80-\xff]|\d+ 0 obj)", regex.DOTALL)
_PAGE = regex.compile(r"(?is)(?:\s++|<\?xml[^>]*+>|(?><!--.*?-->))*+<(?:!doctype\s+html|html|head|body)[\s>]")
_FRAGMENT = regex.compile(
    r"(?is)\s*<(?:article|main|section|div|h[1-6]|p|meta|title)[\s>](?!.*\n#+ ).*>\s*\Z"
)
_SUBTITLES = regex.compile(r"\s*(?:WEBVTT(?:\s|\Z)|(?:\d+[ \t]*\n\s*)?\d+:\d\d:\d\d[,.]\d+ *-->)")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd")


def read_document(source: StrPath | bytes, *, name: str | None = None) -> Document:
    """Read a path, "-" for standard input, or bytes with an optional file name.

    The content decides the format, and the name's extension only where the content doesn't.
    """
    unnamed = "Standard input" if source == "-" else "The input"
    if not isinstance(source, bytes):
        name = name or (None if source == "-" else Path(source).name)
        source = read_bytes(source)
    label = name or unnamed
    document = _read(source, label, Path(name or "").suffix.lower())
    if not document.sentences:
        raise InputError(f"{label} is empty: there is no text in it.")
    return replace(document, source=replace(document.source, name=name))


def parse_text(text: str) -> Document:
    """Read a string of plain text or Markdown."""
    from outwright.reading.markdown import read_text

    # Lone surrogates, as in a command-line argument with a stray byte, can't be passed to any model.
    document = read_text(regex.sub(r"[\ud800-\udfff]", "\ufffd", normalise_newlines(text)))
    if not document.sentences:
        raise InputError("The text is empty.")
    return document


def _read(data: bytes, name: str, suffix: str) -> Document:
    if data.startswith((b"PK\3\4", b"PK\5\6")):
        return _read_archive(data, name)
    if _PDF.match(data):
        from outwright.reading.pdf import read_pdf

        return read_pdf(data, name)
    for signature, problem in _UNREADABLE.items():
        if regex.match(signature, data, regex.DOTALL):
            raise InputError(f"{name} is {problem}")
    return _read_characters(decode(data, name), name, suffix)


def _read_archive(data: bytes, name: str) -> Document:
    with open_zip(data, name) as archive:
        members = archive.namelist()
        if "META-INF/container.xml" in members:
            from outwright.reading.epub import read_epub

            return read_epub(archive, name)
        if any(member.startswith("word/") for member in members):
            from outwright.reading.docx import read_docx

            return read_docx(archive, name)
    raise InputError(f"{name} is an archive, but neither DOCX nor EPUB. {_FORMATS}")


def _read_characters(text: str, name: str, suffix: str) -> Document:
    markdown = suffix in _MARKDOWN_SUFFIXES
    if _SUBTITLES.match(text) or (suffix in (".srt", ".vtt") and "-->" in text):
        from outwright.reading.subtitles import read_subtitles

        return read_subtitles(text, name)
    named_html = suffix in (".html", ".htm", ".xhtml") and "<" in text
    if _PAGE.match(text) or named_html or (not markdown and _FRAGMENT.match(text)):
        from outwright.reading.webpage import read_html

        return read_html(text, name)
    from outwright.reading.markdown import read_text

    return read_text(text, markdown=markdown)
