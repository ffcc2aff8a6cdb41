"""The papers' statistics of a data set: TKPO's Table 4 and Figs. 5 to 8, and the writing paper's Table 2."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median

from outwright.data.dataset import SPLITS
from outwright.data.sources import OUTLINE_COLUMNS, TEXT_COLUMNS
from outwright.data.tokens import PAPER_TOKENIZER, count_tokens
from outwright.errors import InputError
from outwright.files import StrPath
from outwright.inputs import one_of
from outwright.metrics.overlap import outline_size
from outwright.metrics.samples import Sample, Settings, set_languages
from outwright.metrics.tables import aligned
from outwright.outlines.tree import DETAILS, STYLES
from outwright.progress import log
from outwright.rows import (
    Row,
    RowSource,
    cell_text,
    column_name,
    columns,
    describe_columns,
    listed_names,
    read_rows,
)
from outwright.rows.outlines import cell_outline, claims
from outwright.text.words import count_words

FORMATS = ("table", "json")
Figures = dict[str, float]
_ORDER = {name: place for place, name in enumerate((*DETAILS, *STYLES, *SPLITS))}
_COUNTED = ("split", "labelled_by", "category")
_SHOWN_COUNTS = 8


@dataclass(frozen=True, slots=True)
class Statistics:
    tables: dict[str, dict[str, list[Figures]]]
    """For each kind of row and each group, every row's figures."""
    counts: dict[str, Counter[str]]
    """How many rows have each split, labeller and category."""

    def to_dict(self) -> Row:
        tables = {
            title: {
                label: {"rows": len(rows)} | {name: _summary(values) for name, values in series(rows).items()}
                for label, rows in groups.items()
            }
            for title, groups in self.tables.items()
        }
        return {"tables": tables, "counts": {name: dict(c.most_common()) for name, c in self.counts.items()}}

    def render(self, format: str = "table") -> str:
        one_of("format", format, FORMATS)
        if format == "json":
            return json.dumps(self.to_dict(), ensure_ascii=False, indent=2) + "\n"
        parts = []
        for title, groups in self.tables.items():
            names = columns(row for rows in groups.values() for row in rows)
            lines = [[f"{title} (means)", "rows", *(name.replace("_", " ") for name in names)]]
            for label, rows in groups.items():
                means = {name: f"{fmean(values):,.2f}" for name, values in series(rows).items()}
                lines.append([label, f"{len(rows):,}", *(means.get(name, "n/a") for name in names)])
            parts.append(aligned(lines))
        for name, counts in self.counts.items():
            lines = [[value, f"{count:,}"] for value, count in counts.most_common(_SHOWN_COUNTS)]
            if rest := counts.most_common()[_SHOWN_COUNTS:]:
                lines.append([f"{len(rest)} more", f"{sum(count for _, count in rest):,}"])
            parts.append(aligned([[name.replace("_", " "), "rows"], *lines]))
        return "\n".join(parts)

    def plot(self, path: StrPath) -> None:
        """Save a histogram of each figure, by group, and the share of each category."""
        from outwright.data.histograms import save_histograms

        save_histograms(self, path)


def series(rows: Iterable[Figures]) -> dict[str, list[float]]:
    values = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            values[name].append(value)
    return values


def statistics(
    source: RowSource,
    *,
    by: str | Sequence[str] = (),
    ote: bool = False,
    ote_model: str | None = None,
    tokenizer: str = PAPER_TOKENIZER,
) -> Statistics:
    """Describe rows, or a folder of splits. Outlines are grouped by detail and style, and texts by split."""
    keys = [column_name(key) for key in listed_names(by)]
    rows = [row for part in _parts(source) for row in read_rows(part, keys)]
    entropies = _entropies(rows, ote_model) if ote or ote_model else {}
    tables: defaultdict[str, defaultdict[tuple[str, ...], list[Figures]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for index, row in enumerate(rows):
        title, default_keys, figures = _measure(row, tokenizer)
        values = tuple(filter(None, (cell_text(row, key) for key in keys or default_keys)))
        tables[title][values].append(figures | entropies.get(index, {}))
    counts = {name: Counter(filter(None, (cell_text(row, name) for row in rows))) for name in _COUNTED}
    return Statistics(
        {
            title: {", ".join(key) or "all": groups[key] for key in sorted(groups, key=_rank)}
            for title, groups in tables.items()
        },
        {name: count for name, count in counts.items() if count},
    )


def _parts(source: RowSource) -> list[RowSource]:
    if isinstance(source, str | Path) and Path(source).is_dir():
        files: list[RowSource] = [
            p for s in SPLITS if (p := Path(source, f"{s}.jsonl")).is_file() and p.stat().st_size
        ]
        if not files:
            raise InputError(
                f"{source} holds no train.jsonl, dev.jsonl or test.jsonl. Build rows from it first."
            )
        return files
    return [source]


def _measure(row: Row, tokenizer: str) -> tuple[str, tuple[str, ...], Figures]:
    """The row's table, what that is grouped by, and the row's figures."""
    if row.get("passage"):
        sizes = {
            "passage_words": cell_text(row, "passage"),
            "answer_words": cell_text(row, _answer_column(row)),
        }
        return "Passages", ("task", "style"), {name: count_words(text) for name, text in sizes.items()}
    column = next((name for name in (*TEXT_COLUMNS, "input") if row.get(name) is not None), None)
    if column is None:
        raise InputError(f"A row has no article or text to describe. {describe_columns([row])}")
    text = cell_text(row, column)
    outline_column = next((name for name in (*OUTLINE_COLUMNS, "output") if row.get(name)), None)
    if outline_column is None:
        return "Documents", ("split",), {"words": count_words(text)}
    outline = cell_outline(row, outline_column)
    words, headings = outline_size(outline)
    if row.get("detail") or row.get("style") or outline_column == "output":
        figures = {"article_words": count_words(text), "outline_words": words, "headings": headings}
        return (
            "Outlines",
            ("detail", "style", "instruction"),
            {**figures, "words_per_heading": words / max(1, headings)},
        )
    points = claims(outline)
    return "Texts", ("split",), {
        "text_words": count_words(text),
        "text_tokens": count_tokens(text, tokenizer),
        "points": len(points),
        "outline_words": words,
        "outline_tokens": count_tokens(" ".join(points), tokenizer),
    }  # fmt: skip


def _answer_column(row: Row) -> str:
    return "point" if row.get("task") == "point" else "heading"


def _entropies(rows: Sequence[Row], model: str | None) -> dict[int, Figures]:
    from outwright.metrics.entropy import measure_entropy

    samples = [
        Sample({"article": row["article"], "prediction": row["outline"]}, index + 1)
        for index, row in enumerate(rows)
        if row.get("article") and row.get("outline")
    ]
    if not samples:
        raise InputError(f"OTE needs the columns article and outline. {describe_columns(rows)}")
    set_languages(samples, None)
    measure = measure_entropy(samples, Settings(ote_model=model))["ote"]
    log.info("OTE: %s %s", measure.signature, measure.note or "")
    table = measure.statistics(range(len(samples))).tolist()
    return {
        s.number - 1: {"OTE": value} for s, (value, defined) in zip(samples, table, strict=True) if defined
    }


def _rank(values: tuple[str, ...]) -> list[tuple[int, str]]:
    return [(_ORDER.get(value, len(_ORDER)), value) for value in values]


def _summary(values: Sequence[float]) -> Figures:
    return {"mean": fmean(values), "median": median(values), "min": min(values), "max": max(values)}
