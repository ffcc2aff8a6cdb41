"""The TKPO paper's comparison at a CPU's scale: train, decode and score eleven arms, for detail and for style.

    python benchmarks/outliners.py DATA WORK [--arms tkpo sft dpo] [--sets detail] [--scale 0.5]
    python benchmarks/outliners.py DATA WORK --arms tkpo --tau 0.1 0.2 --k 5 50    # or --lambda 0.1 1
    python benchmarks/outliners.py DATA WORK --report                              # only print what is finished

DATA holds outlines.jsonl.xz. Every arm has one pass, with LoRA and the trainer's defaults, over the same
articles: the 110 shortest of the train split. It is scored on the 48 shortest of the test split. The detail set
has each article's three objective outlines; the style set has its moderate one in both styles.

Arms that need pairs, and DExperts, spend the first half of the articles on one SFT stage, which is run once
and counted in each. CPO has its own, as its prompts hold tags. PREADD and FUDGE steer the SFT arm's model.
The same command resumes after a kill.
"""

import argparse
import json
import logging
import multiprocessing
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from itertools import groupby, product
from pathlib import Path

from common import load_rows
from outliners_report import report

import outwright
from outwright.files import write_file
from outwright.prompts.attributes import ATTRIBUTES

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRAIN_ARTICLES, TEST_ARTICLES, ARTICLES_AT_ONCE = 110, 48, 24
SETS = {"detail": ("style", "objective"), "style": ("detail", "moderate")}
"""For the attribute that varies, the one that is held fixed."""
TAGGED = {
    name: replace(attribute, instruction=f"<{attribute.kind}:{name}> {attribute.instruction}")
    for name, attribute in ATTRIBUTES.items()
}


@dataclass(frozen=True)
class Stage:
    name: str
    options: dict
    part: str = "all"
    """Which of the articles it learns from."""


@dataclass(frozen=True)
class Arm:
    stages: list[Stage]
    """Each starts from the one before."""
    decoding: str | None = None


def single(name, objective, **options):
    return Arm([Stage(name, {"objective": objective, **options})])


def paired(objective, decoding=None):
    start = Stage("first-half", {"objective": "sft"}, "first")
    return Arm([start, Stage(objective, {"objective": objective}, "second")], decoding)


SFT = single("sft", "sft")
ARMS = {
    "tkpo": single("tkpo", "tkpo"),
    "sft": SFT,
    "dpo": paired("dpo"),
    "top-k": single("top-k", "tkpo", sampling="top-k"),
    "simpo": paired("simpo"),
    "orpo": paired("orpo"),
    # The objective cpo does the same in one run, but would draw its own articles for each stage.
    "cpo": Arm(
        [
            Stage("first-half-tagged", {"objective": "sft", "attributes": TAGGED}, "first"),
            Stage("cpo", {"objective": "dpo"}, "second"),
        ]
    ),
    "tdpo": paired("tdpo"),
    "preadd": Arm(SFT.stages, "preadd"),
    "fudge": Arm([*SFT.stages, Stage("fudge", {"objective": "fudge", "epochs": 10})], "fudge"),
    "dexperts": paired("dexperts", "dexperts"),
}


def grid(options):
    axes = {name: values for name in ("tau", "k", "weight") if (values := getattr(options, name))}
    for values in product(*axes.values()) if axes else ():
        settings = dict(zip(axes, values, strict=True))
        name = ",".join(["tkpo", *(f"{key}={value:g}" for key, value in settings.items())])
        yield name, single(name, "tkpo", **settings)


def articles(data, split, count, kind):
    """For each of the split's shortest articles, its rows."""
    from outwright.data import build_style

    documents = load_rows(data, "outlines", split)
    documents = sorted(documents, key=lambda row: (sum(map(len, row["paragraphs"])), row["id"]))[:count]
    random.Random(0).shuffle(documents)
    fixed, value = SETS[kind]
    rows = [row for row in build_style(documents, task="outline").rows if row[fixed] == value]
    return [
        [{name: row[name] for name in ("id", "article", "outline", kind)} for row in own]
        for _, own in groupby(rows, lambda row: row["document"])
    ]


def train(rows, start, folder, options):
    from training import peak_gb

    show_progress()
    run = outwright.train_outliner(rows, start, folder, dev_size=0, **options)
    return {"minutes": sum(step.get("seconds", 0) for step in run.history) / 60, "gb": peak_gb()}


