"""From a tree of HTML to blocks, for web pages and for the chapters of an EPUB."""

from collections.abc import Iterator
from dataclasses import dataclass

import lxml.html
import regex
from lxml import etree
from lxml.html import HtmlElement

from outwright.errors import InputError
from outwright.reading.blocks import Block, BlockKind, clean, table_text
from outwright.reading.limits import MAX_HTML_DEPTH
from outwright.text.sentences import unwrap

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {
    *HEADINGS,
    *"""address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure
    footer form header hr legend li main nav ol p pre section summary table td th tr ul""".split(),
}
_NEVER_SHOWN = """script style template svg canvas iframe object audio video select textarea rt rp annotation
    title""".split()
_HIDING_STYLE = regex.compile(r"(?i)display:\s*none|visibility:\s*hidden")
_FOR_SCREEN_READERS = regex.compile(r"(?i)(?<![\w:-])(?:sr-only|visually-?hidden|screen-reader-text)\b")
_MARGINALIA = regex.compile(
    rf"{_FOR_SCREEN_READERS.pattern}|\b(?:headerlink|mw-editsection|noteref|pagebreak|pagenum"
    r"|linenos|footnote-ref(?:erence)?|f(?:n|ootnote)-backref)\b"
)
_PERMALINK = regex.compile(r"\s*[¶#§🔗]\s*|\s*\[(?:\w{1,3}|edit)\]\s*")
_ADMONITION = regex.compile(r"\b(?:admonition|note|tip|warning|caution|important|callout)\b")
_SELF_CLOSED = regex.compile(r"<(?!br\b)([a-z][\w:]*+)(\s[^<>]*+(?<=/)|/)>")
_BREAK = "\u2028"


@dataclass(frozen=True, slots=True)
class Found:
    """A block, with where it was in the page."""

    block: Block
    element: HtmlElement
    anchors: tuple[str, ...]
    """The ids that a link could use to arrive at this block."""
    linked: float
    """The share of its text that is inside links."""


def parse_html(text: str, name: str) -> HtmlElement:
    """The page's tree. XHTML's `<a/>` is closed first, since an HTML parser would leave it open."""
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    closed = _SELF_CLOSED.sub(lambda tag: f"<{tag[1]}{tag[2][:-1]}></{tag[1]}>", text)
    try:
        root = lxml.html.document_fromstring(closed.encode(), parser)
    except etree.ParserError:
        return lxml.html.document_fromstring("<p></p>")
    depth = 0
    for event, _ in etree.iterwalk(root, events=("start", "end")):
        depth += 1 if event == "start" else -1
        if depth > MAX_HTML_DEPTH:
            raise InputError(f"{name} has tags nested over {MAX_HTML_DEPTH} deep. Save it as text or PDF.")
    return root


def marks(element: HtmlElement) -> str:
    """The words that say what an element is for."""
    return " ".join(element.get(attribute, "") for attribute in ("class", "role", "epub:type"))


def drop_unseen(root: HtmlElement) -> None:
    """Remove scripts, hidden elements, permalinks and footnote marks."""
    etree.strip_elements(root, *_NEVER_SHOWN, with_tail=False)
    for element in root.xpath("/html/*//*[@*]"):
        hidden = element.get("hidden") not in (None, "until-found") or _HIDING_STYLE.search(
            element.get("style", "")
        )
        permalink = element.tag == "a" and _PERMALINK.fullmatch(element.text_content())
        is_inline = element.tag not in _BLOCKS
        marginal = (_MARGINALIA if is_inline else _FOR_SCREEN_READERS).search(marks(element))
        if hidden or permalink or (marginal and element.tag != "h1"):
            empty(element)


def empty(element: HtmlElement) -> None:
    """Remove what an element holds. Taking it out would copy its neighbours' text, again for each one."""
    element.clear(keep_tail=True)


def find_blocks(root: HtmlElement) -> list[Found]:
    walker = _Walker()
    walker.walk(root, root, "prose", in_link=False)
    walker.flush(root, "prose")
    return walker.found


class _Walker:
    def __init__(self) -> None:
        self.found: list[Found] = []
        self.pieces: list[str] = []
        self.anchors: list[str] = []
        self.linked = 0

    def walk(self, element: HtmlElement, holder: HtmlElement, kind: BlockKind, in_link: bool) -> None:
        if element.tag in _BLOCKS:
            self.flush(holder, kind)
            holder, kind = element, "item" if element.tag == "li" else kind
        if whole := _as_one_block(element):
            self.anchors += element.xpath(".//@id | .//a/@name")
            links = sum(len(link.text_content()) for link in element.xpath(".//a[@href]"))
            self.add(whole, element, links)
            return
        self.anchors += filter(None, (element.get("id"), element.get("name")))
        in_link = in_link or (element.tag == "a" and element.get("href") is not None)
        self.write(_BREAK if element.tag == "br" else element.text, in_link)
        for child in element:
            self.walk(child, holder, kind, in_link)
            self.write(child.tail, in_link)
        if element is holder:
            self.flush(holder, kind)

    def write(self, text: str | None, in_link: bool) -> None:
        if text:
            self.pieces.append(text)
            self.linked += len(text.strip()) * in_link

    def flush(self, holder: HtmlElement, kind: BlockKind) -> None:
        for paragraph in regex.split(rf"{_BREAK}\s*{_BREAK}", "".join(self.pieces)):
            self.add(Block(kind, _line(paragraph)), holder, self.linked)
        self.pieces, self.linked = [], 0

    def add(self, block: Block, element: HtmlElement, linked: int) -> None:
        if block.text.strip():
            self.found.append(Found(block, element, tuple(self.anchors), linked / len(block.text)))
            self.anchors = []


def _as_one_block(element: HtmlElement) -> Block | None:
    if element.tag in HEADINGS or element.get("role") == "heading":
        level = element.tag[1] if element.tag in HEADINGS else element.get("aria-level", "2")
        text, parent = _text_of(element), element.getparent()
        labels_a_box = len(text) < 12 and parent.tag == "div" and _ADMONITION.search(marks(parent))
        is_byline = regex.search(r"\b(?:author|byline|subtitle|corpauthor|editor)\b", marks(element))
        kind: BlockKind = "prose" if labels_a_box or is_byline or len(text) > 300 else "heading"
        return Block(kind, text, level=int(level) if level.isdecimal() and len(level) < 3 else 2)
    if element.tag == "pre":
        return Block("code", clean("".join(_strings(element))).replace(_BREAK, "\n").strip("\n"))
    if element.tag == "table" and _holds_data(element):
        rows = element.iter("caption", "tr")
        return Block("table", table_text([map(_text_of, row if row.tag == "tr" else [row]) for row in rows]))
    return None


def _holds_data(table: HtmlElement) -> bool:
    """Whether a table is one, and not an old page's way of laying out its text."""
    if next(table.iterdescendants("table", "pre", *HEADINGS), None) is not None:
        return False
    cells = [len(cell.text_content()) for cell in table.iter("td", "th")]
    return len(cells) > 1 and max(cells) < 1500


def _strings(element: HtmlElement) -> Iterator[str]:
    for event, inner in etree.iterwalk(element, events=("start", "end")):
        if event == "start":
            yield _BREAK * (inner.tag == "br" or inner.tag in _BLOCKS) + (inner.text or "")
        elif inner is not element:
            yield inner.tail or ""


def _text_of(element: HtmlElement) -> str:
    return _line("".join(_strings(element)))


def _line(text: str) -> str:
    return unwrap(clean(text))
