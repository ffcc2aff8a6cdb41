"""Reading a table of any length, a row at a time."""

import io
import json
import lzma
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from outwright.errors import InputError
from outwright.reading.limits import MAX_BYTES
from outwright.reading.source import read_bytes
from outwright.rows import Row, RowSource, is_blank, read_rows, tidy_row
from outwright.rows.formats import COMPRESSIONS, JSON_START, csv_records, parquet_batches, parse_rows
from outwright.rows.hub import HUB_PREFIX

SMALL_BYTES = 8_000_000
"""A table up to this size is read whole, in any form that `read_rows` takes."""


def stream_rows(source: RowSource, expected: Sequence[str] = ()) -> Iterator[Row | InputError]:
    """The rows that `read_rows` gives, with an error in the place of each that is broken.

    JSON Lines and CSV in UTF-8, and Parquet, take constant memory. Other forms are read whole.
    The `expected` columns help to find a CSV file's header.
    """
    records: Iterable[Any]
    if isinstance(source, str | os.PathLike) and not os.fspath(source).startswith(HUB_PREFIX):
        records = _file_records(os.fspath(source), expected)
    elif isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping):
        records = source
    else:
        records = read_rows(source)
    for record in records:
        try:
            row = record if isinstance(record, InputError) else tidy_row(record, "This")
        except InputError as error:
            row = error
        if isinstance(row, InputError) or not all(map(is_blank, row.values())):
            yield row


def _file_records(path: str, expected: Sequence[str]) -> Iterator[Any]:
    name = "Standard input" if path == "-" else path
    try:
        with _seekable(path) as file:
            if file.read(4) == b"PAR1":
                for _, batch in parquet_batches(file, name):
                    yield from batch
                return
            yield from _text_records(file, name, expected)
    except UnicodeDecodeError as error:
        raise InputError(f"{name} starts as UTF-8, but isn't throughout. Save it as UTF-8.") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"Can't read {name}: {getattr(error, 'strerror', None) or error}.") from error


@contextmanager
def _seekable(path: str) -> Iterator[IO[bytes]]:
    if path != "-" and not Path(path).exists():
        read_bytes(path)  # It says what is wrong.
    with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            yield copy


@contextmanager
def _unpacking(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """The content of `file` from its start. It has a handle of its own, since readers close what they wrap."""
    with os.fdopen(os.dup(file.fileno()), "rb") as again:
        again.seek(0)
        magic = again.peek(8)
        opener = next((opener for start, opener in COMPRESSIONS.items() if magic.startswith(start)), None)
        yield io.BufferedReader(opener(again)) if opener else again


def _text_records(file: IO[bytes], name: str, expected: Sequence[str]) -> Iterator[Any]:
    with _unpacking(file) as content:
        start = content.read(SMALL_BYTES + 1)
    is_lines = _is_json_lines(start)
    if len(start) <= SMALL_BYTES:
        try:
            yield from parse_rows(start, name, expected)
            return
        except InputError:
            if not is_lines:
                raise
    with _unpacking(file) as content:
        if is_lines:
            yield from _json_lines(content, name)
        elif (text := _as_utf8(start)) and not JSON_START.match(text):
            yield from csv_records(text, io.TextIOWrapper(content, "utf-8-sig"), name, expected)
        elif len(whole := content.read(MAX_BYTES + 1)) <= MAX_BYTES:
            yield from parse_rows(whole, name, expected)
        else:
            raise InputError(f"{name} is too large to read whole. Save it as JSON Lines or CSV in UTF-8.")


def _as_utf8(start: bytes) -> str:
    with suppress(UnicodeDecodeError):
        return io.TextIOWrapper(io.BytesIO(start.rpartition(b"\n")[0]), "utf-8-sig").read()
    return ""


def _is_json_lines(start: bytes) -> bool:
    """Whether the first lines mostly open an object, and are not the items of a list."""
    lines = [line for line in start.removeprefix(b"\xef\xbb\xbf").split(b"\n", 20)[:20] if line.strip()]
    objects = sum(line.startswith((b'{"', b'{ "')) for line in lines)
    return 2 * objects > max(len(lines), 2) and not any(line.rstrip().endswith(b"},") for line in lines)


def _json_lines(content: IO[bytes], name: str) -> Iterator[Any]:
    for number, line in enumerate(iter(lambda: content.readline(MAX_BYTES), b""), 1):
        try:
            if line.strip():
                yield json.loads(line.decode("utf-8-sig"), strict=False)
        except (ValueError, RecursionError) as error:
            yield InputError(f"{name}, line {number}, is not valid JSON: {getattr(error, 'msg', error)}.")
