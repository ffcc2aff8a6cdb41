"""What the runs of outliners and of writers have in common."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, TypeVar

from outwright.errors import InputError
from outwright.progress import log
from outwright.training.settings import LoopSettings

_FREE_ON_RESUMING = ("checkpointing", "eval_every", "save_every", "batch_size", "accumulate")
T = TypeVar("T")


@contextmanager
def speaking_once(accelerator: Any) -> Iterator[None]:
    """Silence every process but the main one."""
    was_disabled, log.disabled = log.disabled, log.disabled or not accelerator.is_main_process
    try:
        yield
    finally:
        log.disabled = was_disabled


def run_identity(
    base: str, samples: Iterable[object], recipe: object, settings: LoopSettings, accelerator: Any
) -> dict[str, Any]:
    """All that decides a run's result."""
    rows = hashlib.sha256()
    for sample in samples:
        rows.update(repr(sample).encode())
    return {
        "model": base,
        "rows": rows.hexdigest()[:16],
        "prompts": hashlib.sha256(repr(recipe).encode()).hexdigest()[:16],
        "texts_in_a_step": (settings.batch_size or 1) * settings.accumulate * accelerator.num_processes,
        **{name: value for name, value in asdict(settings).items() if name not in _FREE_ON_RESUMING},
    }


def ready_splits(groups: Mapping[str, list[T]], dev_size: int, dropped: Counter[str]) -> dict[str, list[T]]:
    """`groups` with at most `dev_size` in the dev split. There must be something to train on."""
    if not groups["train"]:
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.most_common())
        raise InputError(f"No row is left to train on. Left out: {reasons or 'all, as they are dev rows'}.")
    dev = random.Random(0).sample(groups["dev"], min(dev_size, len(groups["dev"])))
    return {"train": groups["train"], "dev": dev}


def report_rows(splits: Mapping[str, Sequence[Sequence[Any]]], dropped: Counter[str]) -> dict[str, int]:
    """Say what is used and what isn't, and give each split's number of rows."""
    rows = {split: sum(map(len, groups)) for split, groups in splits.items()}
    log.info("%s rows to train on, %s for the dev loss.", f"{rows['train']:,}", f"{rows['dev']:,}")
    for reason, count in dropped.most_common():
        log.warning("%s left out: %s.", f"{count:,} row{'s' * (count > 1)}", reason)
    return rows


def spoken_languages(base: Sequence[str] | None, used: Sequence[str]) -> list[str] | None:
    """The base model's, and any that a twentieth of the rows are in. None stands for all."""
    learnt = {language for language, count in Counter(used).items() if 20 * count >= len(used)}
    return None if base is None else sorted(learnt.union(base))


def without_values(history: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{name: value for name, value in record.items() if name != "values"} for record in history]
