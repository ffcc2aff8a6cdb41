"""Inputs, and the output file. The documents have their own headings, so no model runs."""

import json
import tracemalloc
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from filelock import FileLock

import outwright
from outwright import BatchSummary, InputError
from outwright.batch.inputs import Selection, read_items
from outwright.batch.job import make_job
from outwright.batch.results import open_results
from outwright.cli import main

# A loaded model keeps the work in this process.
IDLE = SimpleNamespace(name="idle", prefills=False, reseed=lambda _: None, speaks=lambda _: True)


def document(topic):
    return f"## {topic}\n\nIt holds water well.\n\n## Uses of {topic}\n\nPots are made of it.\n"


def run(source, output, **options):
    return outwright.run_batch("outline", source, output, model=IDLE, **options)


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    for name in ("b.md", "a.md", "deep/土.md"):
        (tmp_path / "in" / name).write_text(document(name[-4]) + "\u2028", "utf-8")
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def test_a_folder_gives_a_line_for_each_file_and_bad_ones_stop_nothing(folder):
    for name, content in {"c.txt": b"\x89PNG\r\n", "d.md": b"", ".hidden": b"x", "~$a.docx": b"x"}.items():
        (folder / name).write_bytes(content)
    (folder / "e.md").symlink_to("gone")
    (folder / "loop").symlink_to(folder)
    out = folder / "out.jsonl"
    assert run(folder, out) == BatchSummary(3, 0, 3)
    assert run(folder, folder / "second.jsonl") == BatchSummary(3, 0, 3)
    assert run(folder, out) == BatchSummary(0, 3, 3)
    found = {line.pop("id"): line for line in lines(out)}
    assert list(found) == ["a.md", "b.md", "c.txt", "d.md", "deep/土.md", "e.md"]
    assert "picture" in found["c.txt"]["error"] and "broken link" in found["e.md"]["error"]
    header = {"batch_version": 1, "task": "outline", "key": found["a.md"]["key"]}
    assert found["a.md"] == header | outwright.outline(folder / "a.md").to_dict()
    assert run(folder, folder / "third.jsonl", include="[ab].MD") == BatchSummary(2, 0, 0)


def test_only_what_changed_is_redone(folder, out, caplog):
    run(folder, out)
    (folder / "a.md").touch()
    assert run(folder, out, seed=0) == BatchSummary(0, 3, 0)
    (folder / "a.md").write_text(document("Peat"))
    (folder / "b.md").rename(folder / "c.md")
    assert run(folder, out) == BatchSummary(2, 1, 0)
    assert [(line["id"], line["nodes"][0]["heading"]) for line in lines(out)][:2] == [
        ("a.md", "Peat"),
        ("c.md", "b"),
    ]
    assert "moved to out.removed1.jsonl" in caplog.text
    assert [line["id"] for line in lines(out.with_name("out.removed1.jsonl"))] == ["b.md"]
    assert run(folder, out, detail="concise") == BatchSummary(3, 0, 0)
    assert [line["detail"] for line in lines(out)] == ["concise"] * 3


def test_a_result_is_not_lost_when_its_input_fails_later(folder, out):
    run(folder, out)
    earlier = lines(out)[0]
    (folder / "a.md").write_text("")
    assert run(folder, out) == run(folder, out) == BatchSummary(0, 2, 1)
    assert "error" in lines(out)[0]
    assert [lines(aside) for aside in out.parent.glob("out.removed*")] == [[earlier]]


def test_a_file_cut_anywhere_is_completed(folder, out):
    run(folder, out)
    whole = out.read_bytes()
    first = whole.index(b"\n")
    for cut in (1, 5, 40, first, first + 1, first + 3, whole.index("土".encode()) + 1, len(whole) - 2):
        for padding in (b"", b"\0" * 9):
            out.write_bytes(whole[:cut] + padding)
            run(folder, out)
            assert out.read_bytes() == whole


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("My notes", "something other"),
        ('{"id": "a.md", "text": "mine"}\n', "something other"),
        ('OURS{"id": 1}\n', "something other"),
        ("OURSA note added by hand", "something other"),
        ('{"batch_version": 2}\n', "Upgrade"),
        ('{"batch_version": 1, "task": "write", "id": "a.md", "key": ""}\n', "batch write"),
        ('{"batch_version": 1, "task": "outline", "id": "z.md", "key": ""}\n', "other inputs"),
    ],
)
def test_a_file_that_is_not_this_batchs_is_left_alone(folder, out, content, message):
    run(folder, out)
    out.write_bytes(before := content.encode().replace(b"OURS", out.read_bytes()))
    with pytest.raises(InputError, match=message):
        run(folder, out)
    assert out.read_bytes() == before


