"""What PDFium knows about a file: its lines of type, its bookmarks and its title."""

import ctypes
import math
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import pypdfium2 as pdfium
import pypdfium2.raw as raw
import regex

from outwright.errors import InputError
from outwright.reading.blocks import clean

PDFIUM_LOCK = threading.Lock()
"""PDFium may be used by only one thread at a time, even on different files."""

# At a hyphenated line end, PDFium gives one of two marks in place of the hyphen and the line break.
_LINE = regex.compile(r"[^\s\x02\ufffe][^\r\n\x02\ufffe]*[\x02\ufffe]?")
_LOOKALIKES = regex.compile(r"[\ufb00-\ufb06\u2e80-\u2fdf]")
_BOLD = regex.compile(rb"(?i)bold|black|heavy|demi|-medi(?:ital)?$|cmbx|sfbx|simhei")
_FIXED = regex.compile(rb"(?i)mono(?!type)|courier|consol|menlo|cmtt|sftt|txtt|nimbusmon|typewriter|code")
_FORCE_BOLD = 1 << 18


@dataclass(frozen=True, slots=True)
class Line:
    """A line of type. Distances are in points, and `y` is the baseline's height on the page."""

    text: str
    page: int
    left: float
    right: float
    y: float
    size: float
    bold: bool
    fixed: bool


@dataclass(frozen=True, slots=True)
class Bookmark:
    title: str
    level: int
    page: int
    x: float | None
    y: float | None


@dataclass(frozen=True, slots=True)
class Content:
    pages: list[list[Line]]
    bookmarks: list[Bookmark]
    title: str
    scanned_pages: int


def extract(data: bytes, name: str) -> Content:
    try:
        with PDFIUM_LOCK, closing(pdfium.PdfDocument(data)) as pdf:
            pages, scanned = [], 0
            for number in range(len(pdf)):
                with closing(pdf[number]) as page, closing(page.get_textpage()) as text_page:
                    pages.append(_lines(text_page, number))
                    if text_page.count_chars() == 0:
                        scanned += any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            return Content(pages, _bookmarks(pdf), pdf.get_metadata_value("Title"), scanned)
    except (pdfium.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(f"{name} is encrypted. Save a copy without the password.") from error
        raise InputError(f"{name} is a damaged PDF, or has no pages. Save or download it again.") from error


def _lines(text_page: pdfium.PdfTextPage, page: int) -> list[Line]:
    lines: list[Line] = []
    for piece in _pieces(text_page, page):
        last = lines[-1] if lines else None
        # PDFium also breaks lines around superscripts.
        if (
            last
            and abs(piece.y - last.y) < 0.6 * max(last.size, piece.size)
            and piece.left > last.right - last.size
        ):
            main = max(last, piece, key=lambda line: (len(line.text) > 3, line.size))
            text = last.text + " " * (piece.left - last.right > 0.15 * main.size) + piece.text
            lines[-1] = replace(main, text=text, left=last.left, right=piece.right)
        else:
            lines.append(piece)
    return lines


def _pieces(text_page: pdfium.PdfTextPage, page: int) -> Iterator[Line]:
    """Each line, with its type judged from a few characters: asking about all of them is slow."""
    whole, handle = text_page.get_text_range(errors="surrogatepass"), text_page.raw
    position = units = 0
    for match in _LINE.finditer(whole):
        text = match[0].rstrip()
        units += _utf16_length(whole[position : match.start()])
        position = match.start()
        inked = [i for i, character in enumerate(text) if character.isalnum()] or [0]
        picks = [
            0,
            *sorted({inked[len(inked) * fifth // 5] for fifth in range(5)} | {inked[-1]}),
            len(text) - 1,
        ]
        first, *samples, last = (
            raw.FPDFText_GetCharIndexFromTextIndex(handle, units + _utf16_length(text[:i])) for i in picks
        )
        faces = sorted(_face(handle, index) for index in samples)
        size, _, _, middle = faces[len(faces) // 2]
        text = clean(regex.sub(r"[\x02\ufffe\xad]$", "-", _LOOKALIKES.sub(_usual_form, text)))
        if text := " ".join(regex.sub(r"[\ud800-\udfff]", "\ufffd", text).split()):
            left, y = _origin(handle, first)[0], _origin(handle, middle)[1]
            right = _origin(handle, last)[0] + size * (0.5 if text[-1].isascii() else 1)
            yield Line(text, page, left, right, y, size, all(f[1] for f in faces), all(f[2] for f in faces))


def _usual_form(match: regex.Match[str]) -> str:
    return unicodedata.normalize("NFKC", match[0])


def _utf16_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def _matrix(handle: object, index: int) -> raw.FS_MATRIX:
    matrix = raw.FS_MATRIX(1, 0, 0, 1, 0, 0)
    raw.FPDFText_GetMatrix(handle, index, matrix)
    return matrix


def _face(handle: object, index: int) -> tuple[float, bool, bool, int]:
    """A character's size, whether it is bold, whether it has a fixed width, and its index."""
    matrix, font, flags = _matrix(handle, index), ctypes.create_string_buffer(128), ctypes.c_int()
    raw.FPDFText_GetFontInfo(handle, index, font, len(font), flags)
    size = abs(raw.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
    bold = bool(_BOLD.search(font.value) or flags.value & _FORCE_BOLD)
    return round(size, 1), bold, bool(_FIXED.search(font.value)), index


def _origin(handle: object, index: int) -> tuple[float, float]:
    """A character's place, along and across the direction of writing, which a turned page changes."""
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), _matrix(handle, index)
    raw.FPDFText_GetCharOrigin(handle, index, x, y)
    angle = math.atan2(matrix.b, matrix.a)
    return x.value * math.cos(angle) + y.value * math.sin(angle), y.value * math.cos(
        angle
    ) - x.value * math.sin(angle)


def _bookmarks(pdf: pdfium.PdfDocument) -> list[Bookmark]:
    found: list[Bookmark] = []
    waiting: list[tuple[str, int]] = []  # A bookmark that only groups others begins where they do.
    for item in pdf.get_toc(max_depth=50):
        title, target = " ".join(clean(item.get_title()).split()), item.get_dest()
        waiting = [*(outer for outer in waiting if outer[1] <= item.level), (title, item.level + 1)]
        if target is not None and (page := target.get_index()) is not None:
            mode, view = target.get_view()
            x, y = _place(mode, view)
            found += [Bookmark(text, level, page, x, y) for text, level in waiting if text]
            waiting = []
    return found


def _place(mode: int, view: list[float]) -> tuple[float | None, float | None]:
    """The left and top that a bookmark scrolls to. PDFium gives 0 for one that isn't set."""
    if mode == raw.PDFDEST_VIEW_XYZ and len(view) >= 2:
        return view[0] or None, view[1] or None
    if mode in (raw.PDFDEST_VIEW_FITH, raw.PDFDEST_VIEW_FITBH) and view:
        return None, view[0] or None
    if mode == raw.PDFDEST_VIEW_FITR and len(view) == 4:
        return view[0], view[3]
    return None, None
