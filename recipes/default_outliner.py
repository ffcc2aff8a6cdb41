"""Rebuild the adapter that `outline` uses by default.

    python recipes/default_outliner.py DATA_FOLDER WORK_FOLDER

It takes about an hour and a half on one core, and the same command resumes it.
"""

import argparse
import logging
import random
from pathlib import Path

import outwright
from outwright.data import build_style
from outwright.rows import read_rows, write_rows

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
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
    outwright.train_outliner(
        rows, BASE, options.work / "adapter", attributes=ATTRIBUTES, learning_rate=7e-4, warmup=0.03
    )


if __name__ == "__main__":
    main()
