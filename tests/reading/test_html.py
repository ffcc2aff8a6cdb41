import pytest
from reading.samples import PROSE, epub_parts, headings, plains, zipped

from outwright.errors import InputError
from outwright.reading import read_document

ARTICLE = f"""<h1>The Garden</h1><p>{PROSE}</p>
<section id="comments"><h2>Comments<a class="headerlink" href="#comments">¶</a></h2><p>{PROSE}</p></section>
<h4>Clay</h4><ul><li>Dig <b>it</b>. Wait.<ul><li>Sow</li></ul></li></ul><pre># One.
Two.</pre><table><tr><th>Soil</th><th>pH</th></tr><tr><td>Clay. Wet.</td><td>7</td></tr></table>
<h2>Water</h2><p>{PROSE} Write &amp;amp; for it.</p>"""


@pytest.mark.parametrize(
    "holder", ["main", "article", "div role='main'", "div class='page has-sidebar'", "div"]
)
def test_only_the_main_content_is_read(holder):
    page = f"""<!DOCTYPE html><title>The Garden | Junk</title><script>junk()</script>
    <header><h2>Junk</h2></header><nav><a href="/">Junk</a></nav><div><a href="/a">Junk</a></div>
    <{holder}>{ARTICLE}<p hidden>Junk</p></{holder.split()[0]}>
    <div class="sidebar"><h3>Junk</h3></div>
    <div id="comments"><p>Junk, I say.</p></div><footer>Junk</footer>"""
    document = read_document(page.encode())
    assert "junk" not in document.text.lower()
    assert (document.title, headings(document)) == (
        "The Garden",
        [(1, "Comments"), (2, "Clay"), (1, "Water")],
    )
    assert [(each.kind, each.plain) for each in document.sentences if each.kind != "prose"] == [
        ("item", "Dig it."),
        ("item", "Wait."),
        ("item", "Sow"),
        ("code", "# One. Two."),
        ("table", "Soil | pH Clay. Wet. | 7"),
    ]
    assert plains(document)[-1] == "Write &amp; for it."


def test_an_old_page_laid_out_with_a_table_and_line_breaks():
    page = "<html><title>Untitled Document</title>"
    page += "<table><tr><td><h2>Böden</h2>Eins<br><br>Zwei<h2>Wasser</h2>Drei<td>"
    document = read_document(page.encode("cp1252"))
    assert (document.title, document.text) == (None, "Böden\n\nEins\n\nZwei\n\nWasser\n\nDrei")


@pytest.mark.parametrize("version", [2, 3])
def test_epub_follows_its_spine_and_contents(version):
    document = read_document(zipped(epub_parts(version)))
    assert (document.title, plains(document)) == ("The Garden", ["One.", "Two.", "Three.", "Four."])
    assert headings(document) == [(1, "Soil"), (2, "Clay"), (3, "Wet"), (1, "Water")]


def test_drm_is_named():
    with pytest.raises(InputError, match="DRM"):
        read_document(zipped(epub_parts(locked="a.xhtml")))


def test_a_news_page_loses_its_rubric_and_its_teasers():
    page = f"""<html><title>Clay comes back | News</title><article><h4>Gardening</h4><h1>Clay comes back</h1>
    <h2 class="sr-only">Share</h2><p>{PROSE}</p><h2>Sand</h2><p>{PROSE}</p>
    <h2>More on this story</h2><h3>Junk</h3><p>Junk, I say.</p></article>"""
    document = read_document(page.encode())
    assert (document.title, headings(document)) == ("Clay comes back", [(1, "Sand")])
    assert "Junk" not in document.text


def test_a_page_saved_as_a_single_file():
    saved = (
        'From: <Saved by a browser>\r\nContent-Type: multipart/related;\r\n\tboundary="b"\r\n\r\n--b\r\n'
        "Content-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
        "<html><p>The caf=C3=A9 is op=\r\nen.</p>\r\n--b\r\nContent-Type: text/css\r\n\r\np {}\r\n--b--\r\n"
    )
    assert read_document(saved.encode()).text == "The café is open."


def test_an_index_stands_alone_and_its_letters_are_not_headings():
    parts = epub_parts()
    parts["book/content.opf"] = parts["book/content.opf"].replace(
        "</spine>", '<item id="i" href="i.xhtml"/><itemref idref="i"/></spine>'
    )
    parts["book/i.xhtml"] = "<h1>Index</h1><h2>C</h2><p>clay</p><h2>S</h2><p>sand</p>"
    assert headings(read_document(zipped(parts)))[-2:] == [(1, "Water"), (1, "Index")]
