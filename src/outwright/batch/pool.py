"""Running items in worker processes, so that they use every core and a crash costs one item at most."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from outwright.batch.items import Item, Outcome
from outwright.batch.job import Job
from outwright.batch.sizing import Size
from outwright.progress import log


class _Worker:
    def __init__(self, job: Job, size: Size, events: "queue.SimpleQueue[tuple[_Worker, Any]]") -> None:
        self.items: dict[str, Item] = {}
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the process)
        # The job alone says whether there is a server, whatever a node's environment names.
        environment = os.environ | {"OMP_NUM_THREADS": str(size.threads), "OUTWRIGHT_BASE_URL": ""}
        command = [sys.executable, "-P", "-m", "outwright.batch.worker"]
        self._process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors, env=environment
        )
        threading.Thread(target=self._listen, args=[events], daemon=True).start()
        self._send((job, size.items_each))

    def start(self, item: Item) -> None:
        self.items[item.id] = item
        self._send(item)

    def _send(self, message: object) -> None:
        with suppress(OSError):  # If it has died, `_listen` says so.
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _listen(self, events: "queue.SimpleQueue[tuple[_Worker, Any]]") -> None:
        with suppress(EOFError, pickle.UnpicklingError), self._process.stdout as answers:
            while True:
                events.put((self, pickle.load(answers)))
        events.put((self, None))

    def cause_of_death(self) -> str:
        if (status := self._process.wait()) == -getattr(signal, "SIGKILL", 9):
            return "was killed, probably for lack of memory"
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 300))
        said = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"crashed ({signal.strsignal(-status) if status < 0 else said or status})"

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._errors.close()
        with suppress(OSError):
            self._process.stdin.close()


class Pool:
    """Workers start as they are needed, and keep their models until `close`."""

    def __init__(self, job: Job, size: Size) -> None:
        self._job, self._size = job, size
        self._workers: list[_Worker] = []
        self._events: queue.SimpleQueue[tuple[_Worker, Any]] = queue.SimpleQueue()
        self._lost: deque[tuple[Item, str]] = deque()
        self._notes: deque[str] = deque(maxlen=50)

    def run(self, items: Iterable[Item]) -> Iterator[Outcome]:
        """The outcomes, as they come."""
        for item in items:
            if item.error:
                yield item.failed(item.error)
                continue
            while not self._start(item):
                yield from self._wait()
                if self._lost:
                    yield from self._settle()
        yield from self._settle()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().close()

    def _start(self, item: Item) -> bool:
        # Two drafts of the same outline at once would share a journal, and change each other.
        if self._job.task == "write" and any(item.key == other.key for other in self._running()):
            return False
        worker = next((each for each in self._workers if len(each.items) < self._size.items_each), None)
        if not worker and len(self._workers) < self._size.processes:
            self._workers.append(worker := _Worker(self._job, self._size, self._events))
        if worker:
            worker.start(item)
        return worker is not None

    def _running(self) -> list[Item]:
        return [item for worker in self._workers for item in worker.items.values()]

    def _wait(self) -> Iterator[Outcome]:
        worker, message = self._events.get()
        if worker not in self._workers:
            return
        if isinstance(message, Outcome):
            del worker.items[message.id]
            yield message
        elif message is None:
            self._lost.extend((item, worker.cause_of_death()) for item in worker.items.values())
            self._workers.remove(worker)
            worker.close()
        elif message[1] not in self._notes:
            self._notes.append(message[1])
            log.log(message[0], "%s", message[1])

    def _drain(self) -> Iterator[Outcome]:
        while self._running():
            yield from self._wait()

    def _settle(self) -> Iterator[Outcome]:
        """Finish what is running. Then try each item whose worker died again, alone, to see if it is to blame."""
        yield from self._drain()
        suspects, self._lost = self._lost, deque()
        if suspects:
            log.warning("A worker %s. Its work is being tried again.", suspects[0][1])
            self.close()
        for item, _ in suspects:
            self._start(item)
            yield from self._drain()
            if self._lost:
                yield item.failed(f"The worker on this input {self._lost.pop()[1]}.", "model")
