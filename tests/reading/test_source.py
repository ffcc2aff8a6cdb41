import io
import subprocess
import sys

import pytest
from reading.samples import PROSE, headings, line, pdf, plains, zipped

from outwright.errors import InputError
from outwright.reading import limits, parse_text, read_document
from outwright.reading.source import decode

WESTERN = ["Café au lait.", "It costs £5.", "The “kettle” is on — it’s hot.", "# Böden\n\nTon hält Wasser.\n"]
CHINESE = ["雨停了。", "第三章 土壤", "# 土壤\n\n“雨停了。”她合上伞。\n"]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", WESTERN + CHINESE)
def test_every_way_of_saving_gives_the_same_text(text, newline):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252" if text in WESTERN else "gb18030"):
        assert decode(text.replace("\n", newline).encode(encoding), "a.txt") == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", "picture"),
        (bytes(range(256)) * 4, "binary"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old Office"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"PK\3\4 cut short", "damaged"),
        (b"%PDF-1.7\ncut short", "damaged"),
        (zipped({"xl/workbook.xml": ""}), "neither DOCX nor EPUB"),
        (zipped({"word/document.xml": "<a>"}), "damaged"),
        (b"> " * 500 + b"deep\n# Heading", "nested"),
        (b"<html>" + b"<div>" * 5000 + b"deep", "nested"),
    ],
    ids=range(13),
)
def test_bad_input_names_the_file_or_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_document(data, name="notes.txt")


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="doesn't exist"):
        read_document(tmp_path / "none.txt")
    with pytest.raises(InputError, match="is a folder"):
        read_document(tmp_path)


def test_size_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    (tmp_path / "long.txt").write_text("word " * 300)
    (tmp_path / "packed.docx").write_bytes(zipped({"word/document.xml": " " * 5000}))
    for name in ("long.txt", "packed.docx"):
        with pytest.raises(InputError, match="over the limit"):
            read_document(tmp_path / name)


@pytest.mark.parametrize(
    "data",
    [
        b"It rains.",
        b"<!DOCTYPE html><p>It rains.",
        b"WEBVTT\n\n00:01.000 --> 00:02.000\nIt rains.\n",
        pdf([[line("It rains.", 700)]]),
    ],
    ids=["text", "html", "vtt", "pdf"],
)
def test_standard_input_may_be_any_format(data, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert plains(read_document("-")) == ["It rains."]


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.pdf", None])
def test_content_counts_for_more_than_the_name(name):
    document = read_document(f"## Clay\n\n{PROSE}\n\n## Sand\n\n{PROSE}".encode(), name=name)
    assert headings(document) == [(1, "Clay"), (1, "Sand")]
    assert document.source.name == name


def test_parse_text_takes_one_sentence_but_not_none():
    assert plains(parse_text("\ufeffShe finds the key")) == ["She finds the key"]
    with pytest.raises(InputError, match="empty"):
        parse_text(" \n")


def test_text_loads_no_other_reader():
    code = "import sys, outwright.reading as r; r.read_document(b'Hello.'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pypdfium2", "lxml", "trafilatura", "pysubs2"} & set(loaded.split())
