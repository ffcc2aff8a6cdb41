"""An outline: a tree of headings, each tied to its passage where there is a text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from outwright.document import Source

Detail = Literal["concise", "moderate", "comprehensive"]
Style = Literal["objective", "literary"]
DETAILS: tuple[str, ...] = get_args(Detail)
STYLES: tuple[str, ...] = get_args(Style)


@dataclass(frozen=True, slots=True)
class Node:
    """One item of an outline. `start` and `end` are both 0 where the outline has no text."""

    heading: str
    point: str | None = None
    start: int = 0
    end: int = 0
    children: tuple["Node", ...] = ()
    is_label: bool = field(default=False, compare=False)
    """Whether the item was given as a heading to print, and not as a list item to write about."""

    @property
    def claim(self) -> str:
        """What a text has to say for this item: its point, or else its heading."""
        return self.point or self.heading


@dataclass(frozen=True, slots=True)
class Outline:
    """With a text, top-level nodes tile it, and children lie in order inside their parent."""

    nodes: tuple[Node, ...]
    title: str | None = None
    detail: Detail | None = None
    style: Style | None = None
    text: str = ""
    source: Source = field(default=Source(), repr=False)

    def walk(self) -> Iterator[tuple[Node, ...]]:
        """The path from the top to each node, in reading order."""
        pending: list[tuple[Node, ...]] = [(node,) for node in reversed(self.nodes)]
        while pending:
            path = pending.pop()
            yield path
            pending.extend((*path, child) for child in reversed(path[-1].children))

    def points(self) -> list[tuple[Node, ...]]:
        """The path to each item that a text must cover: every leaf, and any parent with a point."""
        return [path for path in self.walk() if path[-1].point or not path[-1].children]

    def to_dict(self) -> dict[str, Any]:
        """The outline as the JSON value that `parse_outline` reads back."""
        # The formats import this module, so these two conveniences import them late.
        from outwright.outlines.json_format import to_dict

        return to_dict(self)

    def render(self, format: str = "md") -> str:
        """The outline as md, json, html, opml, pageindex, chunks or chapters."""
        from outwright.outlines.formats import render

        return render(self, format)
