"""A worker process. It reads pickles from standard input, first its job and then items, and answers in kind."""

import logging
import os
import pickle
import sys
import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace

from outwright.batch.items import Item
from outwright.batch.job import Runner
from outwright.progress import log

_warnings: ContextVar[list[str]] = ContextVar("warnings")


class _Notes(logging.Handler):
    """A warning goes with its item. Other notes, such as of a download, are sent at once."""

    def __init__(self, send: Callable[[object], None]) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING and (warnings := _warnings.get(None)) is not None:
            warnings.append(record.getMessage())
        else:
            self._send((record.levelno, record.getMessage()))


def main() -> None:
    # Whatever a library prints must not get among the pickles.
    answers, sending = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)

    def send(message: object) -> None:
        with sending:
            pickle.dump(message, answers)
            answers.flush()

    def work(item: Item) -> None:
        try:
            _warnings.set([])
            outcome = run(item)
            # The engine's rounding depends on the prefixes that it has kept, so each item starts with none.
            if engine := sys.modules.get("outwright.models.engine"):
                engine.close_engines()
            send(replace(outcome, warnings=tuple(_warnings.get())))
        except BaseException as error:  # Such as a panic in Rust. The batch must not be left waiting.
            print(repr(error), file=sys.stderr, flush=True)
            os._exit(1)

    log.handlers, log.propagate = [_Notes(send)], False
    log.setLevel(logging.INFO)
    run = Runner(*pickle.load(sys.stdin.buffer))
    try:
        while True:
            threading.Thread(target=work, args=[pickle.load(sys.stdin.buffer)], daemon=True).start()
    finally:
        # The input ends when the batch does, even by a kill, so no worker outlives it.
        os._exit(0)


if __name__ == "__main__":
    main()
