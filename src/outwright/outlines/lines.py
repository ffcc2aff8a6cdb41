"""The lines of a typed outline as items: markers and markup read, wrapped lines joined."""

import re
import unicodedata
from dataclasses import dataclass, field

from outwright.outlines.limits import check_lines
from outwright.outlines.markdown import one_line
from outwright.outlines.markers import Number, Numbering, bullet

_HEADING = re.compile(r"(#{1,6})(?:\s+|$|(?=[^\W\d]))|(#{2,6})(?=[\d*])")
_RULE = re.compile(r"([-*_=])(?:\s?\1){2,}+|(?:`{3,}|~{3,})\s?[\w-]*")
_MARGIN = re.compile(r"(?:\s{0,3}>(?:\s|$))*+(\s*)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#(\d{1,5});")
_BOLD_START = re.compile(r"(?:\*{2,3}([^*]+)\*{2,3}|__([^_]+)__(?=\s*(?:[:：]|$)))\s*(.*)")
_EMPHASIS = re.compile(r"\*{2,3}(?=\S)([^*]+)(?<=\S)\*{2,3}|(?<![\w*])\*(?=\S)([^*]+)(?<=\S)\*(?![\w*])")
_SEPARATOR = re.compile(r"[:：]\s*|[-–—]+\s+|—+")
SENTENCE_END = re.compile(r"[.!?。！？…][\"'”’)）*]{0,3}$")
_NARROWEST_WRAP, _WIDEST_WRAP = 56, 100


@dataclass(slots=True, eq=False)
class Item:
    text: str
    kind: str = "plain"
    """The kind of its marker, or else "plain", "bold" or "heading"."""
    indent: int = 0
    column: int = 0
    """Where the words start, after the marker."""
    level: int = 0
    """The number of # signs."""
    number: Number = ()
    point: str | None = None
    is_label: bool = False
    after_blank: bool = False
    children: list["Item"] = field(default_factory=list)


def read_items(text: str, keep_heading_numbers: bool = True) -> list[Item]:
    items = _split_lines(text)
    numbering = Numbering([item.text.lstrip("*") for item in items])
    for item in items:
        _read_number(item, numbering, keep=item.kind == "heading" and keep_heading_numbers)
    items = _join_wrapped(items)
    for item in items:
        _read_markup(item)
    return [item for item in items if item.text]


def _split_lines(text: str) -> list[Item]:
    items: list[Item] = []
    previous = "blank"
    for line in text.splitlines():
        margin = _MARGIN.match(line)
        assert margin
        indent = len(margin[1].replace("\u3000", "  ").expandtabs(4))
        line = line[margin.end() :].rstrip()
        if not line or _RULE.fullmatch(line):
            if previous == "lone line" and line[:3] in ("===", "---"):
                items[-1].kind, items[-1].level = "heading", 1 if line[0] == "=" else 2
            previous = "rule" if line else "blank"
            continue
        item = Item(line, indent=indent, column=indent, after_blank=previous in ("blank", "rule"))
        if marker := bullet(line):
            item.text, item.kind, item.column = line[marker.length :], marker.kind, indent + marker.length
        elif line in ("-", "*", "+"):
            continue
        if heading := _HEADING.match(item.text):
            hashes, rest = heading[1] or heading[2], item.text[heading.end() :]
            if not marker:
                unclosed = rest.rstrip("#")
                item.text = unclosed if unclosed.endswith(" ") else rest
                item.kind, item.level = "heading", len(hashes)
            elif heading[0][-1].isspace():
                item.text, item.is_label = rest, True
        item.text = one_line(item.text)
        previous = "lone line" if previous == "blank" and item.kind == "plain" else "line"
        items.append(item)
        check_lines(len(items))
    return items


