"""Writing an outline as Markdown, escaping only what would otherwise be read as markup."""

import re
import string

from outwright.outlines.markers import possible_marker
from outwright.outlines.tree import Outline

_DEEPEST_HEADING = 6
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_INLINE = re.compile(
    r"[`*]|\\(?=[!-/:-@\[-`{-~]|$)|<(?=\S)|&(?=#?\w+;)|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~"
)
_BLOCK = re.compile(r"[#>|=~\[+-]")


def one_line(text: str) -> str:
    """`text` without line breaks, or control characters that a terminal would obey."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def escape_inline(text: str) -> str:
    """`text` on one line, safe inside a line of Markdown."""
    return _INLINE.sub(r"\\\g<0>", one_line(text))


def escape_paragraph(text: str) -> str:
    """`text` on one line, safe at the start of a line of Markdown."""
    text = escape_inline(text)
    length = 1 if _BLOCK.match(text) else possible_marker(text)
    if not length:
        return text
    for index, character in enumerate(text[:length]):
        if character in string.punctuation:
            return f"{text[:index]}\\{text[index:]}"
    # A backslash only escapes ASCII punctuation.
    return f"&#{ord(text[0])};{text[1:]}"


def heading_line(text: str, level: int) -> str:
    """A Markdown heading that shows exactly `text`."""
    return "#" * level + " " + re.sub(r"(?:^|(?<= ))#+$", r"\\\g<0>", escape_inline(text))


def to_markdown(outline: Outline) -> str:
    parts = [heading_line(outline.title, 1)] if outline.title else []
    in_list = False
    for path in outline.walk():
        node, level = path[-1], len(path) + 1
        if level <= _DEEPEST_HEADING:
            parts.append(heading_line(node.heading, level))
            if node.point:
                parts.append(escape_paragraph(node.point))
        else:
            heading = re.sub("[:：]$", lambda colon: f"&#{ord(colon[0])};", escape_paragraph(node.heading))
            item = f"{'  ' * (level - _DEEPEST_HEADING - 1)}- **{heading}**"
            item += f": {escape_inline(node.point)}" if node.point else ""
            parts.append(f"{parts.pop()}\n{item}" if in_list else item)
        in_list = level > _DEEPEST_HEADING
    return "\n\n".join(parts) + "\n"
