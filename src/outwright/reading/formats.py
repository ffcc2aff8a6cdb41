"""Telling an input's format, and handing it to that format's reader. Readers load only when needed."""

from dataclasses import replace
from pathlib import Path

import regex

from outwright.document import Document
from outwright.errors import InputError
from outwright.files import StrPath
from outwright.reading.archives import ZIP_SIGNATURES, Archive
from outwright.reading.limits import check_characters, check_markup, check_size
from outwright.reading.source import decode, name_of, read_bytes
from outwright.text.characters import normalised, without_surrogates

_FORMATS = "Outwright reads plain text, Markdown, HTML, PDF, DOCX, EPUB and subtitles."
_UNREADABLE = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0{4}|....ftyp(?:heic|avif)": (
        "a picture. Run OCR on it, and give the text."
    ),
    rb"ID3[\2-\4]|RIFF....(?:WAVE|AVI )|\0...ftyp|OggS\0|\x1aE\xdf\xa3": "a recording. Give its subtitles.",
    rb"\xd0\xcf\x11\xe0": "an old Office file, or an encrypted one. Save it as DOCX, with no password.",
    rb"\{\\rtf": "in Rich Text Format. Save it as DOCX.",
    rb"\x1f\x8b|\xfd7zXZ|BZh\d1AY|7z\xbc\xaf|Rar!\x1a": "compressed. Unpack it first.",
    rb"bplist00": "a Safari web archive or a property list. Save the page as Page Source.",
    rb"<\?xml[^>]*>\s*<\?mso-application": "Office XML. Save it as DOCX.",
}
_PDF = regex.compile(rb"\s*%PDF-\d|.{0,1024}%PDF-\d\.\d\s+(?:%[\x80-\xff]|\d+ 0 obj)", regex.DOTALL)
_WEB_ARCHIVE = regex.compile(rb"(?i)(?:(?:[\w-]+:|[ \t]).*+\n){0,20}?content-type: *multipart/related")
_DECLARATION = regex.compile(rb"(?is)\s*+<(?:\?xml[^>]*encoding|.{0,4096}?charset)\s*=")
_PAGE = regex.compile(r"(?is)(?:\s++|<\?xml[^>]*+>|(?><!--.*?-->))*+<(?:!doctype\s+html|html|head|body)[\s>]")
_FRAGMENT = regex.compile(
    r"(?is)\s*<(?:article|main|section|div|h[1-6]|p|meta|title)[\s>](?!.*\n#+ ).*>\s*\Z"
)
_SUBTITLES = regex.compile(
    r"\s*+(?:WEBVTT(?:\s|\Z)|(?:\d+[ \t]*\n\s*)?\d+:\d\d:\d\d(?:[,.]\d+ *-->|\.\d{3},\d+:\d\d:))"
)
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".qmd", ".rmd")


def read_document(source: StrPath | bytes, *, name: str | None = None) -> Document:
    """Read a path, "-" for standard input, or bytes with an optional file name.

    The content decides the format, and the name's extension only where the content doesn't.
    """
    if isinstance(source, bytes):
        data, label = source, name or "The input"
        check_size(len(data), label)
    else:
        name = name or (None if source == "-" else Path(source).name)
        data, label = read_bytes(source), name or name_of(source)
    document = _read(data, label, Path(name or "").suffix.lower())
    if not document.sentences:
        raise InputError(f"{label} is empty: there is no text in it.")
    return replace(document, source=replace(document.source, name=name))


def parse_text(text: str) -> Document:
    """Read a string of plain text or Markdown."""
    from outwright.reading.markdown import read_text

    check_characters(len(text))
    document = read_text(without_surrogates(normalised(text)))
    if not document.sentences:
        raise InputError("The text is empty.")
    return document


def is_pdf(data: bytes) -> bool:
    return _PDF.match(data) is not None


def document_text(data: bytes, name: str) -> str:
    """`data` as text. If it is a picture, an old Word file or the like, the error says so."""
    for signature, problem in _UNREADABLE.items():
        if regex.match(signature, data, regex.DOTALL):
            raise InputError(f"{name} is {problem}")
    check_markup(len(data), name)
    return decode(data, name, may_declare=_DECLARATION.match(data) is not None)


def _read(data: bytes, name: str, suffix: str) -> Document:
    if data.startswith(ZIP_SIGNATURES):
        return _read_archive(Archive(data, name))
    if is_pdf(data):
        from outwright.reading.pdf import read_pdf

        return read_pdf(data, name)
    if _WEB_ARCHIVE.match(data):
        from outwright.reading.webpage import read_web_archive

        return read_web_archive(data, name)
    return _read_characters(document_text(data, name), name, suffix)


def _read_archive(archive: Archive) -> Document:
    if "META-INF/container.xml" in archive.sizes:
        from outwright.reading.epub import read_epub

        return read_epub(archive)
    if any(path.startswith("word/") for path in archive.sizes):
        from outwright.reading.docx.document import read_docx

        return read_docx(archive)
    raise InputError(f"{archive.name} is an archive, but neither DOCX nor EPUB. {_FORMATS}")


def _read_characters(text: str, name: str, suffix: str) -> Document:
    markdown = suffix in _MARKDOWN_SUFFIXES
    subtitles = _SUBTITLES.match(text) or (suffix in (".srt", ".vtt") and "-->" in text)
    named_html = suffix in (".html", ".htm", ".xhtml") and "<" in text
    if not subtitles and (_PAGE.match(text) or named_html or (not markdown and _FRAGMENT.match(text))):
        from outwright.reading.webpage import read_html

        return read_html(text, name)
    check_characters(len(text), name)
    if subtitles:
        from outwright.reading.subtitles import read_subtitles

        return read_subtitles(text, name)
    from outwright.reading.markdown import read_text

    return read_text(text, markdown=markdown)
