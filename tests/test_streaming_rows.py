import csv
import gzip
import io
import json
import lzma
import tracemalloc

import pyarrow
import pytest

from outwright.errors import InputError
from outwright.rows import read_rows, streaming, write_rows

ROWS = [{"ID": str(n), "Text": f'Café {n}; "so" it is.\nAnd 山, too.'} for n in range(300)]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def as_csv():
    text = io.StringIO("My title\r\n\r\n")
    text.seek(0, io.SEEK_END)
    csv.writer(text, delimiter=";").writerows([ROWS[0], *(row.values() for row in ROWS), ["", ""]])
    return text.getvalue()


@pytest.fixture(autouse=True)
def every_table_is_large(monkeypatch):
    monkeypatch.setattr(streaming, "SMALL_BYTES", 2000)


FORMS = {
    "lines": LINES.encode(),
    "lines from Notepad": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "lines in UTF-16": LINES.encode("utf-16"),
    "gzip": gzip.compress(LINES.encode()),
    "zstandard": pyarrow.compress(LINES.encode(), "zstd", asbytes=True),
    "a list": json.dumps(ROWS, indent=1).encode(),
    "a list with a row a line": ("[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]").encode(),
    "CSV from Excel": as_csv().encode("utf-8-sig"),
    "CSV in xz": lzma.compress(as_csv().encode()),
    "CSV in UTF-16": as_csv().encode("utf-16"),
}


@pytest.mark.parametrize("form", [*FORMS, "parquet"])
def test_a_large_table_gives_the_rows_that_reading_it_whole_does(tmp_path, form):
    path = tmp_path / "rows.parquet"
    path.write_bytes(FORMS[form]) if form in FORMS else write_rows(path, ROWS)
    assert list(streaming.stream_rows(path, ["text"])) == read_rows(ROWS)


@pytest.mark.parametrize("content", [LINES, as_csv()], ids=["lines", "csv"])
def test_a_large_table_is_never_held(tmp_path, content):
    size = (tmp_path / "rows").write_bytes(
        content.replace("too", "too" * 3000).replace("too" * 3000, "", 9).encode()
    )
    tracemalloc.start()
    assert sum(1 for _ in streaming.stream_rows(tmp_path / "rows", ["text"])) == len(ROWS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < size / 5


def test_a_cut_archive_and_a_missing_file_are_errors(tmp_path):
    (tmp_path / "cut").write_bytes(FORMS["gzip"][:-100])
    for name in ("cut", "absent"):
        with pytest.raises(InputError, match=name):
            list(streaming.stream_rows(tmp_path / name))
