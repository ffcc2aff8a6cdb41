"""The benchmark that repeats the paper's comparison, and the paper's config files."""

import json
import lzma
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from training.tiny import TOPICS, article, outline_rows

from outwright import train_outliner
from outwright.outlining.steering import load_steered
from outwright.prompts.recipe import Recipe, read_recipe
from outwright.training.settings import Settings, read_config

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("decoding", "strength"), [("preadd", 1), ("preadd", 3), ("fudge", 50), ("dexperts", 2)]
)
def test_its_decoding_gives_the_librarys_answers(tiny_folder, tmp_path, decoding, strength):
    folder = tiny_folder
    if decoding != "preadd":
        options = {"objective": decoding, "steps": 3, "learning_rate": 0.01, "dev_size": 0}
        folder = train_outliner(outline_rows(), tiny_folder, tmp_path, **options).folder
    recipe = read_recipe(folder) or Recipe()
    generator = load_steered(str(folder), recipe, decoding, strength)
    requests = [
        recipe.request("direct", text, [name], "en", limit, lambda _: False)
        for text in (article("rivers"), article("mills") + " It is old.")
        for name, limit in (("concise", 4), ("comprehensive", 9))
    ]
    expected = [completion.text for completion in generator.generate(requests)]
    decode = runpy.run_path(ROOT / "benchmarks/outliners_decoding.py")["decode"]
    assert [answer.text() for answer in decode(generator, requests)] == expected
    assert len(set(expected)) > 2


def labelled(number, topic):
    def section(start, name, **more):
        return {"start": start, "objective": f"{name} {topic}", "literary": f"Long ago, {name}", **more}

    leaves = [
        section(start, name, point=f"People built {topic}.") for start, name in enumerate(("Old", "New"))
    ]
    return {
        "id": topic,
        "split": "train" if number % 2 else "test",
        "paragraphs": [
            f"The {topic} of the town draw {topic} and {topic}.",
            f"Its {topic} are old.",
            topic.title() + ".",
        ],
        "sections": [section(0, "The", children=leaves), section(2, "Today", point="Visitors come.")],
    }


def test_one_command_trains_decodes_and_reports(tiny_folder, tmp_path):
    with lzma.open(tmp_path / "outlines.jsonl.xz", "wt") as file:
        file.writelines(json.dumps(labelled(*each)) + "\n" for each in enumerate(TOPICS))
    command = [sys.executable, ROOT / "benchmarks/outliners.py", tmp_path, tmp_path / "work"]
    command += ["--model", tiny_folder, "--scale", "0.02", "--sets", "style", "--arms", "tkpo", "dpo"]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    scores, gaps, costs = (line.split(" | ") for line in lines if line.startswith("| dpo"))
    assert (scores[1].split()[-1], gaps[1].split()[-1]) == ("*37.5*", "*-6.1*")
    ours = next(line.split(" | ") for line in lines if line.startswith("| tkpo"))
    difference = float(scores[5].split()[0]) - float(ours[5].split()[0])
    assert float(gaps[5].split()[0]) == pytest.approx(difference, abs=0.02)
    assert float(costs[2]) > 0.1
    dpo, *stages = (
        json.loads((tmp_path / f"work/style/{name}.json").read_text())
        for name in ("dpo.result", "first-half.cost", "dpo.cost")
    )
    assert dpo["training"] == pytest.approx(sum(stage["minutes"] for stage in stages))


@pytest.mark.parametrize(("kind", "weight"), [("detail", 0.5), ("style", 0.1)])
def test_the_papers_config_files_hold_valid_options(kind, weight):
    options = read_config(ROOT / f"configs/outliner-paper-{kind}.toml")
    assert options.pop("model") == "Qwen/Qwen2.5-3B"
    settings = Settings(**options)
    assert (settings.contrast, settings.weight, settings.peak_rate) == (kind, weight, 1e-5)
