import pytest
from reading.samples import PROSE, headings, plains, zipped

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


NAV = """<nav epub:type="toc"><ol><li><a href="b%20b.xhtml">Soil</a>
<ol><li><a href="b%20b.xhtml#c">Clay</a></li></ol></li><li><a href="a.xhtml">Water</a></li></ol></nav>"""
NCX = """<ncx><navMap><navPoint><navLabel><text>Soil</text></navLabel><content src="b%20b.xhtml"/>
<navPoint><navLabel><text>Clay</text></navLabel><content src="b%20b.xhtml#c"/></navPoint></navPoint>
<navPoint><navLabel><text>Water</text></navLabel><content src="a.xhtml"/></navPoint></navMap></ncx>"""


def epub(version=3, locked="font.otf"):
    contents = (
        '<item id="n" href="nav.xhtml" properties="nav"/>' if version == 3 else '<item href="toc.ncx"/>'
    )
    page = '<?xml version="1.0" encoding="utf-8"?><html><head><title/></head><body>{}</body></html>'.format
    return zipped(
        {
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
    )


@pytest.mark.parametrize("version", [2, 3])
def test_epub_follows_its_spine_and_contents(version):
    document = read_document(epub(version))
    assert (document.title, plains(document)) == ("The Garden", ["One.", "Two.", "Three.", "Four."])
    assert headings(document) == [(1, "Soil"), (2, "Clay"), (3, "Wet"), (1, "Water")]


def test_drm_is_named():
    with pytest.raises(InputError, match="DRM"):
        read_document(epub(locked="a.xhtml"))
