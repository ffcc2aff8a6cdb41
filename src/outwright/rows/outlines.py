"""Reading a cell that holds an outline."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress

from outwright.errors import InputError
from outwright.outlines.parsing import parse_outline
from outwright.outlines.tree import Node, Outline
from outwright.rows import Row, cell_text
from outwright.text.sentences import split_sentences

_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_PRINTED_LIST = re.compile(rf"\[(?:(?:{_QUOTED.pattern}),?\s*+)++\]\s*+")


def cell_outline(row: Row, column: str, *, strict: bool = False) -> Outline:
    """A list of points, our JSON, or an outline as typed. It has no nodes if the cell is empty.

    Text that isn't an outline gives a point for each line, or with `strict` an error.
    """
    value = row.get(column)
    if isinstance(value, Mapping):
        return parse_outline(json.dumps(value, default=str))
    if isinstance(value, str):
        value = _printed_list(value) or value
    if isinstance(value, list | tuple):
        return flat_outline([cell_text({column: point}, column) for point in value])
    text = cell_text(row, column)
    try:
        return parse_outline(text)
    except InputError:
        if strict:
            raise
        # A model's broken JSON still has to be scored.
        return flat_outline(text.splitlines())


def _printed_list(text: str) -> list[str] | None:
    """A data frame writes a list into a CSV file as Python prints it, and an array with no commas."""
    if not _PRINTED_LIST.fullmatch(text):
        return None
    with suppress(ValueError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError):
        return [ast.literal_eval(item) for item in _QUOTED.findall(text)]
    return None


def flat_outline(points: list[str]) -> Outline:
    return Outline(tuple(Node(" ".join(point.split())) for point in points if point.strip()))


def claims(outline: Outline) -> list[str]:
    """What a text has to say to cover `outline`."""
    return [path[-1].claim for path in outline.points()]


def cell_points(row: Row, column: str, language: str) -> list[str]:
    """The points in a cell. One paragraph of text has a point for each sentence."""
    points = claims(cell_outline(row, column))
    is_paragraph = len(points) == 1 and isinstance(row[column], str)
    return split_sentences(points[0], language) if is_paragraph else points


def answer_points(answer: str) -> list[str]:
    """The points of a model's summary, whether it came as a list or as a paragraph."""
    try:
        points = claims(parse_outline(answer, from_model=True))
    except InputError:
        return []
    # A line such as "The text is:" only leads in to the points.
    points = [point for point in points if not point.endswith((":", "："))]
    return split_sentences(points[0]) if len(points) == 1 else points
