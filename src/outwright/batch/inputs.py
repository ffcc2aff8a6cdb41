"""A folder or a table, as items."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from outwright.batch.items import Item
from outwright.batch.job import Job
from outwright.batch.results import holds_results
from outwright.errors import InputError
from outwright.outline_files import read_outline
from outwright.outlines.parsing import parse_outline
from outwright.outlines.tree import Outline
from outwright.reading.folders import visible_files
from outwright.reading.source import read_bytes
from outwright.rows import Row, RowSource, cell_text, column_name, describe_columns, is_blank
from outwright.rows.outlines import cell_outline
from outwright.rows.streaming import stream_rows

_COLUMNS = {
    "outline": ("text", "article", "document", "markdown", "content", "body"),
    "write": ("outline", "points", "nodes"),
}


@dataclass(frozen=True)
class Selection:
    """Which files of a folder, or which columns of a table, are meant."""

    include: Sequence[str] = ()
    column: str | None = None
    id_column: str | None = None


def read_items(source: RowSource, job: Job, chosen: Selection, output: Path) -> Iterator[tuple[int, Item]]:
    """Each input with its row's number. A file's is 0."""
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        if chosen.column or chosen.id_column:
            raise InputError(f"{source} is a folder, so it has no columns to choose from.")
        return ((0, item) for item in _folder_items(Path(source), job, chosen.include, output))
    if chosen.include:
        raise InputError("--include chooses among a folder's files, and the input is not a folder.")
    return _row_items(source, job, chosen)


def loaded(item: Item) -> Item:
    """`item` with its file's bytes, so that a worker needs no access to the file."""
    try:
        return replace(item, content=read_bytes(item.content)) if isinstance(item.content, Path) else item
    except InputError as error:
        return replace(item, content=b"", error=str(error))


def _keyed(item: Item, job: Job) -> Item:
    digest = hashlib.sha256(ascii((job.identity, item.name, sorted(item.options.items()))).encode())
    digest.update(item.content if isinstance(item.content, bytes) else ascii(item.content).encode())
    return replace(item, key=digest.hexdigest()[:24])


def _folder_items(root: Path, job: Job, include: Sequence[str], output: Path) -> Iterator[Item]:
    for path, fault in visible_files(root):
        id_ = os.fsencode(path.relative_to(root).as_posix()).decode(errors="backslashreplace")
        wanted = (fnmatch(name.lower(), each.lower()) for each in include for name in (id_, path.name))
        if include and not any(wanted) and not os.path.isdir(path):  # noqa: PTH112
            continue
        if fault:
            yield Item(id_, error=fault)
        elif path.resolve() != output and not holds_results(path):
            try:
                if job.task == "write":
                    yield _keyed(Item(id_, content=read_outline(path.absolute())), job)
                else:
                    item = _keyed(Item(id_, content=read_bytes(path.absolute()), name=path.name), job)
                    yield replace(item, content=path.absolute())
            except InputError as error:
                yield Item(id_, error=str(error))


def _row_items(source: RowSource, job: Job, chosen: Selection) -> Iterator[tuple[int, Item]]:
    columns = (column_name(chosen.column),) if chosen.column else _COLUMNS[job.task]
    id_column = column_name(chosen.id_column or "id")
    seen: Row = {}
    for number, row in enumerate(stream_rows(source, [*columns, id_column]), 1):
        id_ = f"row {number}"
        try:
            if isinstance(row, InputError):
                raise row
            seen |= {name: None for name in row if len(seen) < 30 or name in (*columns, id_column)}
            id_ = cell_text(row, id_column).strip() or id_
            item = _keyed(_row_item(id_, row, columns, job), job)
        except InputError as error:
            item = Item(id_, error=str(error))
        yield number, item
    if seen and not any(name in seen for name in columns):
        raise InputError(
            f"The input has no column named {columns[0]}. {describe_columns([seen])} "
            "Name one with --column. For documents, give their folder."
        )
    if seen and chosen.id_column and id_column not in seen:
        raise InputError(f"The input has no column named {id_column}. {describe_columns([seen])}")


def _row_item(id_: str, row: Row, columns: Sequence[str], job: Job) -> Item:
    column = next((name for name in columns if name in row), None)
    if column is None or is_blank(row[column]):
        raise InputError(f"This row has nothing in its column {column or columns[0]}.")
    if job.task == "outline":
        return Item(id_, content=cell_text(row, column).encode())
    return Item(id_, content=_outline_in(row, column), options=_writing_options(row, job))


def _outline_in(row: Row, column: str) -> Outline:
    if column == "nodes":  # The row is itself an outline's JSON.
        return parse_outline(json.dumps(row, default=str))
    return cell_outline(row, column, strict=True)


def _writing_options(row: Row, job: Job) -> dict[str, Any]:
    """The row's own, for those that the batch leaves open."""
    names = [name for name in ("opening", "kind", "words") if job.options.get(name) is None]
    options: dict[str, Any] = {name: text for name in names if (text := cell_text(row, name).strip())}
    if "kind" in options:
        options["kind"] = options["kind"].lower()
    if words := options.get("words"):
        # A data frame turns a column with a gap into floats.
        digits = re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[,\s'’]\d{3})+)(?:[.,]00?)?", words)
        if not digits:
            raise InputError(f"The column words must hold a whole number such as 1200, not {words!r:.40}.")
        options["words"] = int(re.sub(r"\D", "", digits[1]))
    return options
