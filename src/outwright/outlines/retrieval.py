"""Formats for retrieval systems: chunks as JSON Lines, and PageIndex's tree."""

import json
import re
from bisect import bisect_right
from itertools import count
from pathlib import PurePath
from typing import Any

from outwright.outlines.passages import Passage, page_range, passages, time_range
from outwright.outlines.tree import Node, Outline

# JSON allows these unescaped, but many readers of JSON Lines end a line at them.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def to_chunks(outline: Outline) -> str:
    lines = []
    for index, passage in enumerate(_with_words(outline)):
        chunk = {
            "id": index,
            "source": outline.source.name,
            "title": outline.title,
            "path": [node.heading for node in passage.path],
            "point": passage.path[-1].point if passage.path else None,
            "start": passage.start,
            "end": passage.end,
            "pages": page_range(outline, passage.start, passage.end),
            "times": time_range(outline, passage.start, passage.end),
            "text": outline.text[passage.start : passage.end],
        }
        lines.append(json.dumps(chunk, ensure_ascii=False).translate(_LINE_BREAKS) + "\n")
    return "".join(lines)


def _with_words(outline: Outline) -> list[Passage]:
    """The passages, with any that is blank or only a parent's heading joined to its neighbour."""
    kept: list[Passage] = []
    start = 0
    for passage in passages(outline):
        text = outline.text[passage.start : passage.end]
        if text.isspace() and kept and start == passage.start:
            kept[-1] = Passage(kept[-1].path, kept[-1].start, passage.end)
        elif passage.end == len(outline.text) or not _is_bare(text, passage, outline.title):
            kept.append(Passage(passage.path, start, passage.end))
        else:
            continue
        start = passage.end
    return kept


def _is_bare(text: str, passage: Passage, title: str | None) -> bool:
    if not passage.path or not passage.path[-1].children or passage.end > passage.path[-1].children[0].start:
        return text.isspace()
    for heading in (title or "", passage.path[-1].heading):
        text = text.replace(heading, "", 1)
    return not any(map(str.isalpha, text))


def to_pageindex(outline: Outline) -> str:
    line_starts = [0, *(found.end() for found in re.finditer("\n", outline.text))]
    numbers = count()
    own_text: dict[int, list[str]] = {}
    for passage in passages(outline):
        if passage.path:
            own_text.setdefault(id(passage.path[-1]), []).append(outline.text[passage.start : passage.end])

    def entry(node: Node) -> dict[str, Any]:
        value: dict[str, Any] = {"title": node.heading, "node_id": f"{next(numbers):04}"}
        if pages := page_range(outline, node.start, node.end):
            value["start_index"], value["end_index"] = pages
        else:
            value["line_num"] = bisect_right(line_starts, node.start)
        value["summary"] = node.point or "; ".join(child.heading for child in node.children) or node.heading
        value["text"] = "".join(own_text.get(id(node), ())).strip()
        if node.children:
            value["nodes"] = [entry(child) for child in node.children]
        return value

    name = PurePath(outline.source.name).name if outline.source.name else outline.title or "Untitled"
    tree = {"doc_name": name, "structure": [entry(node) for node in outline.nodes]}
    return json.dumps(tree, ensure_ascii=False, indent=2) + "\n"
