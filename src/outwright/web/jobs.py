"""Running the library's work in turn, away from the event loop, for as long as someone waits for it."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from starlette.exceptions import HTTPException

from outwright.progress import log, watching

Event = dict[str, Any]
_PAUSE = 0.05
"""Seconds between deliveries, so that a fast model doesn't flood a client."""
_current: ContextVar["Job | None"] = ContextVar("job", default=None)


class _Cancelled(BaseException):
    """Not an `Exception`, so that nothing on the way out takes it for a fault to handle."""


class Job:
    """Made and awaited on the event loop, and run on a lane's thread."""

    def __init__(self, work: Callable[["Job"], Any]) -> None:
        self.result: Any = None
        self.error: BaseException | None = None
        self.notes: list[str] = []
        self.finished = asyncio.Event()
        self._work, self._loop = work, asyncio.get_running_loop()
        self._cancelled = False
        self._lock = threading.Lock()
        self._news: dict[object, Event] = {}
        self._progress: tuple[str, int, int] | None = None

    def tell(self, event: str, about: object = None, **fields: Any) -> None:
        """Leave news for the client, in place of any of this kind and subject that it hasn't yet taken."""
        with self._lock:
            self._news[event, about] = {"event": event, **fields}

    async def news(self) -> list[Event]:
        """What was told since the last call, after a short pause or as soon as the job ends."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.finished.wait(), _PAUSE)
        with self._lock:
            news, self._news = self._news, {}
        return list(news.values())

    def cancel(self) -> None:
        self._cancelled = True

    def run(self) -> None:
        _current.set(self)
        try:
            with watching(self._watch):
                self._watch("", 0, 0)
                self.result = self._work(self)
        except BaseException as error:  # A compiled library's panic must not end the lane's thread.
            self.error = error

    def finish(self) -> None:
        with suppress(RuntimeError):  # The server has already stopped.
            self._loop.call_soon_threadsafe(self.finished.set)

    def _watch(self, step: str, done: int, total: int) -> None:
        if self._cancelled:
            raise _Cancelled
        if self._progress != (step, done, total):
            self._progress = step, done, total
            self.tell("progress", step=step, done=done, total=total)


class Lane:
    """One job at a time: each uses every core, and a model's seed is shared by all who use it."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._jobs: deque[Job] = deque()
        """The first is running."""
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def __len__(self) -> int:
        return len(self._jobs)

    def submit(self, job: Job) -> None:
        with self._lock:
            if len(self._jobs) >= self._capacity:
                raise HTTPException(429, "The server is busy. Try again shortly.", {"Retry-After": "5"})
            self._jobs.append(job)
            self._tell_places()
            if len(self._jobs) == 1:
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def withdraw(self, job: Job) -> None:
        job.cancel()
        with self._lock:
            if job in self._jobs and job is not self._jobs[0]:
                self._jobs.remove(job)
                self._tell_places()

    def close(self, patience: float) -> None:
        for job in self._jobs.copy():
            job.cancel()
        if self._thread:
            self._thread.join(patience)

    def _run(self) -> None:
        is_more = True
        while is_more:
            job = self._jobs[0]
            job.run()
            # Its place is given up first, so that a client's next request never meets its last.
            with self._lock:
                self._jobs.popleft()
                self._tell_places()
                is_more = bool(self._jobs)
            job.finish()

    def _tell_places(self) -> None:
        for ahead, job in enumerate(self._jobs):
            if ahead:
                job.tell("queued", ahead=ahead)


def _note(record: logging.LogRecord) -> bool:
    """The library's notes go to the client whose work they are about, and not to the terminal."""
    if job := _current.get():
        message = record.getMessage()
        if record.levelno >= logging.WARNING:
            job.notes.append(message)
        job.tell("note", message, message=message, warning=record.levelno >= logging.WARNING)
    return job is None


log.addFilter(_note)
