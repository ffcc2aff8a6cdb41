"""Asking a teacher model many questions at once. Each answer is kept as it comes, so a run can be resumed."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any, TypeVar

from outwright.data.dataset import Unusable
from outwright.errors import ContextError, InputError, ModelError
from outwright.files import cache_folder
from outwright.models.loading import ModelChoice, load_generator, server_url
from outwright.models.protocol import GREEDY, Completion, Generator, Message, Request, Sampling
from outwright.progress import log, progress_bar
from outwright.text.language import language_name

Answer = TypeVar("Answer")

_ATTEMPTS = (GREEDY, Sampling(temperature=0.7, top_p=0.9))
_BATCH = 256
_PROBE = Request((Message("user", "Say yes."),), max_tokens=8)


class Teacher:
    def __init__(self, model: ModelChoice, base_url: str | None, concurrency: int, seed: int) -> None:
        self._generator, self._identity = _load(model, base_url, concurrency)
        self._seed = seed
        self._generator.reseed(seed)
        self.label = f"model:{self._generator.name}"

    def language_fault(self, language: str) -> Unusable | None:
        if self._generator.speaks(language):
            return None
        return Unusable("in a language that the teacher doesn't write", language_name(language))

    def ask(self, requests: Sequence[Request], read: Callable[[str], Answer]) -> list[Answer | Unusable]:
        """What `read` makes of each answer. Where it raises `InputError`, ask once more."""
        results: dict[int, Answer | Unusable] = {}
        pending = list(range(len(requests)))
        for sampling in _ATTEMPTS:
            answers = self._complete([requests[index] for index in pending], sampling)
            unusable = []
            for index, answer in zip(pending, answers, strict=True):
                if isinstance(answer, Unusable):
                    results[index] = answer
                    continue
                try:
                    if answer.truncated:
                        raise InputError(f"it ran past {requests[index].max_tokens} tokens")
                    results[index] = read(answer.text)
                except InputError as error:
                    results[index] = Unusable("the teacher's answer was unusable twice", str(error))
                    unusable.append(index)
            pending = unusable
        return [results[index] for index in range(len(requests))]

    def _complete(self, requests: Sequence[Request], sampling: Sampling) -> list[Completion | Unusable]:
        keys = [self._key(request, sampling) for request in requests]
        path = cache_folder() / "teacher-answers.sqlite"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(
                sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            ) as db:
                db.execute("CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, text BLOB, truncated)")
                return _Run(self._generator, sampling, db, dict(zip(keys, requests, strict=True))).answers(
                    keys
                )
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"Can't keep the teacher's answers in {path}: {error}. Set OUTWRIGHT_CACHE to another folder."
            ) from error

    def _key(self, request: Request, sampling: Sampling) -> bytes:
        # A greedy answer doesn't depend on the seed, so a new split costs no new calls.
        drawn = (sampling.temperature, self._seed) if sampling.temperature else None
        turns = [(message.role, message.content) for message in request.messages]
        return hashlib.sha256(ascii((self._identity, turns, request.max_tokens, drawn)).encode()).digest()


class _Run:
    def __init__(
        self, generator: Generator, sampling: Sampling, db: sqlite3.Connection, requests: dict[bytes, Request]
    ) -> None:
        self._generator, self._sampling, self._db, self._requests = generator, sampling, db, requests
        self._done: dict[bytes, Completion | Unusable] = {}
        for key in requests:
            for text, truncated in db.execute("SELECT text, truncated FROM answers WHERE key = ?", (key,)):
                self._done[key] = Completion(text.decode(), bool(truncated), 0, 0)

    def answers(self, keys: Sequence[bytes]) -> list[Completion | Unusable]:
        if self._done:
            log.info("Reusing %d of %d answers from an earlier run.", len(self._done), len(self._requests))
        todo = [key for key in self._requests if key not in self._done]
        with progress_bar("Teacher", len(todo), "answers") as bar:
            for start in range(0, len(todo), _BATCH):
                self._fetch(todo[start : start + _BATCH], bar)
        return [self._done[key] for key in keys]

    def _fetch(self, keys: list[bytes], bar: Any) -> None:
        def keep(index: int, answer: Completion) -> None:
            line = (keys[index], answer.text.encode(errors="replace"), answer.truncated)
            self._db.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", line)
            self._done[keys[index]] = answer
            bar.update()

        try:
            self._generator.generate([self._requests[key] for key in keys], self._sampling, keep)
        except ModelError as error:
            too_long = isinstance(error, ContextError)
            if not too_long:
                self._check_alive(error)
            if len(keys) == 1:
                reason = "too long for the teacher" if too_long else "the teacher gave no answer"
                self._done[keys[0]] = Unusable(reason, str(error))
                bar.update()
                return
            # One document is to blame: halve the rest until it is alone.
            left = [key for key in keys if key not in self._done]
            for half in filter(None, (left[: len(left) // 2], left[len(left) // 2 :])):
                self._fetch(half, bar)

    def _check_alive(self, error: ModelError) -> None:
        """Stop if the fault is not one document's but the teacher's, such as a spent quota."""
        try:
            self._generator.generate([_PROBE])
        except ModelError:
            kept = sum(isinstance(answer, Completion) for answer in self._done.values())
            resume = f" Answers kept so far: {kept}. Run the same command again to go on." if kept else ""
            raise ModelError(f"{error}{resume}") from error


def _load(model: ModelChoice, base_url: str | None, concurrency: int) -> tuple[Generator, str]:
    """The teacher, and what tells its answers from another's."""
    if model is not None and not isinstance(model, str | os.PathLike):
        return model, model.name
    if url := server_url(base_url):
        from outwright.models.server import ServerGenerator

        server = ServerGenerator(os.fspath(model) if model else None, url, concurrency=concurrency)
        return server, f"{url} {server.name}"
    from outwright.models.store import model_key

    generator = load_generator(model)
    return generator, model_key(generator.name, "generator")
