"""Built rows, with an account of what was left out or changed."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from outwright.errors import InputError
from outwright.files import StrPath, check_output, write_file
from outwright.outlines.markdown import one_line
from outwright.rows import Row, write_rows
from outwright.rows.output import check_rows_name

SPLITS = ("train", "dev", "test")
_FOLDER_FILES = (*(f"{split}.jsonl" for split in SPLITS), "report.json")


@dataclass(frozen=True, slots=True)
class Dropped:
    id: str
    reason: str
    detail: str = ""


@dataclass
class Dataset:
    rows: list[Row] = field(default_factory=list)
    read: int = 0
    """How many documents the source held."""
    dropped: list[Dropped] = field(default_factory=list)
    """The documents that gave no rows."""
    changes: Counter[str] = field(default_factory=Counter)
    """How often each thing was done to a document that was kept, such as cutting it."""

    def drop(self, id_: str, reason: str, detail: str = "") -> None:
        self.dropped.append(Dropped(id_, reason, detail))

    def split(self, name: str) -> list[Row]:
        return [row for row in self.rows if row["split"] == name]

    def report(self) -> Row:
        return {
            "documents": {"read": self.read, "kept": self.read - len(self.dropped)},
            "rows": {name: len(self.split(name)) for name in SPLITS},
            "labelled_by": dict(Counter(row["labelled_by"] for row in self.rows)),
            "changes": dict(+self.changes),
            "reasons": dict(Counter(dropped.reason for dropped in self.dropped).most_common()),
            "dropped": [asdict(dropped) for dropped in self.dropped],
        }

    def summary(self) -> str:
        """The report in a few lines."""
        report = self.report()
        sizes = ", ".join(f"{count:,} {name}" for name, count in report["rows"].items() if count)
        lines = [f"{len(self.rows):,} rows from {report['documents']['kept']:,} of {self.read:,} documents"]
        lines[0] += f": {sizes}." if sizes else "."
        for reason, count in report["reasons"].items():
            first = next(dropped for dropped in self.dropped if dropped.reason == reason)
            example = one_line(f"{first.id}: {first.detail}" if first.detail else first.id)[:200]
            lines.append(f"{count:>7,} dropped: {reason} ({'such as ' * (count > 1)}{example})")
        lines += [f"{count:>7,} {change}" for change, count in report["changes"].items()]
        return "\n".join(lines)

    def save(self, path: StrPath) -> None:
        """Write all rows to a file; or to a folder, a file for each split and report.json with every drop."""
        if _names_folder(path):
            self._save_folder(path)
        else:
            write_rows(path, self.rows)

    def _save_folder(self, folder: StrPath) -> None:
        try:
            Path(folder).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"Can't make the folder {folder}: {error.strerror or error}.") from error
        for name in SPLITS:
            path = Path(folder, f"{name}.jsonl")
            # An earlier run's file must not outlive its split.
            if (rows := self.split(name)) or path.exists():
                write_rows(path, rows)
        write_file(
            Path(folder, "report.json"), json.dumps(self.report(), ensure_ascii=False, indent=2) + "\n"
        )


def check_destination(path: StrPath, inputs: Sequence[StrPath]) -> None:
    """Refuse a place that `Dataset.save` can't write, or that is an input, before any work is spent."""
    if Path(path).is_dir():
        for name in _FOLDER_FILES:
            check_output(Path(path, name), inputs)
    else:
        check_output(path, inputs)
        check_rows_name(path)


def _names_folder(path: StrPath) -> bool:
    target = Path(path)
    return (
        target.is_dir() or os.fspath(path).endswith(("/", os.sep)) or not (target.suffix or target.exists())
    )


class Unusable(InputError):
    """One document can't give rows. The run goes on without it."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail
