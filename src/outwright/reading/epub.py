"""EPUB books: the chapters in reading order, headed as the book's own contents list says."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from urllib.parse import unquote

from outwright.document import Document
from outwright.errors import InputError
from outwright.reading.archives import Archive, Element
from outwright.reading.blocks import Block, assemble
from outwright.reading.headings import heading_key, names_back_matter, names_contents
from outwright.reading.html_blocks import Found, drop_unseen, empty, find_blocks, marks, parse_html
from outwright.reading.source import decode
from outwright.text.sentences import unwrap


@dataclass(frozen=True, slots=True)
class _Entry:
    """A line of the book's contents list."""

    path: str
    anchor: str
    title: str
    level: int


def read_epub(archive: Archive) -> Document:
    container = archive.xml("META-INF/container.xml")
    package_path = container.xpath("string(//*[local-name()='rootfile']/@full-path)")
    package = archive.xml(package_path)
    items = {_resolve(package_path, item.get("href", "")): item for item in package.iter("{*}item")}
    pages = {item.get("id"): path for path, item in items.items() if "html" in item.get("media-type", "html")}
    spine = dict.fromkeys(
        pages[key] for ref in package.iter("{*}itemref") if (key := ref.get("idref")) in pages
    )
    archive.check_markup([*pages.values(), *(path for path in items if path.endswith(".ncx"))])
    locked = archive.xml("META-INF/encryption.xml", optional=True).iter("{*}CipherReference")
    # Fonts alone are often scrambled in books that have no DRM.
    if any(unquote(reference.get("URI", "")) in spine for reference in locked):
        raise InputError(
            f"{archive.name} is encrypted with DRM, so its text can't be read. Use a copy without DRM."
        )
    entries = defaultdict(list)
    for entry in _contents(archive, items):
        entries[entry.path].append(entry)
    chapters = [pair for path in spine for pair in _headed(_chapter(archive, path), entries[path])]
    # Headings that the contents list leaves out go beneath those that it has.
    deepest = max((level for _, level in chapters), default=0)
    blocks = [replace(block, level=level or deepest + block.level) for block, level in chapters]
    return assemble(blocks, package.findtext(".//{*}title"))


def _resolve(base: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(base), unquote(link.partition("#")[0])))


def _page(archive: Archive, path: str) -> Element:
    archive.check_markup([path])
    return parse_html(decode(archive.read(path), f"{path} in {archive.name}", may_declare=True), archive.name)


def _chapter(archive: Archive, path: str) -> list[Found]:
    root = _page(archive, path)
    drop_unseen(root)
    for element in root.xpath("//nav | /html/*//div[@class]"):
        if element.tag == "nav" or "toc" in marks(element).split() or "toctree-wrapper" in marks(element):
            empty(element)
    found = find_blocks(root)
    is_contents = (
        found and names_contents(found[0].block.text) and all(each.linked > 0.5 for each in found[1:])
    )
    return [] if is_contents else found


def _contents(archive: Archive, items: dict[str, Element]) -> list[_Entry]:
    """The contents list of EPUB 3 or, failing that, of EPUB 2."""

    def entry(base: str, link: str, title: str, level: int) -> _Entry:
        return _Entry(_resolve(base, link), unquote(link.partition("#")[2]), unwrap(title), level)

    for path, item in items.items():
        if "nav" in item.get("properties", "").split() and path in archive.sizes:
            lists = sorted(_page(archive, path).iter("nav"), key=lambda nav: "toc" not in marks(nav))
            return [
                entry(path, link.get("href"), link.text_content(), len(link.xpath("ancestor::li")))
                for nav in lists[:1]
                for link in nav.xpath(".//li//a[@href]")
            ]
    return [
        entry(
            path,
            point.xpath("string(*[local-name()='content']/@src)"),
            point.findtext("{*}navLabel/{*}text") or "",
            1 + len(list(point.iterancestors("{*}navPoint"))),
        )
        for path in items
        if path.endswith(".ncx")
        for point in archive.xml(path, optional=True).iter("{*}navPoint")
    ]


def _headed(found: Sequence[Found], entries: Sequence[_Entry]) -> Iterator[tuple[Block, int]]:
    """A chapter's blocks, each with its level in the contents list, or 0."""
    places = {"": 0} | {anchor: i for i, each in enumerate(found) for anchor in each.anchors}
    entries_at = defaultdict(list)
    for entry in entries:
        if entry.title and entry.anchor in places:
            entries_at[places[entry.anchor]].append(entry)
    if not entries and found and found[0].element.tag == "h1" and names_back_matter(found[0].block.text):
        entries_at[0].append(_Entry("", "", found[0].block.text, 1))
    absorbed = -1
    for i, block in enumerate(each.block for each in found):
        if i == absorbed:
            continue
        if not entries_at[i]:
            yield block, 0
            continue
        *outer, entry = entries_at[i]
        wanted, printed = heading_key(entry.title), heading_key(block.text)
        yield from ((Block("heading", e.title), e.level) for e in outer if heading_key(e.title) != printed)
        if (
            i + 1 < len(found)
            and wanted != printed
            and wanted.endswith(printed + heading_key(found[i + 1].block.text))
        ):
            absorbed = i + 1  # A number on one line, and the name on the next.
            yield Block("heading", entry.title), entry.level
        elif block.kind == "heading" or printed == wanted:
            yield Block("heading", entry.title if printed in wanted else block.text), entry.level
        else:
            yield Block("heading", entry.title), entry.level
            yield block, 0
