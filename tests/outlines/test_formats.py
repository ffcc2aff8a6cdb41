import io
import json
from dataclasses import replace

import lxml.html
import pypdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from outwright.document import Source
from outwright.errors import InputError
from outwright.outlines.bookmarks import write_bookmarks
from outwright.outlines.formats import check_format
from outwright.outlines.limits import MAX_DEPTH
from outwright.outlines.parsing import parse_outline
from outwright.outlines.tree import Node, Outline

TEXT = "Intro.\nClay is wet.\nSand is dry.\nRain falls.\n"
SOIL = Node(
    "Soil", None, 0, 33, (Node("Clay", "It is wet.", 7, 20, is_label=True), Node("Sand", None, 20, 33))
)
PAGED = Source("notes/garden.pdf", (0, 20))
GARDEN = Outline((SOIL, Node("Water", None, 33, 45)), "Garden", "moderate", "objective", TEXT, PAGED)

PIECES = [
    *"*_`#-+>[]()<&\\:.!|~=\"' 12aAI一、：•①",
    "<script>",
    "](x)",
    "<|im_end|>",
    "=1+1",
    "&amp;",
    "&#35;",
]
PIECES += ["1. ", "1.1 ", "**", "---", "Title: ", "Act I", " million", "Word ", "2020", "```", "o "]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map(lambda p: " ".join("".join(p).split()))
texts = texts.filter(bool)


@st.composite
def outlines(draw):
    def nodes(depth):
        if depth == 0:
            return ()
        depths = draw(st.permutations([depth - 1, *draw(st.lists(st.integers(0, 1), max_size=1))]))
        return tuple(
            Node(draw(texts), draw(st.none() | texts), children=nodes(d and min(d, depth - 1)))
            for d in depths
        )

    return Outline(nodes(draw(st.integers(1, 8))), draw(st.none() | texts))


@settings(max_examples=200)
@given(outlines())
def test_any_outline_reads_back_and_stays_text(outline):
    for format in ("md", "json", "opml"):
        assert parse_outline(outline.render(format)) == outline
    page = lxml.html.fromstring(f"<div>{MarkdownIt().enable('strikethrough').render(outline.render())}</div>")
    assert {element.tag for element in page.iter()} <= {
        "div",
        "p",
        "ul",
        "li",
        "strong",
        *(f"h{n}" for n in range(1, 7)),
    }
    shown = page.text_content()
    assert all(path[-1].heading in shown and path[-1].claim in shown for path in outline.walk())


def test_the_deepest_outline_reads_back():
    nodes = ()
    for _ in range(MAX_DEPTH):
        nodes = (Node("Level", "A point.", children=nodes),)
    for format in ("md", "json", "opml"):
        assert parse_outline(Outline(nodes).render(format)).nodes == nodes


def test_markdown_is_plain():
    assert GARDEN.render() == "# Garden\n\n## Soil\n\n### Clay\n\nIt is wet.\n\n### Sand\n\n## Water\n"
    usual = Node("2.1 C# & snake_case (x < y) [1]!", "3.5 million left.")
    assert "\\" not in Outline((usual,)).render()
    assert Outline((Node("a\x1b[2J\n# b"),)).render() == "## a [2J # b\n"


def test_json_keeps_everything():
    outline = replace(GARDEN, source=Source("a", (0, 20), ((0, 0.5), (7, 3.0)), 9.5))
    again = parse_outline(outline.render("json"))
    assert again == outline
    assert again.to_dict() == outline.to_dict() == json.loads(outline.render("json"))
    assert all(path[-1].is_label for path in parse_outline(outline.render("opml")).walk())


def test_chunks_cover_the_text_once():
    chunks = [json.loads(line) for line in GARDEN.render("chunks").splitlines()]
    assert [(chunk["path"], chunk["pages"]) for chunk in chunks] == [
        (["Soil"], [1, 1]),
        (["Soil", "Clay"], [1, 1]),
        (["Soil", "Sand"], [2, 2]),
        (["Water"], [2, 2]),
    ]
    assert "".join(chunk["text"] for chunk in chunks) == TEXT
    assert all(TEXT[chunk["start"] : chunk["end"]] == chunk["text"] for chunk in chunks)


