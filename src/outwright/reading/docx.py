"""Word documents, read from their XML: python-docx passes over tracked insertions and content controls."""

import posixpath
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import regex

from outwright.document import Document
from outwright.reading.archives import Element, read_xml
from outwright.reading.blocks import Block, BlockKind, build, clean, lay_out, table_text
from outwright.reading.headings import names_contents
from outwright.reading.typed_headings import is_label, mark_headings
from outwright.text.sentences import unwrap

# Word stores built-in styles under English names in every language; other programs translate them.
_HEADING_STYLE = regex.compile(
    r"(?i)(?:heading|[üu]?berschrift|titre|t[ií]?tulo|titolo|kop|заголовок|标题|標題|見出し|제목) ?([1-9])"
)
_STYLE_KINDS: list[tuple[regex.Pattern[str], BlockKind]] = [
    (regex.compile(r"(?i)title|titel|titre|título|标题"), "title"),
    (regex.compile(r"(?i).*\bcode\b.*|.*preformatted.*|macro"), "code"),
    (regex.compile(r"(?i)list (?:bullet|number).*"), "item"),
]
_CONTENTS_STYLE = regex.compile(r"(?i)toc ?(?:\d|heading)|contents (?:\d|heading)")
# Fallback repeats a text box for older programs.
_LEFT_OUT = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {"tab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_BODY_LEVEL = 9


@dataclass(frozen=True, slots=True)
class _Paragraph:
    block: Block
    size: int = 0
    bold: bool = False


def read_docx(archive: zipfile.ZipFile, name: str) -> Document:
    relations = read_xml(archive, "_rels/.rels", name, optional=True)
    main = next(
        (link.get("Target", "") for link in relations if link.get("Type", "").endswith("/officeDocument")),
        "word/document.xml",
    ).lstrip("/")
    styles = _Styles(
        read_xml(archive, posixpath.join(posixpath.dirname(main), "styles.xml"), name, optional=True)
    )
    paragraphs = [
        each for each in _paragraphs(read_xml(archive, main, name), styles) if each.block.text.strip()
    ]
    styled = any(each.block.kind == "heading" for each in paragraphs)
    text, blocks = lay_out([each.block for each in paragraphs] if styled else _headed_by_looks(paragraphs))
    title = read_xml(archive, "docProps/core.xml", name, optional=True).findtext("{*}title")
    return build(text, blocks if styled else mark_headings(text, blocks), title)


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _attribute(element: Element, name: str) -> str | None:
    return next((value for key, value in element.items() if key.endswith("}" + name)), None)


def _value(element: Element, *path: str) -> str | None:
    """The value of a property, which is "1" for one that is only present."""
    found = element.find("/".join("{*}" + step for step in path))
    return None if found is None else _attribute(found, "val") or "1"


def _is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")


class _Styles:
    def __init__(self, part: Element) -> None:
        self.by_id = {_attribute(style, "styleId"): style for style in part.iter("{*}style")}
        self.default_size = _value(part, "docDefaults", "rPrDefault", "rPr", "sz") or "20"

    def chain(self, paragraph: Element) -> list[Element]:
        """The paragraph, its style, and the styles which that one is based on."""
        chain, style = [paragraph], self.by_id.get(_value(paragraph, "pPr", "pStyle") or "Normal")
        while style is not None and style not in chain:
            chain.append(style)
            style = self.by_id.get(_value(style, "basedOn") or "")
        return chain


def _inherited(chain: Sequence[Element], *path: str) -> str | None:
    return next(filter(None, (_value(element, *path) for element in chain)), None)


def _within(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost descendants with these tags, as they stand with tracked changes accepted."""
    for child in element:
        tag = _tag(child)
        if tag in tags:
            yield child
        elif tag not in _LEFT_OUT and not (tag == "r" and _is_on(_value(child, "rPr", "vanish"))):
            yield from _within(child, *tags)


def _text(paragraph: Element) -> str:
    parts = _within(paragraph, "t", "txbxContent", *_CHARACTERS)
    return clean(
        "".join(part.text or "" if _tag(part) == "t" else _CHARACTERS.get(_tag(part), "") for part in parts)
    )


def _paragraphs(parent: Element, styles: _Styles) -> Iterator[_Paragraph]:
    for element in _within(parent, "p", "tbl"):
        if _tag(element) == "p":
            yield from _paragraph(element, styles)
            for box in _within(element, "txbxContent"):
                yield from _paragraphs(box, styles)
            continue
        rows = [
            [list(_paragraphs(cell, styles)) for cell in _within(row, "tc")] for row in _within(element, "tr")
        ]
        inner = [each for row in rows for cell in row for each in cell]
        if all(len(row) == 1 for row in rows) or any(each.block.kind == "heading" for each in inner):
            yield from inner  # The table is only a frame.
        else:
            cells = [[unwrap(" ".join(each.block.text for each in cell)) for cell in row] for row in rows]
            yield _Paragraph(Block("table", table_text(cells)))


def _paragraph(element: Element, styles: _Styles) -> Iterator[_Paragraph]:
    chain, text = styles.chain(element), _text(element)
    names = [_value(style, "name") or "" for style in chain[1:]] or [_value(element, "pPr", "pStyle") or ""]
    level = _heading_level(chain, names)
    if _CONTENTS_STYLE.fullmatch(names[0]) or (level and names_contents(text)):
        return
    kind: BlockKind = next((kind for pattern, kind in _STYLE_KINDS if pattern.fullmatch(names[0])), "prose")
    if level and kind != "title" and len(text) < 300:
        yield _Paragraph(Block("heading", unwrap(text), level=level))
    elif kind == "code":
        yield _Paragraph(Block(kind, text))
    else:
        if kind == "prose" and _is_on(_inherited(chain, "pPr", "numPr", "numId")):
            kind = "item"
        runs = (
            [[run, *chain] for run in _within(element, "r") if _text(run).strip()] if len(text) < 200 else []
        )
        sizes = [
            _inherited(run, "rPr", "sz") or styles.default_size
            for run in runs or [[*element.iterfind("{*}r"), *chain]]
        ]
        bold = bool(runs) and all(_is_on(_inherited(run, "rPr", "b")) for run in runs)
        for part in regex.split(r"\n\s*\n", text):
            yield _Paragraph(
                Block(kind, unwrap(part)), min(int(size) if size.isdecimal() else 0 for size in sizes), bold
            )


def _heading_level(chain: Sequence[Element], names: Sequence[str]) -> int | None:
    outline = _inherited(chain, "pPr", "outlineLvl") or ""
    if outline.isdecimal():
        return int(outline) + 1 if int(outline) < _BODY_LEVEL else None
    return next((int(match[1]) for name in names if (match := _HEADING_STYLE.fullmatch(name))), None)


def _headed_by_looks(paragraphs: Sequence[_Paragraph]) -> list[Block]:
    """Blocks for an author who made headings by setting short lines large or bold."""
    looks: Counter[tuple[int, bool]] = Counter()
    for each in paragraphs:
        looks[each.size, each.bold] += len(each.block.text) * (each.block.kind in ("prose", "item"))
    body = max(looks, key=looks.__getitem__, default=(0, False))
    return [
        replace(each.block, kind="heading", level=-2 * each.size - each.bold)
        if (each.size, each.bold) > body
        and each.block.kind in ("prose", "item")
        and len(each.block.text) < 120
        and is_label(each.block.text)
        else each.block
        for each in paragraphs
    ]
