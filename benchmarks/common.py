"""What the benchmarks share: rows from a data folder, and figures with intervals."""

import json
import lzma
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from outwright.metrics.resampling import bootstrap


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
    value, low, high = bootstrap(
        np.column_stack([top, bottom]), lambda sums: sums[:, 0] / np.maximum(sums[:, 1], 1e-12), 2000, 0
    )
    return f"{value:.{digits}f} ({low:.{digits}f}-{high:.{digits}f})"
