"""Markdown, and the choice between it and plain text. Offsets point into the user's own text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token

from outwright.document import Document
from outwright.errors import InputError
from outwright.reading.blocks import HIDDEN, Block, build
from outwright.reading.limits import MAX_LIST_DEPTH
from outwright.reading.markup import hide, hide_markup
from outwright.reading.plain import Lines, plain_blocks, reads_as_prose

_FRONT_MATTER = regex.compile(
    r"\s*(?:---[ \t]*\n(?=[\w\"#-]+.*?[:\n])(?:.*\n){1,300}?(?:---|\.\.\.)"
    r"|\+\+\+\n(?:.*\n){1,300}?\+\+\+)[ \t]*(?:\n|\Z)"
)
_FIELD = regex.compile(r"^[\w-]+ ?[:=]", regex.MULTILINE)
_TITLE_FIELD = regex.compile(
    r"""^(?i:title) ?[:=][ \t]*(?:[>|]-?\n\s+)?(["']?)(.+?)\1[ \t]*$""", regex.MULTILINE
)
_SIGNS = regex.compile(
    r"^(?:#{1,6}[ \t]+\S|```|~~~\w*\n(?=[^\n])(?<!\S\n~~~\n)|<(?:!--|div|p[ >]|h[1-6]))", regex.MULTILINE
)
_HEADING_MARKS = regex.compile(r"\A(?P<hide>[ \t]*#+)|(?P<hide>(?<=\s)#+|\n[ \t]*(?:=+|-+))\Z")
_FENCES = regex.compile(r"^[ \t>]*(?P<hide>(?:```|~~~).*)", regex.MULTILINE)
_TABLE_RULES = regex.compile(r"(?P<hide>^[ \t|:+=-]+$|^[ \t]*\||\|[ \t]*$)", regex.MULTILINE)
_HTML_HEADING = regex.compile(r"\s*<h([1-6])\b(?:(?!</h).)*</h\1>\s*", regex.DOTALL | regex.IGNORECASE)
_UNSEEN_HTML = regex.compile(r"\s*<(?:script|style)\b|\s*<!--.*-->\s*\Z", regex.DOTALL | regex.IGNORECASE)
# The parser would read such a line again at every level before giving up.
_ENDLESS_MARKERS = regex.compile(r"^(?:[ \t]*+(?:>|[-*+][ \t]|\d+[.)][ \t])){1000}", regex.MULTILINE)
_LINK_DEFINITION = regex.compile(r"\s*\[[^\]^]+\]:\s*\S+(?:\s+[\"'(].*)?\s*")


def read_text(text: str, *, markdown: bool = False) -> Document:
    """Read Markdown or plain text. `markdown` says that the file's name calls it Markdown."""
    # Text pasted from a page may have a no-break space after a heading's or an item's marker.
    lines = Lines(text.replace("\xa0", " "))
    front = _FRONT_MATTER.match(text)
    front_text = front[0] if front and _FIELD.search(front[0]) else ""
    first = len(front_text.rstrip().split("\n")) if front_text else 0
    signs = _SIGNS.search(lines.text, len(front_text))
    blocks = list(_markdown_blocks(lines, first)) if markdown or signs else []
    if not signs and not any(block.kind in ("heading", "code", "table") for block in blocks):
        blocks = plain_blocks(lines, first)
    if title := _TITLE_FIELD.search(front_text):
        blocks = [Block("title", title[2], title.start(2)), *blocks]
    return build(text, blocks)


def _markdown_blocks(lines: Lines, first: int) -> Iterator[Block]:
    deepest = 2 * MAX_LIST_DEPTH + 1  # A list and its item are a level each.
    parser = MarkdownIt("commonmark", {"maxNesting": deepest + 2})
    # Without the reference rule, footnotes stay text instead of vanishing as link definitions.
    parser.enable("table").disable(["inline", "text_join", "reference"])
    source = "\n" * first + lines.text[lines.starts[first] :]
    tokens = None if _ENDLESS_MARKERS.search(source) else parser.parse(source)
    if tokens is None or any(token.level > deepest for token in tokens):
        raise InputError(f"Lists or quotations are nested over {MAX_LIST_DEPTH} deep. Flatten them.")
    layout = lines.layout([_range(token) for token in tokens if token.type == "paragraph_open"])
    open_items = 0
    for token in tokens:
        open_items += token.nesting * (token.tag == "li")
        if token.type == "paragraph_open" or _is_indented_prose(token):
            for run in _without_definitions(lines, lines.runs(*_range(token))):
                if open_items:
                    yield lines.block("item", *run)
                else:
                    yield from lines.paragraphs(*run, layout)
        elif block := _block(lines, token):
            yield block


def _block(lines: Lines, token: Token) -> Block | None:
    if token.type not in ("heading_open", "fence", "code_block", "table_open", "html_block"):
        return None
    first, last = _range(token)
    source, start = lines.source(first, last), lines.starts[first]
    if token.type == "heading_open":
        if token.level or len(source) > 300:
            # In a quotation or a list it heads no section; a long one is a paragraph above a rule.
            return Block("prose", hide(hide_markup(source), _HEADING_MARKS), start)
        # The stand-in letter keeps a heading's number from being hidden as a list marker.
        shown = hide_markup("x" + hide(source, _HEADING_MARKS))[1:]
        return Block("heading", shown, start, int(token.tag[1]))
    if token.type == "table_open" or source.lstrip().lower().startswith("<table"):
        return Block("table", hide(hide_markup(source), _TABLE_RULES), start)
    if token.type != "html_block":
        return Block("code", hide(source, _FENCES), start)
    if heading := _HTML_HEADING.fullmatch(source):
        return lines.block("heading", first, last, int(heading[1]))
    block = lines.block("code" if source.lstrip().startswith("<pre") else "prose", first, last)
    return replace(block, text=HIDDEN) if _UNSEEN_HTML.match(source) else block


def _is_indented_prose(token: Token) -> bool:
    return token.type == "code_block" and len(token.content) > 40 and reads_as_prose(token.content)


def _without_definitions(lines: Lines, runs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    return [run for run in runs if not all(map(_LINK_DEFINITION.fullmatch, lines.lines[run[0] : run[1]]))]


def _range(token: Token) -> tuple[int, int]:
    first, last = token.map or (0, 0)
    return first, last
