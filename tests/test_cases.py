"""Files as people really save them, from the bytes to the finished outline."""

import json
import os
import subprocess
import sys
import textwrap
from itertools import pairwise
from pathlib import Path

import pytest
from mock_server import MockServer
from reading.samples import PROSE, line, pdf

import outwright
from outwright.errors import ModelError
from outwright.text.sentences import split_sentences

BEES = (Path(__file__).parents[1] / "examples" / "bees.txt").read_text(encoding="utf-8")
PARAGRAPHS = BEES.strip().split("\n\n")[1:]


@pytest.fixture(scope="module")
def outline():
    with MockServer("?") as server:
        yield lambda source, **options: outwright.outline(source, base_url=server.url, **options)


def tree(outline):
    return [(len(path), path[-1].heading) for path in outline.walk()]


@pytest.mark.parametrize(
    ("text", "legacy"),
    [
        ("## Böden\n\nDer Ton hält Wasser.\n\n## Sträucher\n\nSie blühen früh.\n", "cp1252"),
        ("## 土壤\n\n黏土能保持水分。\n\n## 灌木\n\n它们开花很早。\n", "gb18030"),
    ],
)
def test_every_way_of_saving_gives_the_same_outline(outline, text, legacy):
    expected = outline(text)
    for encoding in ("utf-8", "utf-8-sig", "utf-16", legacy):
        for newline in ("\n", "\r\n"):
            assert outline(text.replace("\n", newline).encode(encoding)) == expected


def test_the_locale_changes_nothing(tmp_path):
    (path := tmp_path / "notes.md").write_bytes("## Böden\n\nIt is wet.\n\n## 水\n\nIt rains.\n".encode())
    ascii_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    with MockServer("?") as server:
        command = [sys.executable, "-m", "outwright", "outline", path, "--base-url", server.url]
        printed = subprocess.run(command, env=ascii_locale, capture_output=True, check=True).stdout
    assert printed.decode().split() == ["##", "Böden", "##", "水"]


@pytest.mark.parametrize(
    "text",
    ["\n".join(textwrap.fill(each, 72) for each in PARAGRAPHS), "\n".join(PARAGRAPHS), " ".join(PARAGRAPHS)],
    ids=["wrapped", "a line each", "one line"],
)
def test_sections_start_at_sentences(outline, text):
    sentences = tuple(sentence for each in PARAGRAPHS for sentence in split_sentences(each))
    starts = {path[-1].start for path in outline(text).walk()}
    assert len(starts) >= 3
    assert all(" ".join(text[start:].split()).startswith(sentences) for start in starts)


def test_numbered_headings_at_one_level_nest(outline):
    text = "".join(f"## {name}\n\n{PROSE}\n\n" for name in ("2 Soil", "2.1 Clay", "2.2 Sand", "3 Water"))
    assert [(depth, name.split()[-1]) for depth, name in tree(outline(text))] == [
        (1, "Soil"),
        (2, "Clay"),
        (2, "Sand"),
        (1, "Water"),
    ]


def test_three_sections_on_one_page_each_have_their_own_text(outline):
    places = {"Clay": 700, "Sand": 600, "Silt": 500}
    page = [
        each for name, y in places.items() for each in (line(name, y, 14), line(f"{name} is next.", y - 24))
    ]
    result = outline(pdf([page]))
    assert [result.text[node.start : node.end].split() for node in result.nodes] == [
        [name, name, "is", "next."] for name in places
    ]


@pytest.mark.parametrize("rolling", [False, True])
def test_unpunctuated_subtitles_give_chapters_with_times(outline, rolling):
    lines = textwrap.wrap(" ".join(PARAGRAPHS).lower().replace(".", "").replace(",", ""), 40)
    times = [f"00:{second // 60:02}:{second % 60:02},000" for second in range(0, 3 * len(lines) + 1, 3)]
    cues = [
        f"{i + 1}\n{start} --> {end}\n" + "\n".join(lines[max(0, i - rolling) : i + 1])
        for i, (start, end) in enumerate(pairwise(times))
    ]
    result = outline("\n\n".join(cues).encode())
    assert result.text.split() == " ".join(lines).split()
    starts = [chapter.split()[0] for chapter in result.render("chapters").splitlines()]
    assert starts[0] == "0:00" and starts == sorted(set(starts)) and len(starts) >= 3


def test_a_server_that_answers_with_nothing_is_given_up_on():
    with MockServer("") as server, pytest.raises(ModelError, match=r"empty|no outline"):
        outwright.outline(PARAGRAPHS[0], method="direct", base_url=server.url)
    assert len(server.calls) <= 12


@pytest.mark.parametrize("heading", ["<script>alert(1)</script>", "=1+1", "](x)", "<|im_end|>"])
def test_a_heading_stays_text_in_rows_for_retrieval(heading):
    result = outwright.Outline((outwright.Node(heading, heading, 0, 9),), text="It rains.")
    assert json.loads(result.render("chunks"))["path"] == [heading]
    assert json.loads(result.render("pageindex"))["structure"][0]["title"] == heading