def test_a_bare_heading_is_no_chunk():
    text = TEXT.replace("Intro.", "# Soil")
    chunks = [json.loads(line) for line in replace(GARDEN, text=text).render("chunks").splitlines()]
    assert (chunks[0]["path"], chunks[0]["text"]) == (["Soil", "Clay"], "# Soil\nClay is wet.\n")


def test_pageindex():
    tree = json.loads(GARDEN.render("pageindex"))
    soil, water = tree["structure"]
    assert (tree["doc_name"], soil["start_index"], soil["end_index"]) == ("garden.pdf", 1, 2)
    assert (soil["nodes"][0]["summary"], soil["nodes"][0]["text"]) == ("It is wet.", "Clay is wet.")
    assert water["node_id"] == "0003" and "nodes" not in water
    lined = json.loads(replace(GARDEN, source=Source()).render("pageindex"))
    assert [node["line_num"] for node in lined["structure"]] == [1, 4]


def timed(*seconds):
    return replace(
        GARDEN, source=Source(cues=tuple(zip((0, 7, 20, 33), seconds, strict=False)), duration=seconds[4])
    )


def test_chapters_are_the_finest_sections_that_last():
    assert timed(2, 5, 70, 3700, 3800).render("chapters") == "0:00 Clay\n1:10 Sand\n1:01:40 Water\n"
    assert timed(0, 20, 40, 60, 65).render("chapters") == "0:00 Soil\n0:20 Clay\n0:40 Sand\n"
    with pytest.raises(InputError, match="more detail"):
        timed(0, 1, 2, 30, 60).render("chapters")


def test_formats_that_do_not_apply():
    with pytest.raises(InputError, match="need times"):
        check_format(PAGED, "chapters")
    with pytest.raises(InputError, match="Choose from md"):
        GARDEN.render("pdf")
    with pytest.raises(InputError, match="only headings"):
        parse_outline("- a").render("chunks")


def test_page_links_headings_to_passages_and_keeps_text_as_text():
    hostile = '</title><script src="x"></script>'
    outline = replace(
        GARDEN, title=hostile, text=TEXT + hostile, nodes=(SOIL, Node(hostile, hostile, 33, 45))
    )
    page = lxml.html.fromstring(outline.render("html"))
    passages = [page.get_element_by_id(link[1:]).xpath(".//p/text()") for link in page.xpath("//nav//@href")]
    assert passages[0] == ["Intro.", "Clay is wet.", "Sand is dry."]
    assert passages[1:] == [["Clay is wet."], ["Sand is dry."], ["Rain falls."]]
    assert page.findtext(".//title") == hostile
    assert len(page.xpath("//script")) == 1 and not page.xpath("//@src")


def test_bookmarks_replace_the_old_ones(tmp_path):
    writer, pdf, copy = pypdf.PdfWriter(), tmp_path / "in.pdf", tmp_path / "out.pdf"
    for _ in range(2):
        writer.add_blank_page(100, 100)
    writer.add_outline_item(title="Old", page_number=0)
    writer.write(pdf)
    write_bookmarks(GARDEN, pdf, copy)
    reader = pypdf.PdfReader(io.BytesIO(copy.read_bytes()))
    soil, (clay, sand), water = reader.outline
    marks = [(mark.title, reader.get_destination_page_number(mark)) for mark in (soil, clay, sand, water)]
    assert marks == [("Soil", 0), ("Clay", 0), ("Sand", 1), ("Water", 1)]
    with pytest.raises(InputError, match="is an input"):
        write_bookmarks(GARDEN, pdf, pdf)
    with pytest.raises(InputError, match="can't be copied"):
        write_bookmarks(GARDEN, b"not a PDF", copy)
    with pytest.raises(InputError, match="has 2 pages"):
        write_bookmarks(replace(GARDEN, source=Source(page_starts=(0,))), pdf.read_bytes(), copy)


def test_page_of_a_markdown_document():
    text = "## Soil\nIt is **wet**\nand <b>cold</b> ![x](javascript:y).\n\n```\n# code\n\n  more\n```\n"
    page = Outline((Node("Soil", None, 0, len(text)),), text=text, source=Source("a.md")).render("html")
    section = lxml.html.fromstring(page).get_element_by_id("s1")
    assert [element.tag for element in section.iter()] == ["section", "h2", "p", "strong", "pre"]
    assert section.find("p").text_content().startswith("It is wet and <b>cold</b>")
    assert section.findtext("pre") == "# code\n\n  more"
