"""Builders of small documents, and the promises that every `Document` keeps."""

import io
import zipfile
from itertools import pairwise

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, Fit, NameObject

PROSE = (
    "Clay holds water long after the rain has stopped, and it warms slowly in spring. "
    "Gardeners who dig it wet are left with lumps that last the whole summer."
)


def checked(document):
    spans = sorted((each.start, each.end) for each in (*document.sentences, *document.headings))
    assert all(0 <= start <= end <= len(document.text) for start, end in spans)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert all(each.plain and each.start < each.end and "\0" not in each.plain for each in document.sentences)
    assert all(after <= before + 1 for before, after in pairwise([0, *(h.level for h in document.headings)]))
    return document


def headings(document):
    return [(heading.level, heading.text) for heading in checked(document).headings]


def plains(document):
    return [sentence.plain for sentence in checked(document).sentences]


def paragraph_openers(document):
    return [sentence.plain for sentence in checked(document).sentences if sentence.opens_paragraph]


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in parts.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def _dictionary(**entries):
    return DictionaryObject(
        {NameObject(f"/{k}"): NameObject(f"/{v}") if isinstance(v, str) else v for k, v in entries.items()}
    )


def line(text, y, size=10, font="Helvetica", x=72):
    return f"BT /{font.replace('-', '')} {size} Tf {x} {y} Td ({text}) Tj ET"


def pdf(pages, bookmarks=(), title=None, password=None):
    """`pages` are lists of `line`s, and `bookmarks` are (title, level, page, y)."""
    writer = PdfWriter()
    fonts = {
        font.replace("-", ""): _dictionary(Type="Font", Subtype="Type1", BaseFont=font)
        for font in ("Helvetica", "Helvetica-Bold", "Courier")
    }
    for lines in pages:
        page, stream = writer.add_blank_page(612, 792), DecodedStreamObject()
        stream.set_data("\n".join(lines).encode("latin-1"))
        page[NameObject("/Resources")] = _dictionary(Font=_dictionary(**fonts))
        page.replace_contents(stream)
    parents = {0: None}
    for text, level, number, y in bookmarks:
        fit = Fit.xyz(72, y) if y else Fit.fit()
        parents[level] = writer.add_outline_item(
            title=text, page_number=number, parent=parents[level - 1], fit=fit
        )
    if title:
        writer.add_metadata({"/Title": title})
    if password is not None:
        writer.encrypt(password, "owner")
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()
