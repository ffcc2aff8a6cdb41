"""How many requests a server is sent at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_SUCCESSES_TO_WIDEN = 25


class Cancelled(Exception):
    """The batch was given up, so this request's answer is no longer wanted."""


class Throttle:
    """A limit on requests in flight, which falls when the server is busy and slowly recovers."""

    def __init__(self, most: int) -> None:
        self.most = self._limit = most
        self._active = self._successes = 0
        self._changed = threading.Condition()

    @contextmanager
    def slot(self, halted: threading.Event) -> Iterator[None]:
        with self._changed:
            while self._active >= self._limit and not halted.is_set():
                self._changed.wait(0.1)
            if halted.is_set():
                raise Cancelled
            self._active += 1
        try:
            yield
        finally:
            with self._changed:
                self._active -= 1
                self._changed.notify_all()

    def narrow(self) -> bool:
        """Note, from inside a slot, that the server was busy. False if the request was already alone."""
        with self._changed:
            previous, self._successes = self._limit, 0
            self._limit = max(1, min(self._limit, self._active - 1))
            return self._limit < previous

    def succeed(self) -> None:
        with self._changed:
            self._successes += 1
            if self._successes >= _SUCCESSES_TO_WIDEN:
                self._limit, self._successes = min(self.most, self._limit + 1), 0
