"""Reading an outliner's rows: whole documents, passages with their headings, or the Alpaca form."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial

from outwright.data.dataset import Unusable
from outwright.errors import InputError
from outwright.outlines.markdown import to_markdown
from outwright.prompts.attributes import Attribute
from outwright.rows import Row, RowSource, cell_text, columns, describe_columns
from outwright.rows.outlines import cell_outline
from outwright.text.characters import as_typed
from outwright.text.language import detect_language
from outwright.training.splits import training_rows, usable

_FORMS = (("article", "outline"), ("passage", "heading"), ("passage", "point"), ("input", "output"))
_PHRASES = {
    "简洁凝练": "concise",
    "简洁关键": "concise",
    "丰富全面": "comprehensive",
    "详细全面": "comprehensive",
    "文学诗意": "literary",
}
_NEUTRAL_PHRASE = "真实客观"
"""The paper asks for both moderate and objective outlines with these words."""


@dataclass(frozen=True, slots=True)
class Sample:
    method: str
    text: str
    answer: str
    attributes: tuple[str, ...]
    """At most one of each kind, detail first."""
    language: str
    split: str
    document: str


def read_samples(
    source: RowSource, attributes: Mapping[str, Attribute], dropped: Counter[str]
) -> list[Sample]:
    """The usable rows of a file, a list or a folder from `outwright data`. `dropped` counts the rest."""
    rows = training_rows(source)
    if not any(set(form) <= set(columns(rows)) for form in _FORMS):
        raise InputError(
            "Rows need the columns article and outline; passage and heading; or input and output. "
            + describe_columns(rows)
        )
    return usable(_with_neutral_resolved(rows), partial(_sample, attributes), dropped)


def _with_neutral_resolved(rows: list[Row]) -> list[Row]:
    """The neutral phrase takes the kind of its article's other rows, or failing those, of the whole set's."""
    seen: defaultdict[str | None, set[str]] = defaultdict(set)
    for row in rows:
        for phrase, name in _PHRASES.items():
            if phrase in cell_text(row, "instruction"):
                seen[cell_text(row, "input")].add(name)
                seen[None].add(name)

    def resolved(row: Row) -> Row:
        company = seen[cell_text(row, "input")] or seen[None]
        return row | {"instruction": "moderate" if company - {"literary"} else "objective"}

    return [resolved(row) if _NEUTRAL_PHRASE in cell_text(row, "instruction") else row for row in rows]


def _sample(attributes: Mapping[str, Attribute], row: Row, split: str) -> Sample:
    for text_column, answer_column in _FORMS:
        if (text := cell_text(row, text_column).strip()) and (
            answer := as_typed(_answer(row, answer_column))
        ):
            break
    else:
        raise Unusable("no text, or no answer")
    method = "anchored" if text_column == "passage" else "direct"
    names = ["point"] if answer_column == "point" else _names(row, attributes)
    if method == "anchored":
        # The anchored method computes its detail, so the model is only ever asked for a style.
        names = [name for name in names if attributes[name].kind == "style"] or ["objective"]
        answer = " ".join(answer.split())
    if len({attributes[name].kind for name in names}) < len(names):
        raise InputError(f"{' and '.join(names)} are of one kind, and a row takes one detail and one style.")
    language = cell_text(row, "language").strip().lower()[:2] if method == "anchored" else ""
    names.sort(key=lambda name: attributes[name].kind)
    document = cell_text(row, "document") or cell_text(row, "id")
    return Sample(method, text, answer, tuple(names), language or _language(text), split, document)


_language = lru_cache(maxsize=64)(detect_language)


def _answer(row: Row, column: str) -> str:
    value = row.get(column)
    if isinstance(value, Mapping | list | tuple) or str(value).startswith("['"):
        return to_markdown(cell_outline(row, column))
    return cell_text(row, column)


def _names(row: Row, attributes: Mapping[str, Attribute]) -> list[str]:
    cells = (cell_text(row, column).strip().casefold() for column in ("detail", "style", "attribute"))
    names = list(dict.fromkeys(filter(None, cells)))
    for name in names:
        if name not in attributes:
            raise InputError(
                f"{name!r:.40} is not one of the attributes {', '.join(attributes)}. "
                "Define it, as an instruction and its opposite, under [attributes] in a --config file."
            )
    if names or not (instruction := cell_text(row, "instruction").strip()):
        return names
    words = set(re.findall(r"[\w-]+", instruction.casefold())) - {"point"}
    names = (
        [name for name, attribute in attributes.items() if attribute.instruction in instruction]
        or sorted({name for phrase, name in _PHRASES.items() if phrase in instruction})
        or [name for name in attributes if name in words]
    )
    if not names:
        raise InputError(
            f"The instruction {instruction!r:.80} asks for no known attribute. "
            "Define it, with its opposite, under [attributes] in a --config file."
        )
    return names
