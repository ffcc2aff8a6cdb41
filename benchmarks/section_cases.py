"""Documents with their true sections, for training the section finder and for measuring it."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from common import load_rows

from outwright.document import Document, Sentence
from outwright.reading import parse_text
from outwright.text.words import folded_words

MINOR, MAJOR = 1, 2
# `literary` has no dev split, so these books are kept out of training to make one.
DEV_BOOKS = ("Not-that-it-Matters", "american-indian-stories", "war-of-the-worlds", "the-madding-crowd")
# These training articles share sentences with `wiki_sentences`, the dev set for Wiki-50.
OVERLAPPING = ("enwiki-8642", "enwiki-12291", "enwiki-7858")
CAPTION_WORDS = 20


@dataclass(frozen=True)
class Case:
    source: str
    sentences: tuple[Sentence, ...]
    marks: np.ndarray
    """For each sentence: 0, or whether it starts a `MINOR` or a `MAJOR` section."""
    language: str = "en"

    def document(self) -> Document:
        """The text without its headings."""
        offsets = accumulate((len(s.plain) + 1 for s in self.sentences), initial=0)
        placed = (
            replace(s, start=at, end=at + len(s.plain))
            for s, at in zip(self.sentences, offsets, strict=False)
        )
        return Document(" ".join(s.plain for s in self.sentences), tuple(placed), language=self.language)


def split_rows(data: Path, name: str, split: str) -> list[Any]:
    def is_held_out(row: Any) -> bool:
        return any(book in row.get("source", "") for book in DEV_BOOKS)

    rows = [
        row for row in load_rows(data, name, split) if not is_held_out(row) and row["id"] not in OVERLAPPING
    ]
    return rows + (list(filter(is_held_out, load_rows(data, name, "train"))) if split == "dev" else [])


def make_case(name: str, row: Any) -> Case:
    """The case for one row of the file called `name`."""
    if "sentences" in row:
        starts = [(section["start"], section["level"] <= 2) for section in row["sections"]]
        sentences = tuple(
            Sentence(0, 0, text, opens_paragraph=not at) for at, text in enumerate(row["sentences"])
        )
        return Case(name, sentences, _marks(starts, len(sentences)))
    if "paragraphs" in row:
        document = parse_text("\n\n".join(row["paragraphs"]))
        offsets = list(accumulate((len(paragraph) + 2 for paragraph in row["paragraphs"]), initial=0))
        places = [(offsets[top["start"]], True) for top in row["sections"]]
        places += [
            (offsets[leaf["start"]], False) for top in row["sections"] for leaf in top["children"] or []
        ]
    else:
        document = parse_text(row["markdown"])
        places = [(heading.start, heading.level == 1) for heading in document.headings]
    firsts = [sentence.start for sentence in document.sentences]
    marks = _marks([(bisect_left(firsts, offset), major) for offset, major in places], len(firsts))
    return Case(_source(name, row), document.sentences, marks, document.language)


def unbroken(case: Case) -> Case:
    """The sentences as one paragraph, with no sign of the author's layout."""
    plain = (Sentence(0, 0, s.plain, opens_paragraph=not at) for at, s in enumerate(case.sentences))
    return replace(case, sentences=tuple(plain))


def captioned(case: Case) -> Case:
    """As automatic subtitles are read: runs of words with no capitals or stops, each a paragraph."""
    each = [folded_words(sentence.plain) for sentence in case.sentences]
    words = [word for sentence in each for word in sentence]
    edges = [*range(0, len(words), CAPTION_WORDS), len(words)]
    units = tuple(Sentence(0, 0, " ".join(words[a:b]), opens_paragraph=True) for a, b in pairwise(edges))
    offsets = list(accumulate(map(len, each), initial=0))
    starts = [(round(offsets[at] / CAPTION_WORDS), case.marks[at] == MAJOR) for at in case.marks.nonzero()[0]]
    return replace(case, sentences=units, marks=_marks(starts, len(units)))


def _marks(starts: list[tuple[int, bool]], length: int) -> np.ndarray:
    marks = np.zeros(length, dtype=np.int8)
    for start, major in starts:
        if 0 < start < length:
            marks[start] = max(marks[start], MAJOR if major else MINOR)
    return marks


def _source(name: str, row: Any) -> str:
    if name == "outlines":
        return "outlines, literary" if "/" in row["source"] else "outlines, factual"
    if name == "sections_en":
        return row["source"] if row["source"] in ("wikipedia", "openstax") else "blogs and guides"
    return name
