"""Turning the bytes of a table into records."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any

from outwright.errors import InputError
from outwright.reading import source

_DELIMITERS = ",;\t|"
_HEADER_SEARCH = 20
"""How many rows may come before a CSV file's header."""
_FENCED = re.compile(r"\s*+```\w*+\n(.*\n)```\s*+", re.DOTALL)
_JSON_START = re.compile(r"(?:\s*+(?:#|//).*+)*+\s*+(?=[{\[])")
_NOT_SPACE = re.compile(r"\S")


def column_name(key: Any) -> str:
    return "_".join(str(key).casefold().split())


def parse_rows(data: bytes, name: str, required: Sequence[str] = ()) -> list[Any]:
    data = _unpacked(data, name)
    if data.startswith(b"PAR1"):
        return _parquet(data, name)
    text = source.decode(data, name) if data else ""
    if fenced := _FENCED.fullmatch(text):
        text = "\n" + fenced[1]
    if start := _JSON_START.match(text):
        # Comments give way to blank lines, so that an error names the right line.
        return _json("\n" * start[0].count("\n") + text[start.end() :], name)
    return _csv(text, name, {column_name(column) for column in required})


def _zstandard(file: io.BytesIO) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


_COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"BZh": bz2.open,
    b"\x28\xb5\x2f\xfd": _zstandard,
}


def _unpacked(data: bytes, name: str) -> bytes:
    if data.startswith(b"PK\3\4"):
        with source.open_zip(data, name) as archive:
            files = [file for file in archive.namelist() if not file.endswith("/") and "__MACOSX" not in file]
            if len(files) != 1:
                raise InputError(f"{name} is a workbook or an archive of several files. Give one, as CSV.")
            return archive.read(files[0])
    for magic, opener in _COMPRESSIONS.items():
        if data.startswith(magic):
            try:
                with opener(io.BytesIO(data)) as file:
                    unpacked = file.read(source.MAX_BYTES + 1)
            except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
                raise InputError(f"{name} is damaged ({error}). Save or download it again.") from error
            _check_size(len(unpacked), name)
            return unpacked
    return data


def _check_size(size: int, name: str) -> None:
    if size > source.MAX_BYTES:
        raise InputError(f"Unpacked, {name} is over the limit of {source.MAX_BYTES // 10**6} MB. Split it.")


def _parquet(data: bytes, name: str) -> list[Any]:
    import pyarrow.parquet

    rows: list[Any] = []
    size = 0
    try:
        for batch in pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).iter_batches(256):
            size += batch.nbytes
            _check_size(size, name)
            rows += batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Save or download it again.") from error
    return rows


def _json(text: str, name: str) -> list[Any]:
    """A list, an object that wraps one list of rows, or values one after another, as in JSON Lines."""
    decoder = json.JSONDecoder(strict=False)
    values, end = [], 0
    try:
        while start := _NOT_SPACE.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            values.append(value)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InputError(f"{name} is not valid JSON at {place}: {error.msg}.") from error
    except (RecursionError, ValueError) as error:
        raise InputError(f"{name} holds JSON that is nested too deeply, or a number too long.") from error
    if len(values) == 1 and isinstance(values[0], dict) and len(values[0]) == 1:
        (inner,) = values[0].values()
        if isinstance(inner, list) and all(isinstance(row, dict) for row in inner):
            return inner
    return values[0] if len(values) == 1 and isinstance(values[0], list) else values


def _records(text: str, delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record that isn't empty, with the line that it starts on."""
    csv.field_size_limit(source.MAX_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"the row at line {line} has a stray or unclosed quotation mark") from error


def _header(text: str, required: set[str]) -> tuple[str, int]:
    """The delimiter, and the line of the header, which may come after a title."""
    candidates = []
    for delimiter in _DELIMITERS:
        records = list(islice(_records(text[:1_000_000], delimiter), _HEADER_SEARCH))
        for place, (line, cells) in enumerate(records):
            names = {column_name(cell) for cell in cells} - {""}
            named = sum(name.replace("-", "_").isidentifier() for name in names)
            agreeing = [len(later) == len(cells) for _, later in records[place + 1 :]]
            is_likely = len(names) > 1 and 2 * named >= len(names) and 2 * sum(agreeing) > len(agreeing)
            candidates.append(((len(names & required), is_likely, -line, named), delimiter, line))
    _, delimiter, line = max(candidates, key=lambda candidate: candidate[0], default=(None, ",", 1))
    return delimiter, line


def _csv(text: str, name: str, required: set[str]) -> list[Any]:
    delimiter, header_line = _header(text, required)
    header: list[str] = []
    rows = []
    try:
        for line, cells in _records(text, delimiter, strict=True):
            if line == header_line:
                header = [column_name(cell) for cell in cells]
                if twice := [column for column in header if column and header.count(column) > 1]:
                    raise InputError(f"{name} has two columns named {twice[0]}. Rename one.")
            elif header and [column_name(cell) for cell in cells] != header:
                if any(cell.strip() for cell in cells[len(header) :]):
                    raise InputError(
                        f"{name}, line {line}, has {len(cells)} cells, but the header names {len(header)}. "
                        f"Put quotation marks around any text that holds {delimiter!r}."
                    )
                cells += [""] * (len(header) - len(cells))
                rows.append({column: cell for column, cell in zip(header, cells, strict=False) if column})
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV: {error}. Double any that is part of a text.") from error
    return rows
