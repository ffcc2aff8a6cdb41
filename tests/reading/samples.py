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


NAV = """<nav epub:type="toc"><ol><li><a href="b%20b.xhtml">Soil</a>
<ol><li><a href="b%20b.xhtml#c">Clay</a></li></ol></li><li><a href="a.xhtml">Water</a></li></ol></nav>"""
NCX = """<ncx><navMap><navPoint><navLabel><text>Soil</text></navLabel><content src="b%20b.xhtml"/>
<navPoint><navLabel><text>Clay</text></navLabel><content src="b%20b.xhtml#c"/></navPoint></navPoint>
<navPoint><navLabel><text>Water</text></navLabel><content src="a.xhtml"/></navPoint></navMap></ncx>"""


def epub_parts(version=3, locked="font.otf"):
    contents = (
        '<item id="n" href="nav.xhtml" properties="nav"/>' if version == 3 else '<item href="toc.ncx"/>'
    )
    page = '<?xml version="1.0" encoding="utf-8"?><html><head><title/></head><body>{}</body></html>'.format
    return {
        "META-INF/container.xml": '<container><rootfile full-path="book/content.opf"/></container>',
        "META-INF/encryption.xml": f'<encryption><CipherReference URI="book/{locked}"/></encryption>',
        "book/content.opf": f"""<package><metadata><title>The Garden</title></metadata>
                <manifest>{contents}
                <item id="a" href="a.xhtml"/><item id="b" href="b%20b.xhtml"/></manifest>
                <spine><itemref idref="n"/><itemref idref="b"/><itemref idref="a"/></spine></package>""",
        "book/nav.xhtml": page(NAV),
        "book/toc.ncx": NCX,
        "book/b b.xhtml": page(
            '<h1>Soil</h1><p>One.</p><a id="c"/><p>CLAY</p><p>Two.</p><h1>Wet</h1><p>Three.</p>'
        ),
        "book/a.xhtml": page("<p>Four.</p>"),
    }


W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def word_parts():
    """A report with a footnote in a heading, a paragraph and a table, an endnote, a list and a text box."""

    def paragraph(text, properties="", note=None):
        mark = f'<w:r><w:{note[0]}Reference w:id="{note[1]}"/></w:r>' if note else ""
        return f"<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r>{mark}</w:p>"

    def notes(kind, *texts):
        each = (f'<w:{kind} w:id="{i}">{paragraph(text)}</w:{kind}>' for i, text in enumerate(texts))
        return f"<w:{kind}s {W}>{''.join(each)}</w:{kind}s>"

    body = [
        paragraph("Soil", '<w:pStyle w:val="H1"/>', ("footnote", 1)),
        paragraph("Clay is wet.", '<w:ind w:left="720"/>', ("footnote", 2)),
        '<w:p><w:del><w:r><w:footnoteReference w:id="3"/></w:r></w:del></w:p>',
        f"<w:tbl><w:tr><w:tc>{paragraph('pH')}</w:tc>"
        f"<w:tc>{paragraph('7', note=('footnote', 4))}</w:tc></w:tr></w:tbl>",
        paragraph("Water", '<w:outlineLvl w:val="0"/>'),
        paragraph("It rains.", '<w:numPr><w:ilvl w:val="1"/><w:numId w:val="2"/></w:numPr>', ("endnote", 0)),
        f"<w:p><w:r><w:pict><w:txbxContent>{paragraph('In a box.')}</w:txbxContent></w:pict></w:r></w:p>",
    ]
    return {
        "word/document.xml": f"<w:document {W}><w:body>{''.join(body)}</w:body></w:document>",
        "word/styles.xml": f"""<w:styles {W}><w:style w:styleId="H1"><w:name w:val="heading 1"/>
            <w:basedOn w:val="H1"/><w:rPr><w:b/><w:sz w:val="28"/></w:rPr></w:style></w:styles>""",
        "word/footnotes.xml": notes(
            "footnote", "", "Topsoil only.", "In May. Not in June.", "Struck.", "Tested."
        ),
        "word/endnotes.xml": notes("endnote", "Most days."),
    }
