"""What the benchmarks share: rows from a data folder, and figures with intervals."""

import json
import lzma
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np


def load_rows(folder: Path, name: str, split: str | None = None, limit: int | None = None) -> list[Any]:
    """Rows of `name.jsonl.xz`; with `limit`, a seeded sample of them."""
    with lzma.open(folder / f"{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        rows = [row for row in map(json.loads, lines) if split in (None, row["split"])]
    random.Random(0).shuffle(rows)
    return rows[:limit]


def interval(values: Sequence[float], over: Sequence[float] | None = None, digits: int = 1) -> str:
    """The mean of `values`, or its ratio to the mean of the paired `over`, with a 95% bootstrap interval."""
    top = np.asarray(values, dtype=float)
    bottom = np.ones_like(top) if over is None else np.asarray(over, dtype=float)
    picks = np.random.default_rng(0).integers(len(top), size=(2000, len(top)))
    low, high = np.percentile(top[picks].sum(1) / np.maximum(bottom[picks].sum(1), 1e-12), [2.5, 97.5])
    return f"{top.sum() / bottom.sum():.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"
