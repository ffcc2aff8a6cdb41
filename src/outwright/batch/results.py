"""A batch's output file, which is also its whole record of progress."""

import itertools
import json
import os
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from outwright.batch.items import Item, Outcome, Task
from outwright.errors import InputError
from outwright.files import replacing
from outwright.progress import log
from outwright.rows.output import json_lines

VERSION = 1
_OPENING = b'{"batch_version": '
_TABLES = """
    CREATE TABLE lines (id TEXT, key TEXT, start INTEGER, ok INTEGER, PRIMARY KEY (id, key));
    CREATE TABLE inputs (id TEXT PRIMARY KEY, number INTEGER, key TEXT, waiting INTEGER);
    CREATE TABLE waiting (item BLOB);
"""
_ANOTHER_NAME = "Give another name for the output, or delete it."


def holds_results(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_OPENING)) == _OPENING
    return False


@contextmanager
def open_results(path: Path, task: Task) -> Iterator["Results"]:
    """Claim `path`, which must be new, empty or written by a batch of the same task."""
    lock = FileLock(path.with_name(f".{path.name[:60]}.lock"))
    try:
        # With no name, SQLite keeps its tables in a temporary file, so memory doesn't grow with them.
        with lock.acquire(blocking=False), closing(sqlite3.connect("")) as index:
            try:
                yield Results(path, task, index)
            finally:
                with suppress(OSError):
                    Path(lock.lock_file).unlink()
    except Timeout:
        raise InputError(f"Another batch is writing {path}. Wait for it, or give another name.") from None
    except sqlite3.OperationalError as error:
        raise InputError(f"Can't list the inputs: {error}. Set TMPDIR to a folder with room.") from error
    except OSError as error:
        raise InputError(
            f"Can't write {path}: {error.strerror or error}. Once it can be, the same command carries on."
        ) from error


class Results:
    """Lines are appended as they come. `finish` leaves one for each input, in order."""

    def __init__(self, path: Path, task: Task, index: sqlite3.Connection) -> None:
        self._path, self._task, self._index = path, task, index
        index.executescript(_TABLES)
        if path.exists():
            with path.open("rb") as file:
                self._read(file)

    def _read(self, file: IO[bytes]) -> None:
        start = 0
        # A large file of another kind may have no line breaks.
        first = file.read(1000).lstrip(b"\xef\xbb\xbf \r\n")
        if (
            first
            and b'"batch_version"' not in first
            and not _OPENING.startswith(first.rstrip(b"\0") or first)
        ):
            raise self._foreign()
        file.seek(0)
        for line in file:
            if record := self._record(line):
                self._note(record["id"], record["key"], start, "error" not in record)
            start += len(line)

    def _record(self, line: bytes) -> dict[str, Any] | None:
        """None for a line that is blank, or that a kill or a power cut broke off."""
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            if _OPENING.startswith(line.rstrip(b"\0\r\n")[: len(_OPENING)]) or not line.strip():
                return None
            raise self._foreign() from None
        if not isinstance(record, dict) or type(version := record.get("batch_version")) is not int:
            raise self._foreign()
        if version > VERSION:
            raise InputError(
                f"{self._path} is version {version}, but only {VERSION} can be read. Upgrade Outwright."
            )
        if not all(isinstance(record.get(name), str) for name in ("task", "id", "key")):
            raise self._foreign()
        if record["task"] != self._task:
            raise InputError(f"{self._path} holds the results of `batch {record['task']}`. {_ANOTHER_NAME}")
        return record

    def _foreign(self) -> InputError:
        return InputError(f"{self._path} holds something other than a batch's results. {_ANOTHER_NAME}")

    def _note(self, id_: str, key: str, start: int, ok: bool) -> None:
        self._index.execute("REPLACE INTO lines VALUES (?, ?, ?, ?)", (id_, key, start, ok))

    def _one(self, query: str, *values: object) -> Any:
        return (self._index.execute(query, values).fetchone() or [None])[0]

    def plan(self, items: Iterable[tuple[int, Item]]) -> tuple[int, int]:
        """Take in every input, and say how many there are and how many are done already."""
        total = kept = 0
        for number, item in items:
            if (earlier := self._one("SELECT number FROM inputs WHERE id = ?", item.id)) is not None:
                raise InputError(
                    f"Rows {earlier} and {number} have the same id, {item.id!r:.80}. "
                    "Make the ids unique, or name another column with --id-column."
                )
            waiting = None
            if self._one("SELECT ok FROM lines WHERE id = ? AND key = ?", item.id, item.key):
                kept += 1
            else:
                waiting = self._index.execute(
                    "INSERT INTO waiting VALUES (?)", [pickle.dumps(item)]
                ).lastrowid
            self._index.execute(
                "INSERT INTO inputs VALUES (?, ?, ?, ?)", (item.id, number, item.key, waiting)
            )
            total += 1
        if not total:
            raise InputError("There is nothing to do: the input holds no files or rows.")
        has_results = self._one("SELECT 1 FROM lines WHERE ok")
        if has_results and not self._one("SELECT 1 FROM lines JOIN inputs USING (id)"):
            raise InputError(f"{self._path} holds the results of other inputs. {_ANOTHER_NAME}")
        return total, kept

    def waiting(self) -> Iterator[Item]:
        query = "SELECT waiting FROM inputs WHERE waiting IS NOT NULL ORDER BY number, id"
        for (row,) in self._index.execute(query):
            yield pickle.loads(self._one("SELECT item FROM waiting WHERE rowid = ?", row))

    def was_tried(self, outcome: Outcome) -> bool:
        return bool(self._one("SELECT 1 FROM lines WHERE id = ? AND key = ?", outcome.id, outcome.key))

    def add(self, outcome: Outcome) -> None:
        record = {"batch_version": VERSION, "task": self._task, "id": outcome.id, "key": outcome.key}
        line = json_lines([record | outcome.fields]).encode(errors="backslashreplace")
        with self._path.open("a+b") as file:
            if file.tell():
                file.seek(-1, os.SEEK_END)
                file.write(b"" if file.read(1) == b"\n" else b"\n")
            start = file.seek(0, os.SEEK_END)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._note(outcome.id, outcome.key, start, outcome.blame is None)

    def finish(self) -> None:
        gone = "FROM lines WHERE ok AND id NOT IN (SELECT id FROM inputs JOIN lines USING (id, key) WHERE ok)"
        if count := self._one(f"SELECT count(DISTINCT id) {gone}"):
            # They may have taken hours, and a narrower --include or a lost server is all it takes.
            names = (self._path.with_suffix(f".removed{number}.jsonl") for number in itertools.count(1))
            aside = next(name for name in names if not os.path.lexists(name))
            self._copy(f"SELECT max(start) {gone} GROUP BY id ORDER BY id", aside)
            log.warning(
                "Results of inputs that are gone or now fail (%d) were moved to %s.", count, aside.name
            )
        self._copy("SELECT start FROM inputs JOIN lines USING (id, key) ORDER BY number, id", self._path)

    def _copy(self, starts: str, target: Path) -> None:
        with replacing(target) as scratch, self._path.open("rb") as old, scratch.open("wb") as new:
            for (start,) in self._index.execute(starts):
                old.seek(start)
                new.write(old.readline().removeprefix(b"\xef\xbb\xbf").rstrip() + b"\n")
            new.flush()
            os.fsync(new.fileno())
