"""Turning the bytes of a table into records."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from outwright.errors import InputError
from outwright.reading.archives import ZIP_SIGNATURES, Archive
from outwright.reading.limits import MAX_BYTES, check_size
from outwright.reading.source import decode, read_stream

_DELIMITERS = ",;\t|"
_HEADER_SEARCH = 20
"""How many rows may come before a CSV file's header."""
_FENCED = re.compile(r"\s*+```\w*+\n(.*\n)```\s*+", re.DOTALL)
JSON_START = re.compile(r"(?:\s*+(?:#|//).*+)*+\s*+(?=[{\[])")
_NOT_SPACE = re.compile(r"\S")


def column_name(key: Any) -> str:
    return "_".join(str(key).casefold().split())


def parse_rows(data: bytes, name: str, required: Sequence[str] = ()) -> list[Any]:
    data = _unpacked(data, name)
    if data.startswith(b"PAR1"):
        return _parquet(data, name)
    text = decode(data, name)
    if fenced := _FENCED.fullmatch(text):
        text = "\n" + fenced[1]
    if start := JSON_START.match(text):
        # Comments give way to blank lines, so that an error names the right line.
        return _json("\n" * start[0].count("\n") + text[start.end() :], name)
    return list(csv_records(text, io.StringIO(text), name, required))


def _zstandard(file: IO[bytes]) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(file, "zstd")


COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"BZh": bz2.open,
    b"\x28\xb5\x2f\xfd": _zstandard,
}


def _unpacked(data: bytes, name: str) -> bytes:
    if data.startswith(ZIP_SIGNATURES):
        archive = Archive(data, name)
        files = [file for file in archive.sizes if not file.endswith("/") and "__MACOSX" not in file]
        if len(files) != 1:
            raise InputError(f"{name} is a workbook or an archive of several files. Give one, as CSV.")
        return archive.read(files[0])
    for magic, opener in COMPRESSIONS.items():
        if data.startswith(magic):
            try:
                with opener(io.BytesIO(data)) as file:
                    return read_stream(file, f"Unpacked, {name}")
            except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
                raise InputError(f"{name} is damaged ({error}). Save or download it again.") from error
    return data


def parquet_batches(file: IO[bytes], name: str) -> Iterator[tuple[int, list[Any]]]:
    """Runs of records, each with its size in bytes."""
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        for batch in table.iter_batches(256, use_threads=False):
            yield batch.nbytes, batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name} is a damaged Parquet file ({error}). Save or download it again.") from error


def _parquet(data: bytes, name: str) -> list[Any]:
    rows: list[Any] = []
    size = 0
    for batch_size, batch in parquet_batches(io.BytesIO(data), name):
        size += batch_size
        check_size(size, f"Unpacked, {name}")
        rows += batch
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


def _records(lines: Iterable[str], delimiter: str, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    """Each record that isn't empty, with the line that it starts on."""
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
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
        records = list(islice(_records(io.StringIO(text[:1_000_000]), delimiter), _HEADER_SEARCH))
        for place, (line, cells) in enumerate(records):
            names = {column_name(cell) for cell in cells} - {""}
            named = sum(name.replace("-", "_").isidentifier() for name in names)
            agreeing = [len(later) == len(cells) for _, later in records[place + 1 :]]
            is_likely = len(names) > 1 and 2 * named >= len(names) and 2 * sum(agreeing) > len(agreeing)
            candidates.append(((len(names & required), is_likely, -line, named), delimiter, line))
    _, delimiter, line = max(candidates, key=lambda candidate: candidate[0], default=(None, ",", 1))
    return delimiter, line


def csv_records(start: str, lines: Iterable[str], name: str, expected: Sequence[str]) -> Iterator[Any]:
    """The records in `lines`. The header is looked for in `start`, the text that they begin with."""
    delimiter, header_line = _header(start, {column_name(column) for column in expected})
    header: list[str] = []
    try:
        for line, cells in _records(lines, delimiter, strict=True):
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
                yield {column: cell for column, cell in zip(header, cells, strict=False) if column}
    except csv.Error as error:
        raise InputError(f"{name} is not valid CSV: {error}. Double any that is part of a text.") from error
