import bz2
import gzip
import io
import json
import lzma
import sys
import zipfile

import numpy as np
import pyarrow
import pytest

from outwright.errors import InputError
from outwright.reading import limits
from outwright.rows import cell_text, read_rows, write_rows
from outwright.rows.outlines import cell_outline, claims

ROWS = [
    {"prediction": 'One, "two"; three\nfour', "reference": "Un café à Genève"},
    {"prediction": "007", "reference": "null"},
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
CSV = 'prediction,reference\n"One, ""two""; three\nfour",Un café à Genève\n007,null\n'
SEMICOLONS = ' Prediction ;REFERENCE\n;\n"One, ""two""; three\nfour";Un café à Genève\n\n007;null\n;\n'


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, LINES)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(data, required=()):
        path = tmp_path / "rows"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return read_rows(path, required)

    return read


FORMS = {
    "lines": LINES,
    "blank lines": LINES.replace(b"}\n", b"}\r\n\r\n"),
    "list": json.dumps(ROWS, indent=2),
    "wrapped": json.dumps({"data": ROWS}),
    "gzip": gzip.compress(LINES),
    "xz": lzma.compress(LINES),
    "bzip2": bz2.compress(LINES),
    "zstandard": pyarrow.compress(LINES, "zstd", asbytes=True),
    "zip": zipped("rows.jsonl"),
    "commented": b"# Exported on Monday\n" + LINES,
    "fenced": f"```csv\n{CSV}```\n",
    "csv": CSV,
    "excel": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "semicolons": SEMICOLONS.encode("cp1252"),
    "title": f"Scores for March;\n\n{SEMICOLONS}",
    "sep line": f"sep=;\n{SEMICOLONS}",
    "tabs": SEMICOLONS.replace(";", "\t").replace('""\t', '"";'),
    "repeated header": f"{CSV}prediction,reference\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(read, form):
    assert read(FORMS[form]) == ROWS


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.parquet", "a.jsonl.gz", "a.jsonl.xz"])
def test_written_rows_read_back(tmp_path, name):
    write_rows(tmp_path / name, ROWS)
    assert read_rows(tmp_path / name) == ROWS


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LINES)))
    assert read_rows("-") == ROWS


def test_a_cell_may_be_longer_than_the_csv_module_allows(read):
    assert len(read(f"id,text\n1,{'word ' * 100_000}\n")[0]["text"]) == 500_000


def test_a_single_column_keeps_its_semicolons(read):
    assert read("prediction\nrain;snow\nhail\n") == [{"prediction": "rain;snow"}, {"prediction": "hail"}]


def test_a_missing_column_is_named_with_those_found(read):
    with pytest.raises(InputError, match=r"no column named article.*prediction, reference"):
        read(SEMICOLONS, ["article"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no rows"),
        (LINES + b'{"a": \n', "not valid JSON at line"),
        ("[1, 2]", "row 1"),
        ("[" * 100_000, "nested too deeply"),
        ('a,b\n1,"two\n3,4\n', "line 2"),
        ("a,b\n1,2\n1,2,3\n", "line 3, has 3 cells"),
        ("a,A\n1,2\n", "two columns"),
        (gzip.compress(LINES)[:-12], "damaged"),
        (b"PAR1 nonsense", "Parquet"),
        (zipped("a.xml", "b.xml"), "workbook"),
    ],
    ids=range(10),
)
def test_bad_files_name_the_cause(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


def test_unpacking_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="over the limit"):
        read(gzip.compress(LINES * 1000))


def test_the_datasets_library_gives_every_split(tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    (folder := tmp_path / "set").mkdir()
    write_rows(folder / "train.parquet", ROWS[:1])
    write_rows(folder / "test.parquet", ROWS[1:])
    assert read_rows(f"hf:{folder}") == [ROWS[0] | {"split": "train"}, ROWS[1] | {"split": "test"}]
    assert read_rows(f"hf:{folder}::test") == ROWS[1:]
    with pytest.raises(InputError, match="NAME"):
        read_rows(f"hf:{folder}::nowhere")


@pytest.mark.parametrize(
    "cell",
    [
        ["It rains", "We go"],
        "It rains\nWe go",
        "1. It rains\n2. We go",
        '["It rains", "We go"]',
        "['It rains', 'We go']",
    ],
)
def test_an_outline_cell_in_any_form(cell):
    assert claims(cell_outline({"outline": cell}, "outline")) == ["It rains", "We go"]


def test_cells_as_text():
    row = {"nan": float("nan"), "half": "a\ud83d", "object": {"a": 1}}
    assert [cell_text(row, column) for column in ("nan", "half", "absent")] == ["", "a\ufffd", ""]
    with pytest.raises(InputError, match="must hold text"):
        cell_text(row, "object")


@pytest.mark.parametrize("shape", [list, np.array])
@pytest.mark.parametrize("first", ["A key is found.", "Mara's key is found" + ", at last" * 9])
def test_a_list_that_a_data_frame_printed_is_that_list(shape, first):
    points = [first, 'She says "row".']
    assert claims(cell_outline({"outline": str(shape(points))}, "outline")) == points


def test_a_data_frames_cells_become_plain_values():
    record = {"outline": np.array(["a", "b"]), "length": np.int64(6), "reference": float("nan")}
    assert read_rows([record, {"outline": np.nan}]) == [
        {"outline": ["a", "b"], "length": 6, "reference": None}
    ]


def test_a_written_row_is_one_line_for_any_reader(tmp_path):
    rows = [{"text": "a\u2028b\x85c"}]
    write_rows(tmp_path / "rows.jsonl", rows)
    assert list(map(json.loads, (tmp_path / "rows.jsonl").read_text("utf-8").splitlines())) == rows
