"""Outwright's own JSON for an outline, written and read back."""

from itertools import pairwise
from typing import Any

from outwright.document import Source
from outwright.errors import InputError
from outwright.outlines.limits import check_count, check_depth
from outwright.outlines.tree import DETAILS, STYLES, Node, Outline
from outwright.text.characters import without_surrogates

VERSION = 1
_KINDS = {str: "a string", int: "a whole number", bool: "true or false", list: "a list", dict: "an object"}


def to_dict(outline: Outline) -> dict[str, Any]:
    source = outline.source
    return {
        "version": VERSION,
        "title": outline.title,
        "detail": outline.detail,
        "style": outline.style,
        "nodes": [_node_to_dict(node) for node in outline.nodes],
        "source": {
            "name": source.name,
            "page_starts": list(source.page_starts),
            "cues": [list(cue) for cue in source.cues],
            "duration": source.duration,
        },
        "text": outline.text,
    }


def _node_to_dict(node: Node) -> dict[str, Any]:
    return {
        "heading": node.heading,
        "point": node.point,
        "start": node.start,
        "end": node.end,
        "is_label": node.is_label,
        "children": [_node_to_dict(child) for child in node.children],
    }


def from_dict(value: dict[str, Any]) -> Outline:
    version = _field(value, "version", int, "")
    if version is not None and version > VERSION:
        raise InputError(
            f"The outline is version {version}, but only {VERSION} can be read. Upgrade Outwright."
        )
    if version != VERSION:
        raise _invalid("version", f"must be {VERSION}")
    for name, choices in (("detail", DETAILS), ("style", STYLES)):
        if value.get(name) not in (None, *choices):
            raise _invalid(name, f"must be one of {', '.join(choices)}, or null")
    if "nodes" not in value:
        raise _invalid("nodes", "is missing")
    text = _field(value, "text", str, "") or ""
    return Outline(
        _nodes(value, "nodes", "", (0, len(text)) if text else None, 1),
        _field(value, "title", str, ""),
        value.get("detail"),
        value.get("style"),
        text,
        _source(_field(value, "source", dict, "") or {}),
    )


def _invalid(where: str, fault: str) -> InputError:
    return InputError(f"The outline's JSON is not valid: {where} {fault}.")


def _field(value: dict[str, Any], name: str, kind: type, where: str) -> Any:
    found = value.get(name)
    if found is not None and type(found) is not kind:
        raise _invalid(where + name, f"must be {_KINDS[kind]}")
    if isinstance(found, str) and without_surrogates(found) != found:
        raise _invalid(where + name, "holds half of a surrogate pair")
    return found


def _nodes(
    parent: dict[str, Any], name: str, where: str, span: tuple[int, int] | None, depth: int
) -> tuple[Node, ...]:
    values = _field(parent, name, list, where) or []
    check_count(len(values))
    nodes: list[Node] = []
    for index, value in enumerate(values):
        check_depth(depth)
        here = f"{where}{name}[{index}]"
        if not isinstance(value, dict):
            raise _invalid(here, 'must be an object with a "heading"')
        heading = _field(value, "heading", str, f"{here}.")
        if not heading or heading.isspace():
            raise _invalid(here, 'needs a "heading"')
        start, end = (_field(value, key, int, f"{here}.") or 0 for key in ("start", "end"))
        if span and not (nodes[-1].end if nodes else span[0]) <= start <= end <= span[1]:
            raise _invalid(
                here,
                f"runs from {start} to {end}, but must lie within {span[0]} to {span[1]}, after the node "
                'before it. If you rearranged the nodes, remove "text" to use the headings alone',
            )
        nodes.append(
            Node(
                heading,
                _field(value, "point", str, f"{here}."),
                start if span else 0,
                end if span else 0,
                _nodes(value, "children", f"{here}.", span and (start, end), depth + 1),
                is_label=_field(value, "is_label", bool, f"{here}.") is not False,
            )
        )
    return tuple(nodes)


def _is_time(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e9


def _are_offsets(values: list[Any]) -> bool:
    return all(type(value) is int for value in values) and all(a <= b for a, b in pairwise([0, *values]))


def _source(value: dict[str, Any]) -> Source:
    pages = _field(value, "page_starts", list, "source.") or []
    cues = _field(value, "cues", list, "source.") or []
    if not _are_offsets(pages):
        raise _invalid("source.page_starts", "must be offsets in order")
    paired = all(isinstance(cue, list) and len(cue) == 2 and _is_time(cue[1]) for cue in cues)
    if not paired or not _are_offsets([cue[0] for cue in cues]):
        raise _invalid("source.cues", "must be pairs of an offset and a second, in order")
    if value.get("duration") is not None and not _is_time(value["duration"]):
        raise _invalid("source.duration", "must be a number of seconds")
    name = _field(value, "name", str, "source.")
    return Source(name, tuple(pages), tuple((offset, time) for offset, time in cues), value.get("duration"))
