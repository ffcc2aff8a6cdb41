"""Studies and their ratings, in one SQLite file that any number of threads and processes may share."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import platformdirs

from outwright.errors import InputError, OutwrightError
from outwright.files import StrPath
from outwright.inputs import one_of
from outwright.ratings.questions import QUESTIONS, SCALE
from outwright.ratings.study import Study, rater_name, read_study

VERSION = 1
"""Of the tables, of the exported rows, and of how an output's id is made."""
_APPLICATION_ID = 0x4F757477
_LAYOUT = (
    "CREATE TABLE studies (id TEXT PRIMARY KEY, name TEXT, task TEXT, outputs INTEGER, rows TEXT)",
    "CREATE TABLE ratings (output TEXT, rater TEXT, question TEXT, score INTEGER NOT NULL, time TEXT, "
    "PRIMARY KEY (output, rater, question))",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)


@dataclass(frozen=True, slots=True)
class Rating:
    output: str
    rater: str
    question: str
    score: int
    time: str


class RatingStore:
    """A rater has one score for each question on each output. Giving it again replaces it."""

    def __init__(self, path: StrPath | None = None) -> None:
        self.path = Path(path or platformdirs.user_data_path("outwright") / "ratings.sqlite")
        self._latest: Study | None = None

    def add(self, study: Study) -> None:
        rows = json.dumps([output.row for output in study.outputs.values()], default=str)
        with self._opened() as database:
            values = (study.id, study.name, study.task, len(study.outputs), rows)
            database.execute("INSERT OR REPLACE INTO studies VALUES (?, ?, ?, ?, ?)", values)
        self._latest = study

    def studies(self) -> list[dict[str, Any]]:
        """The id, name, task and number of outputs of each study, newest first."""
        if not self.path.exists():
            return []
        with self._opened() as database:
            found = database.execute("SELECT id, name, task, outputs FROM studies ORDER BY rowid DESC")
            return [dict(row) for row in found]

    def study(self, id: str) -> Study:
        if (study := self._latest) is None or study.id != id:
            with self._opened() as database:
                row = database.execute("SELECT name, rows FROM studies WHERE id = ?", (id,)).fetchone()
            if row is None:
                raise InputError(f"There is no study {id!r:.40}. Add its file of outputs first.")
            study = self._latest = read_study(json.loads(row["rows"]), row["name"])
        return study

    def rate(self, study: Study, output: str, rater: str, question: str, score: int) -> Rating:
        """The rating is on the disk when this returns."""
        one_of("The question", question, list(QUESTIONS[study.task]))
        if type(score) is not int or not 1 <= score <= len(SCALE):
            raise InputError(f"A score must be a whole number from 1 to {len(SCALE)}, not {score!r}.")
        now = datetime.now(UTC).isoformat(timespec="seconds")
        values = (study.output(output).id, rater_name(rater), question, score, now)
        with self._opened() as database:
            database.execute("INSERT OR REPLACE INTO ratings VALUES (?, ?, ?, ?, ?)", values)
        return Rating(*values)

    def ratings(self, study: Study, rater: str | None = None) -> list[Rating]:
        name = None if rater is None else rater_name(rater)
        with self._opened() as database:
            query = "SELECT * FROM ratings WHERE :name IS NULL OR rater = :name ORDER BY 1, 2, 3"
            found = database.execute(query, {"name": name})
            return [Rating(*row) for row in found if row["output"] in study.outputs]

    def export(self, study: Study) -> list[dict[str, Any]]:
        """A row for each rating, with its system and the `id` of the row that was rated."""
        return [
            {
                "version": VERSION,
                "id": study.outputs[rating.output].row.get("id"),
                "system": study.outputs[rating.output].system,
                **{name: getattr(rating, name) for name in ("output", "rater", "question", "score", "time")},
            }
            for rating in self.ratings(study)
        ]

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.row_factory = sqlite3.Row
                database.execute("BEGIN IMMEDIATE")
                self._check_layout(database)
                yield database
        except (OSError, sqlite3.Error) as error:
            raise OutwrightError(
                f"Can't keep ratings in {self.path}: {error}. Name another file with --ratings."
            ) from error

    def _check_layout(self, database: sqlite3.Connection) -> None:
        application, version, changes = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        if not (application or changes):
            for statement in _LAYOUT:
                database.execute(statement)
        elif application != _APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        elif version != VERSION:
            raise OutwrightError(
                f"The ratings in {self.path} are version {version}, but only {VERSION} can be read. "
                "Upgrade Outwright."
            )
