"""The README and docs against the code: their examples, command lines, links and Python reference."""

import ast
import importlib
import inspect
import json
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import click
import pytest
from data.made_up import article
from markdown_it import MarkdownIt

import outwright
from outwright.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    path: MarkdownIt().enable("table").parse(path.read_text("utf-8"))
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
TOO_HEAVY = re.compile(r"\b(train_outliner|train_writer|tkpo_loss)\(")
COMMAND = re.compile(r"(?:^(?:\$ )?outwright|-m outwright|run\.py(?! test| lint)) (.+)", re.MULTILINE)
PUBLIC = ["outwright", *(f"outwright.{name}" for name in ("metrics", "data", "web", "ratings"))]


def tokens(page, *kinds):
    return [each for token in PAGES[page] for each in (token, *(token.children or ())) if each.type in kinds]


def examples(is_heavy):
    return [
        pytest.param(block.content, id=f"{page.name}:{block.map[0] + 1}")
        for page in PAGES
        for block in tokens(page, "fence")
        if block.info == "python" and bool(TOO_HEAVY.search(block.content)) == is_heavy
    ]


each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def small_defaults(monkeypatch, small_model):
    from outwright.checking import judge
    from outwright.inputs import as_outline
    from outwright.writing import write

    def write_briefly(outline, **options):
        plan = as_outline(outline)
        words = len(plan.render().split()) + 15 * len(plan.points())
        return write(outline, **{"model": small_model, **options, "words": words})

    monkeypatch.setattr(judge, "ENGLISH_NLI", judge.FAST_ENGLISH_NLI)
    monkeypatch.setattr(outwright, "write", write_briefly)


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """Tiny files, under the names that the examples use."""
    from outwright.ratings import RatingStore, read_study

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: tmp_path)
    monkeypatch.setattr("outwright.writing.journal.cache_folder", lambda: tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    bees = Path("examples/bees.txt")
    bees.write_text(". ".join(bees.read_text().split(". ")[:2]) + ".")
    for folder in map(Path, ("handbook", "reports")):
        folder.mkdir()
        (folder / "soil.md").write_text(article(0))
    row = {"system": "ours", "outline": ["Mara finds a key."], "prediction": "Mara found a key."}
    Path("outputs.jsonl").write_text(json.dumps(row))
    study = read_study("outputs.jsonl")
    RatingStore().rate(study, next(iter(study.outputs)), "ann", "fluency", 4)


@pytest.mark.parametrize("code", examples(is_heavy=False))
def test_an_example_runs(code, small_defaults, users_files, capsys):
    """A comment on the line of a `print` is what it prints."""
    exec(code, {})
    printed = capsys.readouterr().out.splitlines()
    assert [line for line in re.findall(r"print\(.*\)  # (.*)", code) if line not in printed] == []


@pytest.mark.parametrize("code", examples(is_heavy=True))
def test_a_training_example_fits_the_signatures(code):
    from outwright.training.settings import Settings, WriterSettings, make_settings

    calls = [
        node
        for node in ast.walk(ast.parse(code))
        if isinstance(node, ast.Call) and re.fullmatch(r"outwright\.\w+", ast.unparse(node.func))
    ]
    assert calls
    for call in calls:
        signature = inspect.signature(getattr(outwright, call.func.attr))
        bound = signature.bind(*call.args, **{keyword.arg: keyword.value for keyword in call.keywords})
        if kind := {"train_outliner": Settings, "train_writer": WriterSettings}.get(call.func.attr):
            options = bound.arguments.get("options", {})
            make_settings({name: ast.literal_eval(value) for name, value in options.items()}, kind)


def parse(line):
    """Parse a command line, or a synopsis with each of its choices, without running it."""
    line = re.sub(r"\]\.\.\.|[\[\]]", "", re.split(r" [|>] ", line)[0])
    command, words = main, shlex.split(line, comments=True)
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        command = command.get_command(None, words.pop(0))
        assert command, f"There is no such command: {line}"
    types = {name: option.type for option in command.params for name in option.opts}

    def value(before, word, turn):
        if re.fullmatch(r"[A-Z]+", word):  # A placeholder.
            return getattr(types.get(before), "choices", ["1"])[0]
        return word.split("|")[min(turn, word.count("|"))]

    for turn in range(max((word.count("|") + 1 for word in words), default=0)):
        values = [value(*pair, turn) for pair in zip(["", *words], words, strict=False)]
        with suppress(click.exceptions.Exit):  # --help
            command.make_context(f"outwright {line}", values)


def test_a_wrong_command_line_is_noticed():
    for line in ("check a b --format pdf", "write a [--kind story|poem]", "data news a --wrong", "check a"):
        with pytest.raises(click.UsageError):
            parse(line)


@each_page
def test_command_lines_parse(page):
    for token in tokens(page, "fence", "code_block", "code_inline"):
        code = "" if token.info == "python" else re.sub(r"\\\n\s*|\n\s+(?=\[)", " ", token.content)
        # A sentence may name a command without its arguments.
        with suppress(*[click.MissingParameter] * (token.type == "code_inline")):
            for line in COMMAND.findall(code):
                parse(line)


def anchors(page):
    found = PAGES.get(page, [])
    headings = (found[at + 1].content for at, token in enumerate(found) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_and_named_scripts_exist(page):
    broken = []
    for token in tokens(page, "link_open", "image"):
        link = token.attrGet("href") or token.attrGet("src")
        name, _, anchor = link.partition("#")
        target = (page.parent / name).resolve() if name else page
        if "://" not in link and not (target.exists() and (not anchor or anchor in anchors(target))):
            broken.append(link)
    named = re.findall(
        r"\b(?:benchmarks|recipes|configs|examples|tests)/[\w/-]+\.\w+", page.read_text("utf-8")
    )
    assert broken + [name for name in named if not (ROOT / name).exists()] == []


@pytest.mark.parametrize("module", PUBLIC)
def test_the_reference_has_every_public_name_with_its_signature(module):
    section = (ROOT / "docs/api.md").read_text("utf-8").split(f"\n## `{module}`\n")[1].split("\n## ")[0]
    shown, module = dict(re.findall(r"`(\w+)(\(.*?\))`", section)), importlib.import_module(module)
    assert [name for name in module.__all__ if name not in shown and f"`{name}`" not in section] == []
    for name in module.__all__:
        if name in shown or inspect.isfunction(getattr(module, name)):
            stated = inspect.signature(eval(f"lambda {shown[name][1:-1]}: None"))
            assert parameters(stated) == parameters(inspect.signature(getattr(module, name))), name


def parameters(signature):
    return [(each.name, each.kind, each.default) for each in signature.parameters.values()]
