"""Writing rows."""

import gzip
import json
import lzma
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from outwright.errors import InputError
from outwright.files import StrPath, replacing, write_file

_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": lambda data: gzip.compress(data, mtime=0),
    ".xz": lzma.compress,
}
_NOT_WRITTEN = (".csv", ".tsv", ".xlsx", ".zip", ".bz2", ".zst")


def check_rows_name(path: StrPath) -> None:
    if any(suffix.lower() in _NOT_WRITTEN for suffix in Path(path).suffixes):
        raise InputError(f"Can't write {path}. Use .jsonl, .jsonl.gz, .jsonl.xz, .json or .parquet.")


def json_lines(rows: Iterable[Mapping[str, Any]]) -> str:
    text = "".join(f"{json.dumps(row, ensure_ascii=False, default=str)}\n" for row in rows)
    # Some readers break lines at these too.
    for separator in "\x85\u2028\u2029":
        text = text.replace(separator, f"\\u{ord(separator):04x}")
    return text


def write_rows(path: StrPath, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write `rows` whole or not at all: as JSON Lines, unless the name ends with .json or .parquet."""
    check_rows_name(path)
    suffix = Path(path).suffix.lower()
    if suffix == ".parquet":
        _write_parquet(path, list(rows))
        return
    is_list = suffix == ".json"
    text = json.dumps(list(rows), ensure_ascii=False, default=str, indent=1) if is_list else json_lines(rows)
    write_file(path, _COMPRESSORS.get(suffix, bytes)(text.encode(errors="backslashreplace")))


def _write_parquet(path: StrPath, rows: list[Mapping[str, Any]]) -> None:
    import pyarrow.parquet

    names = dict.fromkeys(name for row in rows for name in row)
    table = pyarrow.table({name: [row.get(name) for row in rows] for name in names})
    with replacing(path) as scratch:
        pyarrow.parquet.write_table(table, scratch)
