"""The formats that an outline can be written in."""

import json

from outwright.document import Source
from outwright.errors import InputError
from outwright.outlines.chapters import check_times, to_chapters
from outwright.outlines.json_format import to_dict
from outwright.outlines.markdown import to_markdown
from outwright.outlines.retrieval import to_chunks, to_pageindex
from outwright.outlines.tree import Outline

FORMATS = ("md", "json", "html", "opml", "pageindex", "chunks", "chapters")


def check_format(source: Source, format: str) -> None:
    """Refuse a format that no outline of `source` can be written in, before any work is spent."""
    if format not in FORMATS:
        raise InputError(f"There is no outline format {format!r}. Choose from {', '.join(FORMATS)}.")
    if format == "chapters":
        check_times(source)


def render(outline: Outline, format: str = "md") -> str:
    """The outline in one of `FORMATS`, ending with a line break."""
    check_format(outline.source, format)
    if format in ("pageindex", "chunks") and not outline.text:
        raise InputError(f"The {format} format needs the outlined text, and this outline has only headings.")
    match format:
        case "json":
            return json.dumps(to_dict(outline), ensure_ascii=False, indent=2) + "\n"
        case "html":
            from outwright.outlines.page import to_html

            return to_html(outline)
        case "opml":
            from outwright.outlines.opml import to_opml

            return to_opml(outline)
        case "pageindex":
            return to_pageindex(outline)
        case "chunks":
            return to_chunks(outline)
        case "chapters":
            return to_chapters(outline)
        case _:
            return to_markdown(outline)