def _read_number(item: Item, numbering: Numbering, keep: bool) -> None:
    stars = "**" if item.text.startswith("**") else ""
    marker = numbering.read(item.text.removeprefix(stars))
    if not marker or keep:
        return
    if rest := item.text[len(stars) + marker.length :].lstrip():
        item.text = rest[2:].lstrip() if stars and rest.startswith("**") else stars + rest
        item.column += marker.length
        if item.kind == "plain" or (item.kind != "heading" and len(marker.number) > 1):
            item.kind, item.number = marker.kind, marker.number


def _width(text: str) -> int:
    return sum(
        2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text[: _WIDEST_WRAP + 1]
    )


def _join_wrapped(lines: list[Item]) -> list[Item]:
    # For each line, whether the run of plain lines that starts there reaches the end of a sentence.
    finishes = [False] * (len(lines) + 1)
    for index in reversed(range(len(lines))):
        if lines[index].kind == "plain" and not lines[index].after_blank:
            finishes[index] = bool(SENTENCE_END.search(lines[index].text[-4:])) or finishes[index + 1]
    margin = max((line.column + _width(line.text) for line in lines), default=0)
    gaps = sum(line.after_blank for line in lines[1:])
    groups: list[list[Item]] = []
    for line, finished in zip(lines, finishes, strict=False):
        if groups and _continues(
            groups[-1][0], groups[-1][-1], line, margin, finished or gaps > len(lines) / 3
        ):
            groups[-1].append(line)
        else:
            groups.append([line])
    for first, *rest in groups:
        pieces = [first.text]
        for line in rest:
            unspaced = _width(pieces[-1][-1:] + line.text[:1]) == 4 and line.text[0] < "\uac00"
            pieces.append(line.text if unspaced else f" {line.text}")
        first.text = "".join(pieces)
    return [group[0] for group in groups]


def _continues(first: Item, last: Item, line: Item, margin: int, is_prose: bool) -> bool:
    """Whether `line` is more of the item that runs from `first` to `last`, in a text `margin` wide."""
    if line.kind != "plain" or line.after_blank or first.kind == "heading" or not line.text:
        return False
    if line.text.startswith("**") or last.text.endswith("**"):
        return False
    width = last.column + _width(last.text)
    is_long = width >= _NARROWEST_WRAP
    listed = first.kind != "plain"
    hanging = listed and first.indent < line.indent <= first.column + 2
    if last.text.endswith((":", "：")):
        return is_long and line.text[0].islower()
    if SENTENCE_END.search(last.text[-4:]):
        return is_long and hanging
    if line.text[0].islower() and (hanging or not first.text[:1].islower()):
        return width >= _NARROWEST_WRAP // 2 or (hanging and " " in last.text) or last.text.endswith(",")
    # A line that was wrapped had no room for the next word. People who wrap by hand leave a little.
    is_full = margin <= _WIDEST_WRAP and width + 8 + len(line.text.partition(" ")[0]) > margin
    return is_long and (hanging or (is_full and (listed or is_prose)))


def _read_markup(item: Item) -> None:
    # Escaped characters are set aside, so that they can't be taken for markup. `one_line` removed every NUL.
    escaped = iter([found[1] or chr(int(found[2])) for found in _ESCAPE.finditer(item.text)])
    text, point = _ESCAPE.sub("\0", item.text), ""
    if found := _BOLD_START.fullmatch(text):
        bold, rest = (found[1] or found[2]).strip(), found[3]
        separator = _SEPARATOR.match(rest)
        if not rest or separator or bold.endswith((":", "：")):
            text, point = bold.rstrip(":："), rest[separator.end() if separator else 0 :]
            item.is_label = True
            item.kind = "bold" if item.kind == "plain" else item.kind

    def plain(marked: str) -> str:
        unmarked = _EMPHASIS.sub(lambda found: found[1] or found[2], marked)
        return one_line(re.sub("\0", lambda _: next(escaped), unmarked))

    item.text, item.point = plain(text), plain(point) or None
    if not item.text and item.point:
        item.text, item.point = item.point, None
    item.is_label = item.is_label or item.kind == "heading"
