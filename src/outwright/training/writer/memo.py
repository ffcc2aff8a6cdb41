"""Figures that are slow to compute and never change, kept in the cache folder for every later run."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, TypeVar

import numpy as np
from accelerate.utils import gather_object
from numpy.typing import ArrayLike

from outwright.errors import InputError
from outwright.files import cache_folder
from outwright.progress import progress_bar
from outwright.vectors import Vectors

T = TypeVar("T")


def remembered(
    name: str,
    version: str,
    items: Sequence[T],
    compute: Callable[[Sequence[T]], Sequence[ArrayLike]],
    batch_size: int,
    accelerator: Any,
) -> list[Vectors]:
    """Each item's figures, flattened. Processes share the work, and a run that is killed keeps what it did.

    An item is known by its `repr` and by `version`, which must name whatever else decides its figures.
    """
    keys = [hashlib.sha256(ascii((name, version, item)).encode()).digest() for item in items]
    own = dict(list(zip(keys, items, strict=True))[accelerator.process_index :: accelerator.num_processes])
    path = cache_folder() / "writer-figures.sqlite"
    found: dict[bytes, bytes] = {}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS figures (key BLOB PRIMARY KEY, value BLOB)")
            for key in own:
                found.update(db.execute("SELECT key, value FROM figures WHERE key = ?", (key,)))
            missing = [key for key in own if key not in found]
            with progress_bar(name, len(missing), "texts") as bar:
                for start in range(0, len(missing), batch_size):
                    batch = missing[start : start + batch_size]
                    for key, values in zip(batch, compute([own[key] for key in batch]), strict=True):
                        found[key] = np.asarray(values, np.float32).tobytes()
                    with db:
                        db.executemany("REPLACE INTO figures VALUES (?, ?)", [(k, found[k]) for k in batch])
                    bar.update(len(batch))
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"Can't keep figures in {path}: {error}. Delete it, or set OUTWRIGHT_CACHE to another folder."
        ) from error
    found = dict(gather_object(list(found.items())))
    return [np.frombuffer(found[key], np.float32) for key in keys]
