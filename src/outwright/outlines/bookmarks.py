"""A copy of a PDF with an outline as its bookmarks."""

import io
from pathlib import Path
from typing import Any

from outwright.errors import InputError
from outwright.files import StrPath, check_output, write_file
from outwright.outlines.markdown import one_line
from outwright.outlines.passages import page_range
from outwright.outlines.tree import Outline


def write_bookmarks(outline: Outline, pdf: StrPath | bytes, output: StrPath) -> None:
    """Copy `pdf`, the file that was outlined, to `output` with the outline in place of any old bookmarks."""
    check_output(output, () if isinstance(pdf, bytes) else (pdf,))
    if not outline.source.page_starts:
        raise InputError("Bookmarks need pages, and this outline was not made from a PDF.")
    try:
        data = pdf if isinstance(pdf, bytes) else Path(pdf).read_bytes()
    except OSError as error:
        raise InputError(f"Can't read {pdf!s}: {error.strerror}.") from error
    write_file(output, _with_bookmarks(outline, data))


def _with_bookmarks(outline: Outline, data: bytes) -> bytes:
    import pypdf

    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise InputError("The PDF is encrypted. Save a copy without the password.")
        if len(reader.pages) != len(outline.source.page_starts):
            raise InputError(
                f"The PDF has {len(reader.pages)} pages, but the outline was made from "
                f"{len(outline.source.page_starts)}. Give the PDF that was outlined."
            )
        reader.root_object.pop("/Outlines", None)
        writer = pypdf.PdfWriter(clone_from=reader)
        writer.pdf_header = reader.pdf_header
        parents: list[Any] = [None]
        for path in outline.walk():
            node = path[-1]
            first, _ = page_range(outline, node.start, node.end) or (1, 1)
            title, parent = one_line(node.heading), parents[len(path) - 1]
            parents[len(path) :] = [
                writer.add_outline_item(title=title, page_number=first - 1, parent=parent)
            ]
        writer.page_mode = "/UseOutlines"
        copy = io.BytesIO()
        writer.write(copy)
    # A damaged file surfaces from pypdf as its own errors or as Python's.
    except (
        pypdf.errors.PyPdfError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
    ) as error:
        raise InputError(
            f"The PDF can't be copied ({error}). Print it to a new PDF, and outline that."
        ) from error
    return copy.getvalue()
