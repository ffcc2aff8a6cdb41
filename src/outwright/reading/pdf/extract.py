"""What PDFium knows about a file: its lines of type, its bookmarks and its title."""

import threading
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from outwright.errors import InputError
from outwright.reading.blocks import clean
from outwright.reading.limits import check_characters, check_pages
from outwright.reading.pdf.lines import Line, page_lines

_PDFIUM_LOCK = threading.Lock()
"""PDFium may be used by only one thread at a time, even on different files."""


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
        with _PDFIUM_LOCK, closing(pdfium.PdfDocument(data)) as pdf:
            check_pages(len(pdf), name)
            pages, scanned, characters = [], 0, 0
            for number in range(len(pdf)):
                with closing(pdf[number]) as page, closing(page.get_textpage()) as text_page:
                    characters += text_page.count_chars()
                    check_characters(characters, name)
                    pages.append(page_lines(text_page, number))
                    if text_page.count_chars() == 0:
                        scanned += any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
            return Content(pages, _bookmarks(pdf), pdf.get_metadata_value("Title"), scanned)
    except (pdfium.PdfiumError, UnicodeError) as error:
        if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError(f"{name} is encrypted. Save a copy without the password.") from error
        raise InputError(f"{name} is a damaged PDF, or has no pages. Save or download it again.") from error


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
