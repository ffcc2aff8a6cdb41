"""Reading a writer's rows: an opening, an outline and a text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from outwright.data.dataset import Unusable
from outwright.errors import InputError
from outwright.outlines.limits import MAX_POINTS
from outwright.rows import Row, RowSource, cell_text, columns, describe_columns
from outwright.rows.outlines import cell_points
from outwright.text.characters import as_typed
from outwright.text.language import detect_language
from outwright.text.sentences import sentence_spans, unwrap
from outwright.text.words import WORD
from outwright.training.splits import hold_out, training_rows, usable

MOST_CHARACTERS = 1_000_000


@dataclass(frozen=True, slots=True)
class Text:
    points: tuple[str, ...]
    text: str
    opening: str
    """What the model is given: the text's own start, a writing prompt, or nothing."""
    given: int
    """How many of the text's characters the opening is."""
    ends: tuple[int, ...]
    """Where each sentence ends. An opening that is in the text counts as one."""
    language: str
    split: str
    document: str

    @property
    def sentences(self) -> list[str]:
        return [unwrap(self.text[first:end]) for first, end in pairwise((0, *self.ends))]

    def snippets(self, starts: Sequence[int]) -> list[str]:
        """The text, cut before the sentences `starts`. Each piece keeps the white space before it."""
        edges = [0, *(self.ends[start - 1] for start in starts[1:]), len(self.text)]
        return [self.text[first:end] for first, end in pairwise(edges)]

    def answers(self, starts: Sequence[int]) -> list[str]:
        """The snippets as the model is to write them, after the opening."""
        first, *rest = self.snippets(starts)
        return [first[self.given :] if self.given else ("\n\n" if self.opening else " ") + first, *rest]


def read_texts(
    data: RowSource, dev: RowSource | None, dev_size: int, seed: int, dropped: Counter[str]
) -> list[Text]:
    """The usable rows, each with its split. `dropped` counts the rest."""
    texts = _read(data, dropped)
    if dev is not None:
        texts += [replace(each, split="dev") for each in _read(dev, dropped)]
    texts = hold_out(texts, dev_size, seed)
    held = {each.text for each in texts if each.split == "dev"}
    kept = [each for each in texts if each.split == "dev" or each.text not in held]
    if len(kept) < len(texts):
        dropped["its text is in the dev split too"] += len(texts) - len(kept)
    return kept


def _read(source: RowSource, dropped: Counter[str]) -> list[Text]:
    rows = training_rows(source)
    if not {"outline", "text"} <= set(columns(rows)):
        raise InputError(
            f"Rows need the columns outline and text, and may have opening. {describe_columns(rows)} "
            "`outwright data news` and `outwright data stories` make such rows."
        )
    return usable(rows, _text, dropped)


def _text(row: Row, split: str) -> Text:
    text, opening = as_typed(cell_text(row, "text")), as_typed(cell_text(row, "opening"))
    if len(text) > MOST_CHARACTERS:
        raise Unusable(f"over {MOST_CHARACTERS:,} characters")
    language = detect_language(text)
    points = cell_points(row, "outline", language)
    if not points or not text:
        raise Unusable("no outline, or no text")
    if len(points) > MAX_POINTS:
        raise Unusable(f"over {MAX_POINTS:,} points")
    given = _opening_length(opening, text)
    if not WORD.search(text, given):
        raise Unusable("no text beyond the opening")
    ends = [given] * bool(given) + [given + end for _, end in sentence_spans(text[given:], language)]
    # Even where nothing is cut, so that every method sees the same rows.
    if len(ends) < len(points):
        raise Unusable("fewer sentences than points")
    opening = text[:given] or opening
    return Text(
        tuple(map(as_typed, points)), text, opening, given, tuple(ends), language, split, cell_text(row, "id")
    )


def _opening_length(opening: str, text: str) -> int:
    """How much of `text` is the opening, however the two are spaced."""
    wanted = opening.split()
    pieces = [found for found, _ in zip(re.finditer(r"\S+", text), wanted, strict=False)]
    if not wanted or not " ".join(piece[0] for piece in pieces).startswith(" ".join(wanted)):
        return 0
    return pieces[-1].start() + len(wanted[-1])
