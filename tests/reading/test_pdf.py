import textwrap

import pytest
from reading.samples import PROSE, headings, line, paragraph_openers, pdf, plains

from outwright.errors import InputError
from outwright.reading import read_document


def paragraph(opening, y, x=72, width=80):
    return [line(text, y - 12 * i, x=x) for i, text in enumerate(textwrap.wrap(f"{opening} {PROSE}", width))]


def three_sections(printed):
    return [
        each
        for name, y in (("Clay", 700), ("Sand", 600), ("Silt", 500))
        for each in [line(name, y)] * printed + paragraph(f"{name} is next.", y - 24)
    ]


@pytest.mark.parametrize(("printed", "placed"), [(True, True), (True, False), (False, True)])
def test_bookmarks_on_one_page_each_get_their_own_text(printed, placed):
    marks = [("Clay", 1, 0, 712 * placed), ("Sand", 2, 0, 612 * placed), ("Silt", 1, 0, 512 * placed)]
    document = read_document(pdf([three_sections(printed)], marks))
    assert headings(document) == [(1, "Clay"), (2, "Sand"), (1, "Silt")]
    for heading in document.headings:
        assert document.text[heading.start : heading.end] == heading.text * printed
        assert document.text[heading.end :].lstrip().startswith(f"{heading.text} is next.")


def test_headings_from_size_and_weight_but_not_from_the_contents():
    contents = [line("The Garden", 720, 24), line("Contents", 680, 16)]
    contents += [
        line(f"{name} . . . . . . . . 2", 650 - 20 * i, 10, "Helvetica-Bold")
        for i, name in enumerate(["1 Soil", "1.1 Clay", "2 Water"])
    ]
    body = [
        line("Soil, and what a gardener", 700, 16),
        line("can do about it", 682, 16),
        *paragraph("One.", 660),
    ]
    body += [line("Clay", 600, 10, "Helvetica-Bold"), *paragraph("Two.", 580), line("Water", 520, 16)]
    body += [
        *paragraph("Three.", 500),
        line("x = 1. Y = 2.", 440, 10, "Courier"),
        line("z = 3", 428, 10, "Courier"),
    ]
    document = read_document(pdf([contents, body], title="Microsoft Word - draft3.doc"))
    assert (document.title, plains(document)[0]) == ("The Garden", "One.")
    assert headings(document) == [(1, "Soil, and what a gardener can do about it"), (2, "Clay"), (1, "Water")]
    assert (document.sentences[-1].kind, document.sentences[-1].plain) == ("code", "x = 1. Y = 2. z = 3")


def test_furniture_goes_and_words_and_sentences_are_rejoined():
    def page(number):
        return [
            line("The Garden Book", 760, 11, "Helvetica-Bold"),
            line(f"goes on to page {number}. A well-known gardener said that the under-", 700),
            line("ground stream was deep, and that it had once fed a very well-", 688),
            line(f"known spring. The {'long ' * number}sentence that starts at the foot of one", 676),
            line(f"Page {number} of 4", 40, x=300),
        ]

    document = read_document(pdf([page(number) for number in range(1, 5)]))
    assert (document.title, headings(document)) == (None, [])
    assert "Garden Book" not in document.text and "of 4" not in document.text
    assert plains(document)[1:3] == [
        "A well-known gardener said that the underground stream was deep, "
        "and that it had once fed a very well-known spring.",
        "The long sentence that starts at the foot of one goes on to page 2.",
    ]
    assert [document.text[start:][:17] for start in document.source.page_starts] == [
        f"goes on to page {n}" for n in range(1, 5)
    ]


def test_paragraphs_in_two_columns_and_after_a_blank_page():
    columns = [
        *paragraph("One.", 700, width=40),
        *paragraph("Two.", 620, width=40),
        *paragraph("Three.", 700, 320, 40),
    ]
    document = read_document(pdf([columns, [], paragraph("Four.", 700)], title="Soils", password=""))
    assert (document.title, paragraph_openers(document)) == ("Soils", ["One.", "Two.", "Three.", "Four."])
    assert document.source.page_at(document.text.index("Four.")) == 3


def test_scanned_and_encrypted_files_say_so(caplog):
    scan = ["q 600 0 0 780 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"]
    with pytest.raises(InputError, match=r"2 of its 3 pages.*scanned"):
        read_document(pdf([paragraph("A cover.", 700), scan, scan]))
    read_document(pdf([paragraph("One.", 700), scan]))
    assert "Passed over 1 of the pages" in caplog.text
    with pytest.raises(InputError, match="encrypted"):
        read_document(pdf([paragraph("One.", 700)], password="secret"))


def test_a_footnote_follows_its_paragraph_and_splits_no_sentence():
    first = [
        line("Clay holds water long after the rain has stopped in the spring", 700),
        line("1", 704, 7, x=341),
        line("and it warms slowly.", 688),
        line("Gardeners who dig it wet are left with lumps that last for the", 650),
        line("1 As measured in May, over three", 110, 8),
        line("years.", 100, 8),
    ]
    document = read_document(pdf([first, [line("whole summer.", 700)]]))
    assert document.text.split("\n\n") == [
        "Clay holds water long after the rain has stopped in the spring and it warms slowly.",
        "[1] As measured in May, over three years.",
        "Gardeners who dig it wet are left with lumps that last for the whole summer.",
    ]
    assert document.text[document.source.page_starts[1] :] == "whole summer."


def columns(rows, y):
    return [line(cell, y - 12 * i, x=72 + 90 * j) for i, row in enumerate(rows) for j, cell in enumerate(row)]


def test_a_table_is_one_piece_but_a_list_is_not():
    rows = [("Soil", "Use"), ("Clay", "Roses. And most"), ("", "fruit trees."), ("Sand", "Carrots.")]
    items = [("1.", "Dig it."), ("2.", "Sow it."), ("3.", "Water it.")]
    page = [*paragraph("One.", 700), *columns(rows, 640), *paragraph("Two.", 570), *columns(items, 500)]
    document = read_document(pdf([page]))
    assert [document.text[s.start : s.end] for s in document.sentences if s.kind == "table"] == [
        "Soil | Use\nClay | Roses. And most fruit trees.\nSand | Carrots."
    ]
    assert sum(sentence.kind == "item" for sentence in document.sentences) == 3


def test_a_heading_in_capitals_is_worded_as_its_bookmark():
    pages = [
        [line(name.upper(), 700, 16), line(f"{name} is next.", 660)] for name in ("Soil in Kent", "Water")
    ]
    document = read_document(pdf(pages, [("Soil in Kent", 1, 0, 720), ("Water", 1, 1, 720)]))
    assert headings(document) == [(1, "Soil in Kent"), (1, "Water")]
