import json

import pytest
from click.testing import CliRunner
from data.made_up import article, articles, prose

from outwright.cli import main
from outwright.data import build_detail, build_style, statistics
from outwright.errors import InputError
from outwright.outlining.digest import digest
from outwright.outlining.passages import Passages
from outwright.reading import parse_text
from outwright.rows import read_rows, write_rows


def section(start, name, point=None, children=()):
    labels = {"objective": f"Plain {name}", "literary": f"Fancy {name}", "point": point}
    return {"start": start, **labels, "children": list(children)}


TREE = {
    "paragraphs": [prose(n, 12) for n in range(3)],
    "sections": [
        section(0, "A", children=[section(0, "B", "B is so."), section(1, "C", "C is so.")]),
        section(2, "D", "D is so."),
    ],
}


def test_three_levels_from_the_authors_tree():
    concise, moderate, comprehensive = build_detail(articles(1)).rows
    assert concise["outline"] == "## Soil\n\n## Water"
    assert moderate["outline"] == "## Soil\n\n### Clay\n\n### Sand\n\n## Water"
    assert f"### Clay\n\n{prose((0, '### Clay'), 1)}\n\n### Sand" in comprehensive["outline"]
    assert (concise["detail"], concise["style"], concise["labelled_by"]) == ("concise", "objective", "author")
    assert concise["article"] == "\n\n".join(p for p in article(0).strip().split("\n\n") if p[0] != "#")


@pytest.mark.parametrize(
    "listing",
    [
        "## Contents\n\n- [Soil](#soil)\n  - [Clay](#clay)\n- [Water](#water)",
        "```\n1 Soil . . 1\n1.1 Clay . . 2\n2 Water . . 4\n```",
    ],
)
def test_a_table_of_contents_does_not_give_the_outline_away(listing):
    contents = f"# Growing\n\n{listing}\n"
    text = article(0).replace("# Growing\n", contents) + "\n## References\n"
    assert build_detail([{"id": "a0", "text": text}]).rows == build_detail(articles(1)).rows


def test_one_outline_never_stands_for_two_levels():
    dataset = build_detail([{"text": article(0).replace("###", "##")}])
    assert [row["detail"] for row in dataset.rows] == ["concise", "comprehensive"]
    assert "1 moderate rows left out" in dataset.summary()


@pytest.mark.parametrize("build", [build_detail, build_style])
def test_a_labelled_tree_gives_every_detail_and_style(build):
    rows = build([TREE], task="outline", labelled_by="model:x").rows
    outlines = {(row["detail"], row["style"]): row["outline"] for row in rows}
    assert len(outlines) == 6
    assert outlines["concise", "literary"] == "## Fancy A\n\n## Fancy D"
    assert outlines["comprehensive", "objective"].endswith("C is so.\n\n## Plain D\n\nD is so.")
    assert {row["labelled_by"] for row in rows} == {"model:x"}


def test_passage_rows_hold_what_the_anchored_method_shows():
    rows = build_detail([TREE]).rows
    assert [sum(row["task"] == task for row in rows) for task in ("outline", "heading", "point")] == [6, 8, 3]
    [row] = [row for row in rows if row.get("heading") == "Fancy C"]
    assert row["style"] == "literary"
    assert row["passage"] == digest(Passages(parse_text(rows[0]["article"])), range(12, 24))


@pytest.mark.parametrize(
    "sections", [[section(5, "A")], [section(1, "A"), section(0, "B")], [{"start": 0}], ["A"], "[[", 7]
)
def test_a_malformed_tree_is_dropped_by_name(sections):
    dataset = build_detail([TREE, TREE | {"id": "bad", "sections": sections}], task="outline")
    assert [(dropped.id, dropped.reason) for dropped in dataset.dropped] == [("bad", "a malformed tree")]


def test_style_needs_a_teacher():
    with pytest.raises(InputError, match="--model or --base-url"):
        build_style(articles(1))


def test_the_command_accounts_for_every_file_of_a_folder(tmp_path):
    (source := tmp_path / "docs" / "gardens").mkdir(parents=True)
    for n in range(4):
        (source / f"{n}.md").write_text(article(n))
    (source / "4-copy.md").write_bytes(article(0).replace("\n", "\r\n").encode("utf-16"))
    (source / "flat.txt").write_text(prose("flat"))
    (source / "photo.txt").write_bytes(b"\x89PNG\r\n")
    out, plot = tmp_path / "out", tmp_path / "stats.png"

    def run(*arguments):
        return CliRunner().invoke(main, ["data", *map(str, arguments)])

    assert "12 rows from 4 of 7 documents: 9 train, 3 test." in run("detail", source.parent, "-o", out).stderr
    report = json.loads((out / "report.json").read_text())
    assert report["reasons"] == {
        "a duplicate": 1,
        "under two headings with text beneath them": 1,
        "unreadable": 1,
    }
    assert {row["category"] for row in read_rows(out / "test.jsonl")} == {"gardens"}
    table = json.loads(run("stats", out, "--format", "json", "--plot", plot).stdout)["tables"]["Outlines"]
    assert [group["headings"]["mean"] for group in table.values()] == [2, 4, 4]
    assert plot.read_bytes().startswith(b"\x89PNG")
    run("detail", source.parent, "-o", out, "--test", "0")
    assert (out / "test.jsonl").read_text() == ""
    assert "is an input" in run("detail", source.parent, "-o", source / "0.md").stderr
    assert "is an input" in run("detail", out / "train.jsonl", "-o", out).stderr


def test_statistics_with_ote(tmp_path):
    rows = build_detail([TREE | {"paragraphs": [prose(n, 1) for n in range(3)]}], task="outline").rows
    write_rows(tmp_path / "rows.json", rows[:1])
    result = statistics(tmp_path / "rows.json", ote=True)
    [figures] = result.tables["Outlines"]["concise, objective"]
    assert (figures["outline_words"], figures["words_per_heading"]) == (4, 2)
    assert 1 < figures["OTE"] < 15
    assert "OTE" in result.render()


def test_a_linked_folder_is_read_and_a_broken_link_is_reported(tmp_path):
    (source := tmp_path / "source").mkdir()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "a.md").write_text(article(0))
    (source / "linked").symlink_to(elsewhere)
    (source / "broken.md").symlink_to(tmp_path / "absent")
    (source / "Thumbs.db").write_bytes(b"\0")
    dataset = build_detail(source)
    assert {row["document"] for row in dataset.rows} == {"linked/a.md"}
    assert [dropped.id for dropped in dataset.dropped] == ["broken.md"]
    assert statistics(dataset.rows, by="detail, style") == statistics(dataset.rows, by=["detail", "style"])
