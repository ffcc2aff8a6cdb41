"""A run's output folder: claiming it, resuming in it, and putting the result in place."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list
from filelock import FileLock, Timeout

from outwright.errors import InputError
from outwright.files import write_file

_RECORD = "training.json"


@dataclass(frozen=True)
class Training:
    """A finished run."""

    folder: Path
    rows: Mapping[str, int]
    """How many were used, by split."""
    dropped: Mapping[str, int]
    """How many were left out, by reason."""
    history: list[dict[str, Any]]
    """A record of each step and each dev loss."""

    @property
    def dev_loss(self) -> float | None:
        return next((record["loss"] for record in reversed(self.history) if record["split"] == "dev"), None)


class RunFolder:
    """`identity` is all that decides the result. A folder is only ever resumed by a run with the same one."""

    def __init__(self, path: Path, identity: Mapping[str, Any], accelerator: Any) -> None:
        self.path, self._identity, self._accelerator = path, dict(identity), accelerator
        self.work = path / "checkpoints"
        self.result = self.work / "result"
        """What is written here is moved into place by `finish`."""

    def finished(self) -> Training | None:
        """The result, if this very run is complete. Refuses a folder that holds anything else."""
        if not (self.path / _RECORD).is_file():
            if self.path.is_file() or (self.path.is_dir() and any(set(self.path.iterdir()) - {self.work})):
                raise InputError(f"{self.path} is in use. Give a new or empty folder for the output.")
            return None
        try:
            record = json.loads((self.path / _RECORD).read_bytes())
            if "result" not in record and record["run"] and not any(self.work.rglob("*.json")):
                return None  # It failed before it had saved anything.
            differing = [name for name, value in self._identity.items() if record["run"].get(name) != value]
            if differing:
                raise InputError(
                    f"{self.path} holds a run that differs in {', '.join(differing)}. "
                    "Repeat its options to resume it, or give another folder."
                )
            return Training(self.path, **record["result"]) if "result" in record else None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.path / _RECORD} is not a record of ours. Give another folder."
            ) from error

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out while the block works in the folder."""
        lock, fault = FileLock(self.work / "lock"), None
        try:
            if self._accelerator.is_main_process:
                self.work.mkdir(parents=True, exist_ok=True)
                lock.acquire(blocking=False)
                write_file(self.path / _RECORD, json.dumps({"run": self._identity}, indent=1))
        except Timeout:
            fault = f"Another run is training in {self.path}."
        except OSError as error:
            fault = f"Can't write in {self.path}: {error.strerror or error}."
        if fault := broadcast_object_list([fault])[0]:
            raise InputError(fault)
        try:
            yield
        except OSError as error:
            raise InputError(f"Can't write in {self.path}: {error.strerror or error}.") from error
        finally:
            lock.release()
        if self._accelerator.is_main_process:
            shutil.rmtree(self.work, ignore_errors=True)
        self._accelerator.wait_for_everyone()

    def finish(self, training: Training) -> None:
        # safetensors makes its files readable by their owner alone.
        for weights in self.result.rglob("*.safetensors"):
            shutil.copymode(self.path / _RECORD, weights)
        # A folder counts as a model once it has a config, so those come last.
        for item in sorted(self.result.iterdir(), key=lambda item: item.name.endswith("config.json")):
            if item.is_dir():
                shutil.rmtree(self.path / item.name, ignore_errors=True)
            item.replace(self.path / item.name)
        result = {"rows": training.rows, "dropped": training.dropped, "history": training.history}
        write_file(
            self.path / _RECORD, json.dumps({"run": self._identity, "result": result}, ensure_ascii=False)
        )
