"""Rebuild the adapter that `outline` uses by default.

    python recipes/default_outliner.py DATA_FOLDER WORK_FOLDER

It takes 45 minutes on one core with bfloat16 instructions, or over two hours without, and
the same command resumes it.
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

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
WEIGHTS = "adapter_model.safetensors"
# The instruction is read four times for each section in training, and a trained model needs no more.
ATTRIBUTES = {
    "objective": outwright.Attribute("Plain heading:", "literary"),
    "literary": outwright.Attribute("Poetic title:", "objective"),
    "point": outwright.Attribute("Main point:", "objective"),
}
POINT_SHARE = 0.3
"""A point costs more to train on than both headings, and the base model can nearly write one already."""


def make_rows(data: Path, path: Path) -> None:
    documents = [row for row in read_rows(data / "outlines.jsonl.xz") if row["split"] != "test"]
    chance = random.Random(0)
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
    options = parser.parse_args()
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger("outwright").setLevel(logging.INFO)
    options.work.mkdir(parents=True, exist_ok=True)
    if not (rows := options.work / "rows.jsonl").is_file():
        make_rows(options.data, rows)
    run = outwright.train_outliner(
        rows, BASE, options.work / "adapter", attributes=ATTRIBUTES, learning_rate=7e-4, warmup=0.03
    )
    install(run.folder, Path(DEFAULT_MODEL))
    fit_literary_score(rows, Path(DEFAULT_MODEL).with_name("literary.npy"))


if __name__ == "__main__":
    main()
