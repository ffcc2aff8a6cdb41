"""From a typed outline's items to its tree and title."""

import re

from outwright.outlines.limits import check_depth
from outwright.outlines.lines import SENTENCE_END, Item
from outwright.outlines.tree import Node, Outline

_TITLE_LABEL = re.compile(r"(?:title|标题|题目)\s?[:：]\s*(?=\S)", re.IGNORECASE)


def build_outline(items: list[Item], any_heading_is_title: bool = False) -> Outline:
    title = _title(items, any_heading_is_title)
    return Outline(tuple(_node(item) for item in _nest(items[1:] if title else items)), title)


def _title(items: list[Item], any_heading: bool) -> str | None:
    if len(items) < 2:
        return None
    first, second, *others = items
    whole = f"{first.text}: {first.point}" if first.point else first.text
    rest = [second, *others]
    if first.kind == "heading":
        alone = all(item.level > first.level for item in rest if item.kind == "heading")
        if alone and any_heading:
            return _TITLE_LABEL.sub("", whole, count=1) if _TITLE_LABEL.match(whole) else whole
        return whole if alone and first.level == 1 else None
    if first.kind not in ("plain", "bold"):
        return None
    if label := _TITLE_LABEL.match(whole):
        return whole[label.end() :]
    if first.point:
        return None
    marked = second.kind not in ("plain", first.kind)
    if second.kind == "heading" or (marked and not _has_peer(first, rest)):
        return first.text.rstrip(":：") or None
    if first.kind == "bold" and not any(item.kind == "bold" for item in rest):
        return first.text if others else None
    # Among lines of one kind, only a gap that the others lack, or a colon, sets a title apart.
    peers = [item for item in others if item.indent <= first.indent and item.kind == first.kind]
    if second.kind != first.kind or second.indent > first.indent or SENTENCE_END.search(first.text[-4:]):
        return None
    tight = bool(peers) and not any(item.after_blank for item in peers)
    above_sentences = bool(peers) and all(SENTENCE_END.search(item.text[-4:]) for item in rest)
    above_sections = first.kind == "bold" and bool(others) and others[0].kind != "bold"
    introduces = first.text.endswith((":", "：")) and not any(item.text[-1] in ":：" for item in rest)
    if introduces or (second.after_blank and (tight or above_sentences or above_sections)):
        return first.text.rstrip(":：") or None
    return None


def _has_peer(first: Item, rest: list[Item]) -> bool:
    """Whether a later line looks like `first`, which then heads a section and not the whole outline."""
    later = [
        index for index, item in enumerate(rest) if item.kind == first.kind and item.indent <= first.indent
    ]
    return any(not SENTENCE_END.search(rest[index].text[-4:]) or first.kind == "bold" for index in later)


def _nest(items: list[Item]) -> list[Item]:
    roots: list[Item] = []
    path: list[Item] = []
    last_marked = max((index for index, item in enumerate(items) if item.kind != "plain"), default=-1)
    for index, item in enumerate(items):
        del path[_depth(item, path, roots, trailing=index > last_marked) :]
        (path[-1].children if path else roots).append(item)
        path.append(item)
        # A paragraph that turns out to be a point takes one level here.
        check_depth(len(path) - 1)
    return roots


def _depth(item: Item, path: list[Item], roots: list[Item], trailing: bool) -> int:
    """How many of the open items in `path` are ancestors of `item`."""
    if item.kind == "heading":
        return sum(above.kind == "heading" and above.level < item.level for above in path)
    floor = sum(above.kind == "heading" for above in path)
    inside_out = range(len(path) - 1, floor - 1, -1)
    if len(item.number) > 1:
        # "2.1" says where it belongs, however it is indented.
        for depth in inside_out:
            if path[depth].number == item.number[:-1]:
                return depth + 1
    numbered = not item.kind.startswith(("bullet", "plain", "bold"))
    for depth in inside_out:
        above = path[depth]
        # Numbers may be aligned on their right, as " 9." above "10.".
        ragged = numbered and (above.column == item.column or abs(above.indent - item.indent) == 1)
        if above.kind == item.kind and (above.indent == item.indent or (ragged and item.number != (1,))):
            return depth
        if above.indent < item.indent - numbered:
            break
    depth = floor + sum(above.indent <= item.indent for above in path[floor:])
    while depth > floor and path[depth - 1].indent == item.indent:
        siblings = path[depth - 2].children if depth > 1 else roots
        if _can_hold(path[depth - 1], item, siblings, trailing):
            break
        depth -= 1
    return depth


def _can_hold(above: Item, item: Item, siblings: list[Item], trailing: bool) -> bool:
    """Whether `item` goes under an item of another kind with the same indent."""
    if above.number and item.number:
        return len(above.number) < len(item.number)
    if above.kind == "plain":
        return item.kind != "bold" and (not SENTENCE_END.search(above.text[-4:]) or not item.number)
    if item.kind == "bold":
        return not above.kind.startswith("bullet") and not above.children and not item.after_blank
    if item.kind != "plain" or above.is_label:
        return not (above.point and above.kind == "bold" and item.kind == "plain")
    if above.kind.startswith("bullet"):
        return False
    # A last line such as "Conclusion" under a flat numbered list is one more item.
    return not trailing or len(siblings) == 1 or bool(siblings[-2].children)


def _node(item: Item) -> Node:
    point, children = item.point, item.children
    paragraphs = [child for child in children if child.kind == "plain"]
    if item.is_label and not point and paragraphs == children[:1] != []:
        point, children = children[0].text, children[0].children + children[1:]
    return Node(item.text, point, children=tuple(map(_node, children)), is_label=item.is_label)
