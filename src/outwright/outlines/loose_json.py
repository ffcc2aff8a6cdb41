"""Outlines in JSON of no fixed shape: lists of strings, and the objects that people and models make up."""

from dataclasses import replace
from typing import Any

from outwright.errors import InputError
from outwright.outlines.limits import check_count, check_depth
from outwright.outlines.markdown import one_line
from outwright.outlines.tree import Node, Outline

_HEADINGS = ("heading", "title", "name", "section", "topic", "text", "标题")
_POINTS = ("point", "summary", "description", "content")
_CHILDREN = (
    *("children", "nodes", "outline", "sections", "subsections", "headings", "subheadings"),
    *("items", "points", "subpoints", "topics", "subtopics", "chapters"),
)


def from_loose_json(value: Any, ignore_unknown: bool) -> Outline:
    nodes = _nodes(value, 0, ignore_unknown)
    if isinstance(value, dict) and len(nodes) == 1 and nodes[0].children and not nodes[0].point:
        return Outline(nodes[0].children, nodes[0].heading)
    return Outline(nodes)


def _nodes(value: Any, depth: int, ignore_unknown: bool) -> tuple[Node, ...]:
    check_depth(depth - 1)
    if isinstance(value, dict):
        return _object(value, depth, ignore_unknown)
    if not isinstance(value, list):
        text = "" if value is None else one_line(str(value))
        return (Node(text),) if text else ()
    check_count(len(value))
    nodes: list[Node] = []
    for member in value:
        found = _nodes(member, depth + isinstance(member, list), ignore_unknown)
        if isinstance(member, list) and nodes and not nodes[-1].children:
            nodes[-1] = replace(nodes[-1], children=found)
        else:
            nodes.extend(found)
    return tuple(nodes)


def _object(value: dict[str, Any], depth: int, ignore_unknown: bool) -> tuple[Node, ...]:
    fields = {key.lower(): member for key, member in value.items() if member not in (None, "", [])}
    heading, point = (
        next((one_line(fields.pop(key)) for key in keys if isinstance(fields.get(key), str)), None)
        for keys in (_HEADINGS, _POINTS)
    )
    lists = [fields.pop(key) for key in _CHILDREN if isinstance(fields.get(key), list | dict)]
    if not (heading or point or lists):
        # The keys are the headings.
        return tuple(
            Node(one_line(key), one_line(member) or None, is_label=True)
            if isinstance(member, str)
            else Node(one_line(key), children=_nodes(member, depth + 1, ignore_unknown))
            for key, member in value.items()
            if one_line(key)
        )
    if fields and not ignore_unknown:
        raise InputError(
            f'The outline\'s JSON has a field "{next(iter(fields))[:40]}", which would be lost. '
            'Give each item only "heading", "point" and "children", or use a list of strings.'
        )
    children = tuple(node for member in lists for node in _nodes(member, depth + 1, ignore_unknown))
    if heading:
        return (Node(heading, point or None, children=children, is_label=bool(point)),)
    return (Node(point, children=children),) if point else children
