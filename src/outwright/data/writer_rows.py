"""Rows for a writer: CDM (news) and WPOG (stories), with the filters of Li et al., EACL 2024."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from outwright.data.articles import text_of
from outwright.data.build import Build, Item, Options
from outwright.data.dataset import Dataset, Unusable
from outwright.data.sources import OUTLINE_COLUMNS, Record
from outwright.data.tokens import PAPER_TOKENIZER, count_tokens
from outwright.document import Document
from outwright.errors import InputError
from outwright.metrics.following import copy_rate
from outwright.prompts.teacher import summary_request
from outwright.rows import RowSource, column_name, columns, describe_columns
from outwright.rows.outlines import answer_points, cell_points
from outwright.text.words import count_words

OPENING_WORDS = 8
MIN_WORDS, MAX_SENTENCES, MAX_TOKENS = 64, 40, 1024
_FORUM_TAG = re.compile(r"^\s*\[ ?[A-Za-z]{2} ?\]\s*")
_WORDS_PER_POINT = 100
_COPIED = "outlines mostly copied from their text, which teaches pasting: try a larger teacher"


@dataclass(frozen=True, slots=True)
class _Piece:
    opening: str
    text: str
    points: list[str]
    language: str


Select = Callable[[Record, Document, Counter[str]], tuple[str, str]]


def build_news(
    source: RowSource,
    *,
    min_words: int = MIN_WORDS,
    max_sentences: int = MAX_SENTENCES,
    outline_column: str | None = None,
    **options: Any,
) -> Dataset:
    """Highlights as the outline, and the text from its first sentence of more than 7 words, the opening."""
    if max_sentences < 1:
        raise InputError(f"The most sentences to keep must be 1 or more, not {max_sentences}.")

    def select(_: Record, document: Document, changes: Counter[str]) -> tuple[str, str]:
        sentences = document.sentences
        first = next((i for i, s in enumerate(sentences) if count_words(s.plain) >= OPENING_WORDS), None)
        chosen = range(first or 0, len(sentences))[:max_sentences]
        text = text_of(document, chosen)
        if count_words(text) < min_words:
            raise Unusable(f"under {min_words} words")
        if first is None:
            raise Unusable(f"no sentence of more than {OPENING_WORDS - 1} words to open with")
        changes["texts start after a byline or other short sentence"] += first > 0
        changes[f"texts cut at {max_sentences} sentences"] += chosen.stop < len(sentences)
        return text_of(document, [first]), text

    return _build(source, Options(**options), "news", select, outline_column)


def build_stories(
    source: RowSource,
    *,
    max_tokens: int = MAX_TOKENS,
    tokenizer: str = PAPER_TOKENIZER,
    outline_column: str | None = None,
    **options: Any,
) -> Dataset:
    """Whole stories. The opening is the row's writing prompt, or else the story's first sentence."""

    def select(record: Record, document: Document, _: Counter[str]) -> tuple[str, str]:
        text = text_of(document, range(len(document.sentences)))
        # No token is under a byte, so a short story needs no tokenizer.
        if len(text.encode()) + 2 > max_tokens and count_tokens(text, tokenizer) > max_tokens:
            raise Unusable(f"over {max_tokens:,} tokens")
        return _FORUM_TAG.sub("", record.cell("opening", "prompt")) or text_of(document, [0]), text

    return _build(source, Options(**options), "story", select, outline_column)


def _build(
    source: RowSource, options: Options, kind: str, select: Select, outline_column: str | None
) -> Dataset:
    build = Build(source, options, dev=0.1, test=0.1)
    column = _outline_column(build, outline_column)

    def read(record: Record, changes: Counter[str]) -> _Piece:
        document = record.document()
        opening, text = select(record, document, changes)
        points = _given_points(record, column, document.language)
        if not points and not build.has_teacher:
            raise Unusable("no outline, and no teacher to write one")
        cleaned = [build.clean(point) for point in points]
        return _Piece(build.clean(opening), build.clean(text, changes), cleaned, document.language)

    def add_row(item: Item[_Piece], points: list[str], labeller: str) -> None:
        opening, text = item.content.opening, item.content.text
        item.rows.append(
            {"kind": kind, "labelled_by": labeller, "opening": opening, "outline": points, "text": text}
        )

    items = build.prepare(read)
    for item in items:
        if item.content.points:
            labeller = build.labeller(item.record, "author" if column == "highlights" else "source")
            add_row(item, item.content.points, labeller)
        else:
            item.failure = build.teacher.language_fault(item.content.language)
    if unlabelled := [item for item in items if not item.rows and not item.failure]:
        requests = [
            summary_request(i.content.text, _point_count(i.content), i.content.language) for i in unlabelled
        ]
        for item, answer in zip(unlabelled, build.teacher.ask(requests, _read_points), strict=True):
            if isinstance(answer, Unusable):
                item.failure = answer
            else:
                add_row(item, answer, build.teacher.label)
                item.changes[_COPIED] += copy_rate(answer, item.content.text) > 50
    return build.finish(items)


def _outline_column(build: Build, named: str | None) -> str:
    rows = [record.row for record in build.records]
    found = [column for column in columns(rows) if column != build.records[0].text_column]
    if named and column_name(named) not in found:
        raise InputError(f"There is no column named {named}. {describe_columns(rows)}")
    column = column_name(named) if named else next((c for c in OUTLINE_COLUMNS if c in found), "")
    if not column and not build.has_teacher:
        remedy = (
            ""
            if build.records[0].path
            else f", or a column with --outline-column. {describe_columns(rows)[:-1]}"
        )
        raise InputError(f"The source has no outlines. Name a teacher with --model or --base-url{remedy}.")
    return column


def _given_points(record: Record, column: str, language: str) -> list[str]:
    try:
        points = cell_points(record.row, column, language)
    except InputError as error:
        raise Unusable("a malformed outline", str(error)) from error
    # CNN/DailyMail sets its full stops apart.
    return [re.sub(r" \.$", ".", point) for point in points]


def _point_count(piece: _Piece) -> int:
    return min(7, max(3, round(count_words(piece.text) / _WORDS_PER_POINT)))


def _read_points(answer: str) -> list[str]:
    points = list(dict.fromkeys(answer_points(answer)))
    if len(points) < 2:
        raise InputError(f"it has under two points: {answer[:80]!r}")
    return points
