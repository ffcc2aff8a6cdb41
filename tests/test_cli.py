"""What the commands share: outputs, formats, notes and a quick start."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from outwright.cli import main
from outwright.web.replies import describe

ROW = {"prediction": "The fog rose.", "reference": "Fog was rising.", "text": "It rains.", "group": "雾"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.jsonl").write_text(json.dumps(ROW))
    (tmp_path / "soil.md").write_text("## Clay\n\nIt is wet.\n\n## Sand\n\nIt is dry.\n")
    return lambda line: CliRunner().invoke(main, line.split())


@pytest.mark.parametrize(
    "line", ["outline soil.md --detail concise", "eval rows.jsonl", "data stats rows.jsonl"]
)
def test_the_outputs_name_chooses_the_format(run, tmp_path, line):
    assert run(f"{line} -o out.JSON").exit_code == 0
    assert json.loads((tmp_path / "out.JSON").read_bytes()) == json.loads(run(f"{line} --format json").stdout)


def test_the_format_asked_for_wins(run, tmp_path):
    run("outline soil.md --detail concise --format md -o out.json")
    assert (tmp_path / "out.json").read_text().startswith("## Clay")


@pytest.mark.parametrize("line", ["eval rows.jsonl", "data stats rows.jsonl"])
def test_a_plot_never_overwrites_the_result(run, tmp_path, line):
    result = run(f"{line} -o a.svg --plot ./a.svg")
    assert (result.exit_code, "different names" in result.stderr) == (2, True)
    assert not (tmp_path / "a.svg").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a name.")
def test_a_file_name_that_is_not_utf8(run, tmp_path):
    name = os.fsdecode(b"caf\xe9.md")
    (tmp_path / "soil.md").rename(tmp_path / name)
    assert run(f"outline {name} --detail concise -o out.json").exit_code == 0
    assert json.loads((tmp_path / "out.json").read_bytes())["source"]["name"] == "caf?.md"


def test_the_terminal_has_the_details_of_a_failed_request(run, capsys):
    run("eval --help")
    assert describe(KeyError("the cause"))[0] == 500
    assert "KeyError: 'the cause'" in capsys.readouterr().err


def test_help_loads_no_heavy_library():
    code = """
import sys
from outwright.cli import main
for name in main.list_commands(None):
    main([name, "--help"], standalone_mode=False)
sys.exit(" ".join({"numpy", "torch", "ctranslate2", "matplotlib", "fastapi"} & set(sys.modules)) or None)
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""
