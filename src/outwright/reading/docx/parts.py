"""A Word file's paragraphs and runs, as they stand with tracked changes accepted."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import regex

from outwright.reading.archives import Archive, Element
from outwright.reading.blocks import clean

Properties = Mapping[str, str]
"""Formatting by its name in the XML, such as "sz", "b", "numId" or "outlineLvl"."""

# Word stores built-in styles under English names in every language; other programs translate them.
_HEADING_STYLE = regex.compile(
    r"(?i)(?:heading|[üu]?berschrift|titre|t[ií]?tulo|titolo|kop|заголовок|标题|標題|見出し|제목) ?([1-9])"
)
_TITLE_STYLE = regex.compile(r"(?i)title|titel|titre|título|标题")
_CONTENTS_STYLE = regex.compile(r"(?i)toc ?(?:\d|heading)|contents (?:\d|heading)|table of figures")
# Fallback repeats a text box for older programs.
_LEFT_OUT = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote"}
_BODY_LEVEL = 9


@dataclass(frozen=True, slots=True)
class Run:
    text: str
    size: int
    bold: bool


@dataclass(frozen=True, slots=True)
class Paragraph:
    runs: tuple[Run, ...]
    style: str
    """The name of its style."""
    properties: Properties
    notes: tuple[tuple[str, str], ...]
    """The kind and id of each footnote or endnote that it cites."""

    @property
    def text(self) -> str:
        return "".join(run.text for run in self.runs)

    @property
    def heading_level(self) -> int | None:
        level = self.number("outlineLvl")
        return level + 1 if level is not None and level < _BODY_LEVEL else None

    @property
    def is_title(self) -> bool:
        return _TITLE_STYLE.fullmatch(self.style) is not None

    @property
    def is_item(self) -> bool:
        return bool(self.number("numId")) or self.style.lower().startswith(("list bullet", "list number"))

    @property
    def lists_contents(self) -> bool:
        return _CONTENTS_STYLE.fullmatch(self.style) is not None

    def number(self, name: str) -> int | None:
        return _number(self.properties.get(name))


Table = list[list[list["Paragraph | Table"]]]
"""Rows of cells, each with its content."""


class WordFile:
    def __init__(self, archive: Archive) -> None:
        links = archive.xml("_rels/.rels", optional=True)
        main = next(
            (link.get("Target", "") for link in links if link.get("Type", "").endswith("/officeDocument")),
            "word/document.xml",
        ).lstrip("/")
        others = [posixpath.join(posixpath.dirname(main), f"{n}s.xml") for n in ("style", *_NOTES.values())]
        archive.check_markup([main, *others])
        self.body = archive.xml(main)
        styles, *notes = (archive.xml(path, optional=True) for path in others)
        self.title: str | None = archive.xml("docProps/core.xml", optional=True).findtext("{*}title")
        self.notes = {(_tag(note), _attribute(note, "id") or ""): note for part in notes for note in part}
        self._styles = {_attribute(style, "styleId") or "": style for style in styles.iter("{*}style")}
        self._resolved: dict[str, Properties] = {}
        self._default_size = _own_properties(styles.find("{*}docDefaults/{*}rPrDefault")).get("sz", "20")

    def content(self, parent: Element) -> Iterator[Paragraph | Table]:
        """What the body, a note or a cell holds. A text box follows the paragraph that it is tied to."""
        for element in _within(parent, "p", "tbl"):
            if _tag(element) == "tbl":
                yield [[list(self.content(c)) for c in _within(row, "tc")] for row in _within(element, "tr")]
                continue
            boxes: list[Element] = []
            yield self._paragraph(element, boxes)
            for box in boxes:
                yield from self.content(box)

    def _paragraph(self, element: Element, boxes: list[Element]) -> Paragraph:
        own = _own_properties(element, "pPr")
        style = self._style(own.get("pStyle", "Normal"))
        runs, notes = [], []
        for run in _within(element, "r"):
            direct = _own_properties(run)
            looks = {**style, **self._style(direct.get("rStyle", "")), **direct}
            if _is_on(looks.get("vanish")):
                continue
            text = []
            for part in _within(run, "t", "txbxContent", *_CHARACTERS, *_NOTES):
                if (tag := _tag(part)) == "txbxContent":
                    boxes.append(part)
                elif tag in _NOTES:
                    notes.append((_NOTES[tag], _attribute(part, "id") or ""))
                else:
                    text.append(_CHARACTERS.get(tag) or part.text or "")
            size = _number(looks.get("sz", self._default_size)) or 0
            runs.append(Run(clean("".join(text)), size, _is_on(looks.get("b"))))
        return Paragraph(tuple(runs), style["name"], {**style, **own}, tuple(notes))

    def _style(self, key: str) -> Properties:
        """A style's name and properties, with those of the styles that it is based on."""
        if key not in self._resolved:
            merged: dict[str, str] = {}
            base = key
            for _ in range(20):  # Styles may be based on each other in a circle.
                style = self._styles.get(base)
                own = {"name": _value(style, "name") or base, **_own_properties(style)}
                if heading := _HEADING_STYLE.fullmatch(own["name"]):
                    own.setdefault("outlineLvl", str(int(heading[1]) - 1))
                merged = own | merged
                if not (base := _value(style, "basedOn") or ""):
                    break
            self._resolved[key] = merged
        return self._resolved[key]


def paragraphs(content: Iterable[Paragraph | Table]) -> Iterator[Paragraph]:
    """Every paragraph of `content`, including those in tables."""
    for each in content:
        if isinstance(each, Paragraph):
            yield each
        else:
            yield from paragraphs(inner for row in each for cell in row for inner in cell)


def _own_properties(element: "Element | None", *groups: str) -> dict[str, str]:
    """The formatting set on a paragraph, run or style itself. A property that is only present is "1"."""
    found = {}
    for group in () if element is None else element:
        if _tag(group) in (groups or ("pPr", "rPr")):
            for setting in group:
                for each in setting if _tag(setting) == "numPr" else [setting]:
                    names = ("left", "start") if _tag(each) == "ind" else ("val",)
                    found[_tag(each)] = _attribute(each, *names) or "1"
    return found


def _within(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost descendants with these tags, apart from those that were deleted."""
    for child in element:
        tag = _tag(child)
        if tag in tags:
            yield child
        elif tag not in _LEFT_OUT:
            yield from _within(child, *tags)


def _tag(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _attribute(element: Element, *names: str) -> str | None:
    return next((value for key, value in element.items() if key.rpartition("}")[2] in names), None)


def _value(element: "Element | None", child: str) -> str | None:
    found = None if element is None else element.find("{*}" + child)
    return None if found is None else _attribute(found, "val")


def _number(value: str | None) -> int | None:
    return int(value) if value and value.isdecimal() and len(value) < 9 else None


def _is_on(value: str | None) -> bool:
    return value not in (None, "0", "false", "off")
