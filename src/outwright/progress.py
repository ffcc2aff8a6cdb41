"""Notes and progress. The library is silent until the `outwright` logger is set to INFO."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from tqdm import tqdm

log = logging.getLogger("outwright")

Watcher = Callable[[str, int, int], None]
"""Given what is being done, how much of it is done, and how much there is."""


@dataclass
class _Watch:
    watcher: Watcher
    latest: tuple[str, int, int] = ("", 0, 0)


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Tell `watcher` of the block's progress. It can stop the work by raising an exception."""
    token = _watch.set(_Watch(watcher))
    try:
        yield
    finally:
        _watch.reset(token)


def checkpoint() -> None:
    """Give the watcher a chance to stop the work."""
    if watch := _watch.get():
        watch.watcher(*watch.latest)


class _Bar(tqdm):
    def __init__(self, description: str, total: int, **options: Any) -> None:
        super().__init__(desc=description, total=total, **options)
        # It is looked up once, since a bar may be updated from other threads.
        self._watch, self._description = _watch.get(), description
        self.update(0)

    def update(self, n: int = 1) -> None:
        super().update(n)
        if self.disable:
            self.n += n  # A hidden bar doesn't count for itself.
        if self._watch:
            self._watch.latest = self._description, self.n, self.total
            self._watch.watcher(*self._watch.latest)


def progress_bar(description: str, total: int, unit: str) -> Any:
    """A bar on standard error, shown if that is a terminal and the work lasts over a second."""
    shown = log.isEnabledFor(logging.INFO)
    return _Bar(description, total, unit=f" {unit}", leave=False, delay=1, disable=None if shown else True)