def test_wrong_options_and_a_second_writer_change_nothing(folder, out):
    run(folder, out)
    before = out.read_bytes()
    for options, message in [
        ({"style": "witty"}, "witty"),
        ({"detial": 1}, "detial"),
        ({"workers": 0}, "1 to"),
    ]:
        with pytest.raises(InputError, match=message):
            run(folder, out, **options)
    with FileLock(out.with_name(".out.jsonl.lock")), pytest.raises(InputError, match="Another batch"):
        run(folder, out)
    assert out.read_bytes() == before
    for name in ("-", out.with_suffix(".csv")):
        with pytest.raises(InputError, match="plain"):
            run(folder, name)


def test_rows_keep_their_order_and_a_broken_one_has_its_own_line(tmp_path, out):
    rows = [{"ID": 9, "Article": document("Clay")}, {"article": document("Sand")}, {"id": "x", "article": ""}]
    (tmp_path / "rows").write_text("\n".join([*map(json.dumps, rows), '{"id": "cut', "7"]))
    assert run(tmp_path / "rows", out) == BatchSummary(2, 0, 3)
    assert [line["id"] for line in lines(out)] == ["9", "row 2", "x", "row 4", "row 5"]
    assert "line 4" in lines(out)[3]["error"]
    assert run(iter(rows), out) == BatchSummary(0, 2, 1)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([{"id": 1, "text": "A."}, {"id": "1", "text": "B."}], {}, "Rows 1 and 2"),
        ([{"essay": "A."}], {}, "columns found are: essay"),
        ([{"text": "A."}], {"id_column": "url"}, "no column named url"),
        ([], {}, "nothing to do"),
    ],
)
def test_an_unusable_table_is_refused_before_any_work(rows, options, message, out):
    with pytest.raises(InputError, match=message):
        run(rows, out, **options)
    assert not list(out.parent.iterdir())


def test_rows_for_writing_bring_their_own_options(out):
    rows = [
        {"outline": ["She finds a key.", "She opens the shed."], "words": "1,200", "kind": "Story"},
        {"outline": "- She finds a key.\n- She opens the shed.", "words": 1200.0, "kind": "story"},
        {"outline": "- She finds a key.", "words": "1.200"},
        outwright.outline(document("Clay")).to_dict() | {"opening": "Ignored."},
    ]
    job = make_job("write", {"opening": "It rained."})
    listed, typed, ambiguous, chained = (item for _, item in read_items(rows, job, Selection(), out))
    assert listed.options == typed.options == {"words": 1200, "kind": "story"}
    assert listed.content.nodes == typed.content.nodes
    assert "whole number" in ambiguous.error
    assert (chained.content.nodes[1].heading, chained.options) == ("Uses of Clay", {})


def test_memory_does_not_grow_with_the_inputs(out):
    def peak(count):
        rows = ({"id": number, "text": "Clay holds water. " * 50} for number in range(count))
        tracemalloc.start()
        with open_results(out, "outline") as results:
            results.plan(read_items(rows, make_job("outline", {}), Selection(), out))
            assert sum(1 for _ in results.waiting()) == count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(200) + 50_000 > peak(3000)


def test_the_command_exits_with_1_after_failures_and_2_on_an_error(folder, out):
    command = ["batch", "outline", str(folder), "-o", str(out), "--workers", "1"]
    (folder / "c.md").touch()
    result = CliRunner().invoke(main, command)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "c.md: Failed: c.md is empty" in result.stderr and "3 done" in result.stderr
    (folder / "c.md").unlink()
    assert CliRunner().invoke(main, command).exit_code == 0
    assert CliRunner().invoke(main, [*command, "--model", "./absent"]).exit_code == 2
