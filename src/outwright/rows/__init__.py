"""Tables of rows: JSON Lines, JSON, CSV or Parquet, compressed or not, or a data set on the hub."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from outwright.errors import InputError
from outwright.files import StrPath
from outwright.reading.source import read_bytes
from outwright.rows.formats import column_name, parse_rows
from outwright.rows.hub import HUB_PREFIX, hub_rows
from outwright.rows.output import write_rows

__all__ = [
    "Row",
    "RowSource",
    "cell_text",
    "column_name",
    "columns",
    "describe_columns",
    "is_blank",
    "listed_names",
    "read_rows",
    "write_rows",
]

Row: TypeAlias = dict[str, Any]
RowSource: TypeAlias = StrPath | Iterable[Mapping[str, Any]]
"""A file, "-" for standard input, "hf:NAME[:CONFIG[:SPLIT]]", or the rows themselves."""


def read_rows(source: RowSource, required: Sequence[str] = ()) -> list[Row]:
    """The rows of `source`, with column names in lower case and empty rows left out.

    The content decides the format, not the file's name. Each `required` column must be in some row;
    a single row may still lack it, so read cells with `row.get` or `cell_text`.
    """
    records: Iterable[Any]
    if isinstance(source, str) and source.startswith(HUB_PREFIX):
        name, records = source, hub_rows(source)
    elif isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        name = "Standard input" if path == "-" else path
        records = parse_rows(read_bytes(path), name, required)
    elif isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        name, records = "The input", source
    else:
        raise InputError(f"Rows must be a file or a list of dicts, not {type(source).__name__}.")
    rows = [tidy_row(record, f"{name}, row {number}") for number, record in enumerate(records, 1)]
    rows = [row for row in rows if not all(map(is_blank, row.values()))]
    if not rows:
        raise InputError(f"{name} holds no rows.")
    found = columns(rows)
    if missing := [column for column in required if column_name(column) not in found]:
        raise InputError(f"{name} has no column named {' or '.join(missing)}. {describe_columns(rows)}")
    return rows


def columns(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def describe_columns(rows: Iterable[Row]) -> str:
    """A sentence for an error about a missing column."""
    return f"The columns found are: {', '.join(column[:40] for column in columns(rows)[:30])}."


def listed_names(names: str | Sequence[str]) -> list[str]:
    """The names in an option that may be a list, a string with commas, or both."""
    joined = names if isinstance(names, str) else ",".join(names)
    return [name.strip() for name in joined.split(",") if name.strip()]


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def cell_text(row: Row, column: str) -> str:
    """A cell as text: "" if it is absent, and one item a line if it is a list of strings."""
    value = row.get(column)
    if _plain(value) is None:
        return ""
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if not isinstance(value, str | int | float):
        raise InputError(f"The column {column} must hold text, not {type(value).__name__}: {value!r:.60}")
    # JSON can hold half of a surrogate pair, which no tokenizer accepts.
    return str(value).encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\r\n", "\n")


def tidy_row(record: Any, place: str) -> Row:
    if not isinstance(record, Mapping):
        raise InputError(f"{place} is {record!r:.60}, but a row must be an object with named fields.")
    row = {column_name(key): _plain(value) for key, value in record.items()}
    if len(row) < len(record):
        raise InputError(f"{place} has column names that differ only in case or spacing. Rename one.")
    return row


def _plain(value: Any) -> Any:
    """A data frame holds lists as arrays, and marks an empty cell with NaN."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and math.isnan(value) else value
