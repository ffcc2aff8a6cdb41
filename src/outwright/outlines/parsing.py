"""Reading an outline as people type it, as programs export it, or as a model answers it."""

import json
import re

from outwright.errors import InputError
from outwright.outlines.answers import without_chatter, without_wrapping
from outwright.outlines.json_format import from_dict
from outwright.outlines.limits import MAX_DEPTH, check_count, check_depth
from outwright.outlines.lines import read_items
from outwright.outlines.loose_json import from_loose_json
from outwright.outlines.nesting import build_outline
from outwright.outlines.tree import Outline
from outwright.text.characters import normalised

_JSON = re.compile(r'\s*+(?:\{\s*+(?:["\']|\}|$)|\[\s*+(?:["\'{]|\[\s*+["{\[]|\]\s*$))')
_XML = re.compile(r"\s*+<(?:\?xml|opml|!DOCTYPE opml)")
# A fence or comment lines above pasted JSON or OPML.
_WRAPPING = re.compile(r"(?:\s*+(?:```|~~~|//).*\n)*+")
_FRONT_MATTER = re.compile(r"---\n((?:[a-z_-]+:.*\n(?:[ -] .*\n)*+)++)---\n")


def parse_outline(text: str, from_model: bool = False) -> Outline:
    """Read Markdown, a bulleted or numbered list, plain lines, OPML or JSON.

    With `from_model`, the remarks, fence and label around a language model's outline are left out.
    Raises `InputError` if there is no outline, or it is malformed or past the limits.
    """
    text = normalised(text)
    if from_model:
        text = without_wrapping(text)
    data = _WRAPPING.sub("", text, count=1).strip().rstrip("`~")
    if _JSON.match(data):
        outline = _parse_json(data, from_model)
    elif _XML.match(data):
        from outwright.outlines.opml import from_opml

        outline = from_opml(data)
    else:
        outline = _parse_lines(text, from_model)
    return _checked(outline)


def _checked(outline: Outline) -> Outline:
    """`outline`, if it has items and is within the limits."""
    if not outline.nodes:
        raise InputError("The outline has no items. Give one heading or point on each line.")
    for count, path in enumerate(outline.walk(), 1):
        check_count(count)
        check_depth(len(path))
    return outline


def _parse_lines(text: str, from_model: bool) -> Outline:
    title = None
    if front_matter := _FRONT_MATTER.match(text):
        text = text[front_matter.end() :]
        title = re.search(r"^title:(.+)", front_matter[1], re.MULTILINE)
    items = read_items(text, keep_heading_numbers=not from_model)
    outline = build_outline(without_chatter(items) if from_model else items, any_heading_is_title=from_model)
    return Outline(outline.nodes, title[1].strip(" \"'")) if title and not outline.title else outline


def _parse_json(text: str, from_model: bool) -> Outline:
    try:
        value = json.JSONDecoder(strict=False).raw_decode(text)[0] if from_model else json.loads(text)
    except RecursionError:
        raise InputError(f"The outline's JSON is nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise InputError(f"The outline starts like JSON, but is not valid: {error}.") from error
    if isinstance(value, dict) and "version" in value:
        return from_dict(value)
    outline = from_loose_json(value, ignore_unknown=from_model)
    if from_model and all(not node.children and not node.point for node in outline.nodes):
        # Models number the strings of a flat list, and nest them by those numbers.
        nodes = build_outline(read_items("\n".join(f"- {node.heading}" for node in outline.nodes))).nodes
        return Outline(nodes, outline.title)
    return outline
