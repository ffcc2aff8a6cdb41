"""A run's calls to its model: counted, and kept on disk until the run ends, so that it can resume."""

import hashlib
import json
import os
import threading
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple

from outwright.errors import InputError
from outwright.files import cache_folder
from outwright.models.protocol import Completion, Generator, Request, Sampling
from outwright.progress import log
from outwright.writing.draft import Usage


class Journal:
    """A run that is started again asks the same questions, and gets the kept answers without the model."""

    def __init__(self, model: Generator, identity: object) -> None:
        self.model = model
        self.usage = Usage()
        self._path = cache_folder() / "unfinished" / f"{_digest((model.name, identity))}.jsonl"
        self._asked: Counter[str] = Counter()
        self._kept: dict[str, Completion] = {}
        self._lock = threading.Lock()
        if self._path.is_file():
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A kill can leave half a line.
                    key, *fields = json.loads(line)
                    self._kept[key] = Completion(*fields)
            log.info("Resuming an interrupted run: %d answers are kept.", len(self._kept))

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> list[Completion]:
        keys = [self._key(request) for request in requests]
        new = [number for number, key in enumerate(keys) if key not in self._kept]
        if new:
            self.model.generate(
                [requests[n] for n in new], sampling, lambda i, done: self._keep(keys[new[i]], done)
            )
        completions = [self._kept.pop(key) for key in keys]
        self.usage.calls += len(completions)
        self.usage.prompt_tokens += sum(completion.prompt_tokens for completion in completions)
        self.usage.completion_tokens += sum(completion.completion_tokens for completion in completions)
        return completions

    def close(self) -> None:
        self._path.unlink(missing_ok=True)

    def _key(self, request: Request) -> str:
        question = _digest((request.messages, request.prefill))
        self._asked[question] += 1
        return f"{question}-{self._asked[question]}"

    def _keep(self, key: str, completion: Completion) -> None:
        self._kept[key] = completion
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._lock, self._path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps([key, *astuple(completion)]))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(
                f"Can't save progress in {self._path.parent}: {error.strerror}. "
                "Set OUTWRIGHT_CACHE to a folder with room."
            ) from error


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:24]
