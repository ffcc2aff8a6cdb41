import io

import docx
import pytest
from reading.samples import PROSE, W, headings, paragraph_openers, plains, word_parts, zipped

from outwright.reading import read_document


def read(word):
    buffer = io.BytesIO()
    word.save(buffer)
    return read_document(buffer.getvalue())


def test_styles_lists_and_tables():
    word = docx.Document()
    word.add_heading("The Garden", 0)
    word.add_heading("Soil", 1)
    word.add_paragraph("Dig it. Wait.", "List Bullet")
    word.add_heading("Clay", 3)
    row = word.add_table(1, 2).rows[0]
    row.cells[0].text, row.cells[1].text = "Wet. Cold.", "7"
    document = read(word)
    assert (document.title, headings(document)) == ("The Garden", [(1, "Soil"), (2, "Clay")])
    assert [(s.kind, s.plain) for s in document.sentences] == [
        ("item", "Dig it."),
        ("item", "Wait."),
        ("table", "Wet. Cold. | 7"),
    ]


@pytest.mark.parametrize("bold", [True, False])
def test_headings_made_by_hand(bold):
    word = docx.Document()
    names = ["Soil", "Water"] if bold else ["Chapter 1", "Chapter 2"]
    for name in names:
        word.add_paragraph().add_run(name).bold = bold
        word.add_paragraph(PROSE)
    assert headings(read(word)) == [(1, name) for name in names]


def test_translated_styles_outline_levels_changes_and_controls():
    def run(text):
        return f"<w:r><w:t>{text}</w:t></w:r>"

    def paragraph(text, properties):
        return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"

    styles = f"""<w:styles {W}><w:style w:styleId="a"><w:name w:val="Überschrift 1"/></w:style>
        <w:style w:styleId="b"><w:name w:val="Mine"/><w:basedOn w:val="a"/></w:style>
        <w:style w:styleId="c"><w:name w:val="toc 1"/></w:style></w:styles>"""
    body = [
        paragraph("Boden 1", '<w:pStyle w:val="c"/>'),
        paragraph("Boden", '<w:pStyle w:val="a"/>'),
        f"<w:p>{run('Er ist ')}<w:del><w:r><w:delText>alt</w:delText></w:r></w:del>"
        f"<w:ins>{run('neu.')}</w:ins></w:p>",
        paragraph("Ton", '<w:outlineLvl w:val="1"/>'),
        f"<w:sdt><w:sdtContent>{paragraph('Im Feld.', '')}</w:sdtContent></w:sdt>",
        paragraph("Wasser", '<w:pStyle w:val="b"/>'),
        f"<w:p><w:moveFrom>{run('Weg.')}</w:moveFrom><w:hyperlink>{run('Ein Link.')}</w:hyperlink></w:p>",
    ]
    main = f"<w:document {W}><w:body>{''.join(body)}</w:body></w:document>"
    document = read_document(zipped({"word/document.xml": main, "word/styles.xml": styles}))
    assert headings(document) == [(1, "Boden"), (2, "Ton"), (1, "Wasser")]
    assert plains(document) == ["Er ist neu.", "Im Feld.", "Ein Link."]


def test_a_note_follows_what_cites_it_and_opens_no_paragraph():
    document = read_document(zipped(word_parts()))
    assert document.text.split("\n\n") == [
        *("Soil", "[1] Topsoil only.", "Clay is wet.", "[2] In May. Not in June.", "pH | 7", "[3] Tested."),
        *("Water", "It rains.", "[1] Most days.", "In a box."),
    ]
    assert plains(document)[2:4] == ["In May.", "Not in June."]
    assert paragraph_openers(document) == ["Clay is wet.", "pH | 7", "It rains.", "In a box."]


def test_bold_captions_and_a_subtitle_are_not_headings():
    word = docx.Document()
    word.add_heading("The Garden", 0)
    word.add_paragraph("A year of work", "Subtitle")
    for name in ("Soil", "Table 1 Yields", "Water"):
        word.add_paragraph().add_run(name, "Strong")
        word.add_paragraph(PROSE)
    assert headings(read(word)) == [(1, "Soil"), (1, "Water")]


def test_a_cover_line_in_large_type_is_the_title():
    word = docx.Document()
    word.core_properties.title = "Contents"
    word.add_heading("", 1).add_run("The Garden").font.size = docx.shared.Pt(36)
    word.add_paragraph("It is the second edition.")
    for name in ("Soil", "Water"):
        word.add_heading(name, 1)
        word.add_paragraph(PROSE)
    document = read(word)
    assert (document.title, headings(document)) == ("The Garden", [(1, "Soil"), (1, "Water")])


def test_an_outline_level_left_on_ordinary_text_makes_no_heading():
    word = docx.Document()
    for text in ("Soil", "dig(bed, depth);", "It rains.", "Water"):
        level = docx.oxml.parse_xml(f'<w:outlineLvl {W} w:val="0"/>')
        word.add_paragraph(text)._p.get_or_add_pPr().append(level)
        word.add_paragraph(PROSE)
    assert headings(read(word)) == [(1, "Soil"), (1, "Water")]
