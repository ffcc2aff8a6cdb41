"""Reading rows by split, and finding some for the dev loss."""

import os
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from outwright.data.dataset import SPLITS, Unusable
from outwright.data.splits import SPLIT_NAMES
from outwright.errors import InputError
from outwright.rows import Row, RowSource, cell_text, read_rows

_DEV_SHARE, _FEWEST_TO_SPLIT = 0.05, 10


class _Sample(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def text(self) -> str: ...
    @property
    def split(self) -> str: ...
    @property
    def document(self) -> str: ...


S = TypeVar("S", bound=_Sample)


def training_rows(source: RowSource) -> list[Row]:
    """The rows of a file, a list, or a folder from `outwright data`."""
    if not (isinstance(source, str | os.PathLike) and Path(source).is_dir()):
        return read_rows(source)
    files = {split: Path(source, f"{split}.jsonl") for split in SPLITS[:2]}
    if not files["train"].is_file():
        raise InputError(f"The folder {source} holds no train.jsonl. Make rows with `outwright data`.")
    present = {split: file for split, file in files.items() if file.is_file() and file.stat().st_size}
    return [row | {"split": split} for split, file in present.items() for row in read_rows(file)]


def usable(rows: Sequence[Row], read: Callable[[Row, str], S], dropped: Counter[str]) -> list[S]:
    """What `read` makes of each row and its split. `dropped` counts test rows and those that it can't use."""
    samples = []
    for number, row in enumerate(rows, 1):
        try:
            samples.append(read(row, _split(row)))
        except Unusable as error:
            dropped[error.reason] += 1
        except InputError as error:
            raise InputError(f"Row {number}: {error}") from error
    return samples


def hold_out(samples: Sequence[S], most: int, seed: int) -> list[S]:
    """`samples`, with a few whole documents moved to the dev split if it is empty and they can be spared."""
    documents: dict[str, str] = {}
    for sample in samples:
        documents.setdefault(sample.text, sample.document or sample.text)
    names = sorted(set(documents.values()))
    if len(names) < _FEWEST_TO_SPLIT or any(sample.split == "dev" for sample in samples):
        return list(samples)
    texts = min(most, max(1, round(_DEV_SHARE * len(documents))))
    held = set(random.Random(seed).sample(names, -(-texts * len(names) // len(documents))))
    return [replace(each, split="dev") if documents[each.text] in held else each for each in samples]


def _split(row: Row) -> str:
    split = cell_text(row, "split").strip().lower() or "train"
    if split not in SPLIT_NAMES:
        raise InputError(f"split must be train, dev or test, not {split!r:.40}.")
    if SPLIT_NAMES[split] == "test":
        raise Unusable("in the test split")
    return SPLIT_NAMES[split]
