import json
import warnings

import lxml.html
import pytest
from click.testing import CliRunner
from wcwidth import wcswidth

from outwright.cli import main
from outwright.errors import InputError


def test_the_table_names_findings_and_fits_the_terminal(make_report, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    table = make_report("玛丽找到了钥匙" * 9 + "\x1b[2J").render()
    assert max(map(wcswidth, table.splitlines())) <= 70
    assert "\x1b" not in table
    assert "Again: “She opened it again.”" in table
    assert "2 of 3 points covered; 1 missing, 1 repeated." in table


def test_the_page_marks_passages_and_keeps_text_as_text(make_report):
    point = '"><script>alert(1)</script>'
    page = lxml.html.fromstring(
        make_report(point, "If 1 < 2, stop. She opened it. She did again.").render("html")
    )
    assert not page.xpath("//script")
    assert point in page.text_content()
    assert page.xpath("//mark")[0].text.strip() == "If 1 < 2, stop."
    assert {link[1:] for link in page.xpath("//@href")} <= set(page.xpath("//@id"))


@pytest.mark.parametrize("point", [r"It costs $5_^\frac or $6", "玛丽找到了钥匙", "\U000f0001 has no font"])
def test_the_plot_draws_no_formula_and_no_boxes(make_report, tmp_path, point):
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        make_report(point).plot(tmp_path / "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_unknown_formats_are_refused(make_report, tmp_path):
    with pytest.raises(InputError, match="text, json, html"):
        make_report().render("xml")
    with pytest.raises(InputError, match="png"):
        make_report().plot(tmp_path / "map.doc")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plan.md").write_text("- Mara finds the key.\n- She opens the shed.\n")
    (tmp_path / "text.md").write_text("Mara found the key. Then she opened the shed.")
    return lambda arguments, **options: CliRunner().invoke(main, ["check", *arguments.split()], **options)


def test_the_command_exits_with_0_or_1(run, tmp_path):
    assert run("plan.md text.md -o report.html --plot map.png").exit_code == 0
    assert (tmp_path / "report.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert (tmp_path / "map.png").is_file()
    result = run("plan.md - --format json", input="Mara found the key.")
    found = json.loads(result.stdout)
    assert result.exit_code == 1
    assert [(p["verdict"], p["start"], p["end"]) for p in found["points"]] == [
        ("covered", 0, 19),
        ("missing", None, None),
    ]
    assert found["scores"] == {"coverage": 0.5, "order": None, "dv": 0, "pd": 0}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("- -", "standard input"),
        ("plan.md lost.md", "lost.md"),
        ("plan.md text.md -o text.md", "overwritten"),
        ("plan.md text.md -o a.png --plot a.png", "different names"),
    ],
)
def test_the_command_exits_with_2_on_an_error(run, arguments, cause):
    result = run(arguments)
    assert result.exit_code == 2
    assert cause in result.stderr
