"""OPML 2.0, written and read. A point is the `_note` attribute, as outliners have it."""

from typing import Any

from lxml import etree

from outwright.errors import InputError
from outwright.outlines.limits import MAX_DEPTH, check_count, check_depth
from outwright.outlines.markdown import one_line
from outwright.outlines.tree import Node, Outline


def to_opml(outline: Outline) -> str:
    root = etree.Element("opml", version="2.0")
    head = etree.SubElement(root, "head")
    if outline.title:
        etree.SubElement(head, "title").text = one_line(outline.title)
    parents = [etree.SubElement(root, "body")]
    for path in outline.walk():
        node = path[-1]
        element = etree.SubElement(parents[len(path) - 1], "outline", text=one_line(node.heading))
        if node.point:
            element.set("_note", one_line(node.point))
        if node.is_label or outline.text:
            element.set("_label", "true")
        parents[len(path) :] = [element]
    body = etree.tostring(root, encoding="unicode", pretty_print=True)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}'


def from_opml(text: str) -> Outline:
    check_count(text.count("<outline"))
    # The text is decoded already, so the encoding that it declares no longer applies.
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True)
    try:
        root = etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            check_depth(MAX_DEPTH + 1)
        raise InputError(f"The outline's OPML is not well-formed: {error.msg}.") from error
    body = root.find("{*}body")
    if etree.QName(root).localname != "opml" or body is None:
        raise InputError("The outline is XML, but not OPML with a <body>. Export it as OPML or Markdown.")
    return Outline(_nodes(body, 0), one_line(root.findtext("{*}head/{*}title") or "") or None)


def _nodes(parent: Any, depth: int) -> tuple[Node, ...]:
    check_depth(depth)
    nodes: list[Node] = []
    for element in parent.iterfind("{*}outline"):
        heading = one_line(element.get("text") or element.get("title") or "")
        note = one_line(element.get("_note") or "")
        children = _nodes(element, depth + 1)
        if heading or note:
            point = note if heading and note else None
            is_label = bool(point) or element.get("_label") == "true"
            nodes.append(Node(heading or note, point, children=children, is_label=is_label))
        else:
            nodes.extend(children)
    return tuple(nodes)
