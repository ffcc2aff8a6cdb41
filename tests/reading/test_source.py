import io
import subprocess
import sys
import tracemalloc

import pytest
from reading.samples import PROSE, epub_parts, headings, line, pdf, plains, word_parts, zipped

from outwright.errors import InputError
from outwright.reading import limits, parse_text, read_document
from outwright.reading.source import decode

WESTERN = ["Café au lait.", "It costs £5.", "The “kettle” is on — it’s hot.", "# Böden\n\nTon hält Wasser.\n"]
WESTERN += ["It’s", "São João não"]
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
        (b"# Heading\n" + b"- " * 5000 + b"deep", "nested"),
        (b"<html>" + b"<div>" * 5000 + b"deep", "nested"),
        (zipped({"word/document.xml": "<a>" * 300}), "nested"),
        ("Дождь кончился, и мы пошли домой.".encode("cp1251"), "encoding can't be told"),
        (f"{PROSE} It’s wet. ".encode() + "Un café.".encode("cp1252"), "mixes UTF-8"),
        ("雨停了。她合上伞。".encode()[:-1], "cut short"),
        (b"WEBVTT\n\n:00:01.000 --> 00:02.000\nRain.", "time that can't be read"),
        (b"Content-Type: multipart/related\n\n", "no page in it"),
    ],
    ids=range(20),
)
def test_bad_input_names_the_file_or_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        read_document(data, name="notes.txt")


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="doesn't exist"):
        read_document(tmp_path / "none.txt")
    with pytest.raises(InputError, match="is a folder"):
        read_document(tmp_path)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("windows-1251", "Дождь"), ("iso-8859-2", "Łódź"), ("iso-8859-15", "5 €"), ("shift_jis", "雨です")],
)
def test_a_page_is_read_in_the_charset_that_it_declares(encoding, text):
    page = f'<html><meta charset="{encoding}"><p>{text}'
    assert read_document(page.encode(encoding)).text == text
    assert read_document(page.encode("utf-8-sig")).text == text


def test_a_page_that_declares_latin_1_keeps_its_quotation_marks():
    assert read_document('<html><meta charset="iso-8859-1"><p>“Café”'.encode("cp1252")).text == "“Café”"


@pytest.mark.parametrize(
    ("limit", "most", "data"),
    [
        ("MAX_BYTES", 1000, b"word " * 300),
        ("MAX_BYTES", 1000, zipped({"word/document.xml": " " * 5000})),
        ("MAX_MARKUP_BYTES", 100, b"<html>" + b"<br>" * 30),
        ("MAX_MARKUP_BYTES", 100, zipped(word_parts())),
        ("MAX_MARKUP_BYTES", 480, zipped(epub_parts())),
        ("MAX_CHARACTERS", 20, PROSE.encode()),
        ("MAX_CHARACTERS", 20, zipped(word_parts())),
        ("MAX_CHARACTERS", 20, pdf([[line(PROSE, 700)]])),
        ("MAX_PAGES", 2, pdf([[line("Rain.", 700)]] * 3)),
    ],
    ids=range(9),
)
def test_limits(limit, most, data, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, most)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    (tmp_path / "file").write_bytes(data)
    for source in (tmp_path / "file", "-", data):
        with pytest.raises(InputError, match="over the limit"):
            read_document(source)


def test_a_part_that_understates_its_size_is_not_unpacked():
    data = zipped({"word/document.xml": " " * 20_000_000})
    lying = data.replace((20_000_000).to_bytes(4, "little"), (100).to_bytes(4, "little"))
    tracemalloc.start()
    with pytest.raises(InputError, match="damaged"):
        read_document(lying)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000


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
