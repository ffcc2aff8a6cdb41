"""How well `outline` finds the authors' sections: python benchmarks/sections.py DATA_FOLDER"""

import argparse
from bisect import bisect_left
from itertools import accumulate
from pathlib import Path

from common import interval, load_rows

from outwright.document import Document, Sentence
from outwright.metrics.sections import pk
from outwright.outlining.passages import Passages
from outwright.outlining.sections import find_sections, walk
from outwright.reading import parse_text


def unbroken(sentences: list[str]) -> Document:
    """The sentences as one paragraph, with no sign of the author's layout."""
    offsets = [0, *accumulate(len(sentence) + 1 for sentence in sentences)]
    pieces = (
        Sentence(at, at + len(s), s, opens_paragraph=not at)
        for at, s in zip(offsets, sentences, strict=False)
    )
    return Document(" ".join(sentences), tuple(pieces))


def report_pk(name: str, cases: list[tuple[Document, list[int]]]) -> None:
    ours, even = [], []
    for document, starts in cases:
        length = len(document.sentences)
        truth = sorted({0, *(start for start in starts if start < length)})
        found = sorted(
            {section.span.start for section in walk(find_sections(Passages(document), "comprehensive"))}
        )
        ours.append(pk(truth, found, length))
        even.append(pk(truth, [round(length * part / len(found)) for part in range(len(found))], length))
    print(
        f"| {name} | {len(cases)} | {interval(ours)} | {interval(even)} | {interval(ours, even, 2)} |",
        flush=True,
    )


def sections(data: Path, count: int) -> None:
    print("| documents | n | Pk | even split, same count | ratio |")
    wiki = load_rows(data, "wiki50")
    report_pk(
        "Wiki-50", [(unbroken(row["sentences"]), [s["start"] for s in row["sections"]]) for row in wiki]
    )
    articles = []
    for row in load_rows(data, "sections_en", "test", count or 80):
        document = parse_text(row["markdown"])
        starts = [sentence.start for sentence in document.sentences]
        articles.append((document, [bisect_left(starts, heading.start) for heading in document.headings]))
    report_pk(
        "articles, unbroken", [(unbroken([s.plain for s in d.sentences]), starts) for d, starts in articles]
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=0, help="How many documents")
    arguments = parser.parse_args()
    sections(arguments.data, arguments.count)
