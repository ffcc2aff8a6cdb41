"""PDF: from lines of type back to paragraphs and headings."""

from dataclasses import replace

from outwright.document import Document, Heading, Source
from outwright.errors import InputError
from outwright.progress import log
from outwright.reading.blocks import build
from outwright.reading.pdf.extract import extract
from outwright.reading.pdf.furniture import without_furniture
from outwright.reading.pdf.notes import without_notes
from outwright.reading.pdf.paragraphs import rebuild
from outwright.reading.pdf.structure import find_structure


def read_pdf(data: bytes, name: str) -> Document:
    content = extract(data, name)
    lines, notes = without_notes(without_furniture(content.pages))
    if not lines or content.scanned_pages > len(content.pages) / 2:
        raise InputError(
            f"{name} has no text on {content.scanned_pages or len(content.pages)} of its "
            f"{len(content.pages)} pages, so it is probably scanned. Run OCR on it first, as ocrmypdf does."
        )
    if content.scanned_pages:
        log.warning("Passed over %d of the pages of %s: pictures with no text.", content.scanned_pages, name)
    structure = find_structure(lines, content.bookmarks)
    text, blocks, offsets = rebuild(lines, structure, notes)
    unprinted = [Heading(mark.title, mark.level, offsets[i], offsets[i]) for i, mark in structure.unprinted]
    # A page with no text begins where the next one does.
    starts = [len(text)] * (len(content.pages) + 1)
    for line, offset in zip(reversed(lines), reversed(offsets), strict=True):
        starts[line.page] = offset
    for page in reversed(range(len(content.pages))):
        starts[page] = min(starts[page], starts[page + 1])
    return replace(
        build(text, blocks, content.title, unprinted), source=Source(page_starts=tuple(starts[:-1]))
    )
