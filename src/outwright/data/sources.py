"""The documents of a folder, a table or a hub data set, one record each."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outwright.data.dataset import Unusable
from outwright.document import Document
from outwright.errors import InputError
from outwright.reading import parse_text, read_document
from outwright.reading.folders import visible_files
from outwright.rows import Row, RowSource, cell_text, column_name, columns, describe_columns, read_rows

TEXT_COLUMNS = ("markdown", "article", "story", "text", "content", "document", "body", "paragraphs")
OUTLINE_COLUMNS = ("outline", "highlights", "summary", "points")
_DOCUMENT_SUFFIXES = ".md .markdown .txt .html .htm .mhtml .pdf .docx .epub .srt .vtt .sbv".split()
_TABLE_SUFFIXES = (".jsonl", ".json", ".csv", ".tsv", ".parquet")


@dataclass(frozen=True, slots=True)
class Record:
    id: str
    row: Row
    """The table's row; for a file, only its folder."""
    text_column: str = ""
    path: Path | None = None
    fault: str | None = None
    """Why `path` can't be opened."""

    def document(self) -> Document:
        try:
            if self.fault:
                raise InputError(self.fault)
            if self.path:
                if _is_table(self.path):
                    raise Unusable("a table, which is read only when named as the source")
                return read_document(self.path)
            text = self.text()
            if not text.strip():
                raise Unusable("no text")
            is_page = text.lstrip().startswith("<")
            return read_document(text.encode(), name=self.id) if is_page else parse_text(text)
        except Unusable:
            raise
        except InputError as error:
            raise Unusable("unreadable", str(error)) from error

    def text(self) -> str:
        value = self.row.get(self.text_column)
        pieces = value if isinstance(value, list) else [value]
        text = "\n\n".join(cell_text({self.text_column: piece}, self.text_column) for piece in pieces)
        # WritingPrompts spells its line breaks out.
        return text.replace(" <newline> ", "<newline>").replace("<newline>", "\n")

    def cell(self, *names: str) -> str:
        """The first of these cells that has text."""
        return next(filter(None, (cell_text(self.row, name).strip() for name in names)), "")


def read_records(source: RowSource, text_column: str | None, required: Sequence[str] = ()) -> list[Record]:
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on odd names)
            return _folder(path, text_column, required)
        if path.suffix.lower() in _DOCUMENT_SUFFIXES and os.path.isfile(path):  # noqa: PTH113
            return [Record(path.name, {}, path=path)]
    return _table(source, text_column, required)


def input_files(source: str) -> list[Path]:
    """The files that `source` is read from."""
    path = Path(source)
    if not os.path.isdir(path):  # noqa: PTH112
        return [path]
    return [file for file, fault in visible_files(path) if not (fault or _is_table(file))]


def _is_table(path: Path) -> bool:
    """In a folder of documents, this may be an earlier run's rows."""
    return any(suffix.lower() in _TABLE_SUFFIXES for suffix in path.suffixes[-2:])


def _folder(folder: Path, text_column: str | None, required: Sequence[str]) -> list[Record]:
    records = []
    for path, fault in sorted(visible_files(folder), key=lambda each: (each[0].parent, each[0].name)):
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
        row = {"category": name.rpartition("/")[0]} if "/" in name else {}
        records.append(Record(name, row, path=path, fault=fault))
    if not records:
        raise InputError(f"The folder {folder} holds no files.")
    if text_column or set(required) - {"category"}:
        raise InputError(f"{folder} is a folder of documents. Its only column is category, the subfolder.")
    return records


def _table(source: RowSource, text_column: str | None, required: Sequence[str]) -> list[Record]:
    rows = read_rows(source, [*required, *filter(None, [text_column])])
    found = columns(rows)
    column = column_name(text_column) if text_column else next((c for c in TEXT_COLUMNS if c in found), None)
    if column is None:
        raise InputError(
            f"No column holds the text. Call it article or text, or name it with --text-column. "
            f"{describe_columns(rows)}"
        )
    return [
        Record(cell_text(row, "id").strip() or f"row-{number}", row, column)
        for number, row in enumerate(rows, 1)
    ]