def predict(test, kind, model, decoding, path):
    from outliners_decoding import decode

    from outwright.outlining.direct import direct_request
    from outwright.outlining.trained import make_order, open_model

    batches = json.loads(path.read_bytes()) if path.exists() else []
    # PREADD at a strength of 1 is plain decoding.
    generator, recipe = open_model(model, None, "", decoding or "preadd", None if decoding else 1)
    # Each expert holds its own reading of an article.
    size = ARTICLES_AT_ONCE // (2 if decoding == "dexperts" else 1)
    for first in range(len(batches) * size, len(test), size):
        rows = [row for own in test[first : first + size] for row in own]
        orders = (make_order("direct", row.get("detail"), row.get("style"), recipe) for row in rows)
        requests = [
            direct_request(generator, order, row["article"], "en")
            for order, row in zip(orders, rows, strict=True)
        ]
        started, found = time.perf_counter(), []
        for row, answer in zip(rows, decode(generator, requests), strict=True):
            text = answer.text()
            given = {"article": row["article"], "reference": row["outline"], kind: row[kind]}
            is_cut = answer.truncated or answer.request.stop(text)
            found.append({"id": row["id"], **given, "prediction": text, "cut": is_cut})
        batches.append({"minutes": (time.perf_counter() - started) / 60, "rows": found})
        write_file(path, json.dumps(batches))
    return batches


def apart(function, *arguments):
    """In a process of its own, so that its peak memory is its own."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["outwright.training.outliner"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def run_arm(name, arm, kind, options):
    folder, model, costs = options.work / kind, options.model, []
    if (result := folder / f"{name}.result.json").exists():
        return
    print(f"Running {name} for {kind}.", file=sys.stderr)
    folder.mkdir(exist_ok=True)
    known, test = (
        articles(options.data, split, max(2, round(options.scale * count)), kind)
        for split, count in (("train", TRAIN_ARTICLES), (options.split, TEST_ARTICLES))
    )
    parts = {"all": known, "first": known[: len(known) // 2], "second": known[len(known) // 2 :]}
    for stage in arm.stages:
        if not (receipt := folder / f"{stage.name}.cost.json").exists():
            rows = [row for own in parts[stage.part] for row in own]
            write_file(receipt, json.dumps(apart(train, rows, model, folder / stage.name, stage.options)))
        costs.append(json.loads(receipt.read_bytes()))
        model = folder / stage.name
    partial = folder / f"{name}.partial.json"
    batches = apart(predict, test, kind, model, arm.decoding, partial)
    found = {
        "articles": len(known),
        "training": sum(cost["minutes"] for cost in costs),
        "gb": max(cost["gb"] for cost in costs),
        "decoding": sum(batch["minutes"] for batch in batches),
        "rows": [row for batch in batches for row in batch["rows"]],
    }
    write_file(result, json.dumps(found, indent=1))
    partial.unlink()


def show_progress():
    logging.basicConfig(format="%(message)s")
    logging.getLogger("outwright").setLevel(logging.INFO)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument(
        "--tau", nargs="+", type=float, help="with --k and --lambda, a grid of more TKPO arms"
    )
    parser.add_argument("--k", nargs="+", type=int)
    parser.add_argument("--lambda", nargs="+", type=float, dest="weight")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the numbers of articles")
    parser.add_argument("--split", choices=("test", "dev"), default="test", help="use dev to choose settings")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--report", action="store_true", help="run no arm")
    options = parser.parse_args()
    setup, path = (
        {name: getattr(options, name) for name in ("scale", "split", "model")},
        options.work / "setup.json",
    )
    if path.exists():
        saved = json.loads(path.read_bytes())
        if saved != setup and not options.report:
            parser.error(f"{options.work} holds a run with {saved}. Repeat those, or give another folder.")
        setup = saved
    if not options.report:
        options.work.mkdir(parents=True, exist_ok=True)
        write_file(path, json.dumps(setup))
        arms = {name: ARMS[name] for name in options.arms} | dict(grid(options))
        for (name, arm), kind in product(arms.items(), options.sets):
            run_arm(name, arm, kind, options)
    for kind in options.sets:
        print(report(options.work / kind, kind, list(ARMS), setup))


if __name__ == "__main__":
    try:
        main()
    except outwright.OutwrightError as error:
        sys.exit(str(error))
