"""Rebuild the adapter that `outline` uses by default.

    python recipes/default_outliner.py DATA_FOLDER WORK_FOLDER

It takes about 90 minutes on one core with bfloat16 instructions, and the same command resumes it.
With --objective, --base or --share it trains a rival in WORK_FOLDER, for benchmarks/headings.py to score,
and leaves the default as it is.
"""

import argparse
import logging
import random
import shutil
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file
from sklearn.linear_model import LogisticRegression

import outwright
from outwright.data import build_style
from outwright.models.loading import load_embedder
from outwright.outlining import DEFAULT_MODEL
from outwright.prompts.recipe import RECIPE_FILE
from outwright.rows import read_rows, write_rows

BASE = "HuggingFaceTB/SmolLM2-360M-Instruct"
OBJECTIVE = "tkpo"
WEIGHTS = "adapter_model.safetensors"
# The instruction is read four times for each section in training, and a trained model needs no more.
ATTRIBUTES = {
    "objective": outwright.Attribute("Plain heading:", "literary"),
    "literary": outwright.Attribute("Poetic title:", "objective"),
    "point": outwright.Attribute("Main point:", "objective"),
}
POINT_SHARE = 0.3
"""A point costs more to train on than both headings, and the base model can nearly write one already."""


def make_rows(data: Path, path: Path, share: float) -> None:
    documents = [row for row in read_rows(data / "outlines.jsonl.xz") if row["split"] != "test"]
    draw, chance = random.Random(1), random.Random(0)
    documents = [row for row in documents if draw.random() < share]
    rows = build_style(documents, task="heading").rows
    write_rows(path, [row for row in rows if row["task"] != "point" or chance.random() < POINT_SHARE])


def install(trained: Path, target: Path) -> None:
    """Copy what is needed to run it, in half precision. The base brings the tokenizer, and the card stays."""
    weights = load_file(trained / WEIGHTS)
    save_file({name: tensor.half() for name, tensor in weights.items()}, target / WEIGHTS, {"format": "pt"})
    shutil.copymode(trained / WEIGHTS, target / WEIGHTS)
    for name in ("adapter_config.json", RECIPE_FILE):
        shutil.copy(trained / name, target)


def fit_literary_score(rows: Path, target: Path) -> None:
    """What tells the two styles apart among candidate headings."""
    known = [row for row in read_rows(rows) if row["task"] == "heading" and row["split"] == "train"]
    vectors = load_embedder().embed([row["heading"] for row in known])
    fitted = LogisticRegression(C=3, max_iter=300).fit(vectors, [row["style"] == "literary" for row in known])
    np.save(target, np.append(fitted.coef_[0], fitted.intercept_).astype(np.float32))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--objective", default=OBJECTIVE)
    parser.add_argument("--base", default=BASE)
    parser.add_argument("--share", type=float, default=1.0, help="of the documents to train on")
    options = parser.parse_args()
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger("outwright").setLevel(logging.INFO)
    options.work.mkdir(parents=True, exist_ok=True)
    make_rows(options.data, rows := options.work / "rows.jsonl", options.share)
    run = outwright.train_outliner(
        rows,
        options.base,
        options.work / "adapter",
        objective=options.objective,
        attributes=ATTRIBUTES,
        learning_rate=7e-4,
        warmup=0.03,
    )
    if (options.objective, options.base, options.share) == (OBJECTIVE, BASE, 1):
        install(run.folder, Path(DEFAULT_MODEL))
        fit_literary_score(rows, Path(DEFAULT_MODEL).with_name("literary.npy"))


if __name__ == "__main__":
    main()
