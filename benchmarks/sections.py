"""How well `outline` finds the authors' sections: python benchmarks/sections.py DATA_FOLDER

Headings are removed, and neither their number nor their depth is given.
"""

import argparse
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from common import interval
from section_cases import MAJOR, Case, captioned, make_case, split_rows, unbroken

from outwright.metrics.sections import boundary_f1, pk
from outwright.outlining.passages import Passages
from outwright.outlining.sections import find_sections, walk

SETS = ("wiki", "articles", "others", "captions", "literary", "chinese")


def scores(case: Case, passages: Passages) -> dict[str, float]:
    length = len(case.sentences)
    sections = find_sections(passages, "comprehensive")
    found = sorted({section.span.start for section in walk(sections)})
    truth = [0, *np.flatnonzero(case.marks)]
    return {
        "pk": pk(truth, found, length),
        "even": pk(truth, [round(length * part / len(found)) for part in range(len(found))], length),
        "f1": boundary_f1(truth, found, length),
        "top": pk(np.flatnonzero(case.marks == MAJOR), [section.span.start for section in sections], length),
        "found": len(found),
        "true": len(truth),
    }


def report(name: str, results: list[dict[str, float]]) -> None:
    ours, even, f1, top, found, true = ([result[key] for result in results] for key in results[0])
    cells = [interval(ours), interval(even), interval(ours, even, 2), interval(f1), interval(top)]
    print(
        f"| {name} | {len(results)} | {' | '.join(cells)} | {np.mean(found):.1f} / {np.mean(true):.1f} |",
        flush=True,
    )


def measure(name: str, cases: list[Case], *views: Callable[[Case], Case] | None) -> None:
    """Report `cases` under each of `views`, where None leaves the author's paragraphs."""
    results: dict[str, list[dict[str, float]]] = {}
    for case in cases:
        for view in views:
            shown = view(case) if view else case
            label = f"{name}, {view.__name__ if view else 'paragraphs'}"
            results.setdefault(label, []).append(scores(shown, Passages(shown.document())))
    for label, some in results.items():
        report(label, some)


def main(data: Path, split: str, count: int, sets: list[str]) -> None:
    def cases(name: str) -> Iterator[Case]:
        return (make_case(name, row) for row in split_rows(data, name, split))

    def first(some: Iterator[Case]) -> list[Case]:
        return list(islice(some, count))

    print("| documents | n | Pk | even split | ratio | boundary F1 | top-level Pk | sections found / true |")
    if "wiki" in sets:
        name = "wiki50" if split == "test" else "wiki_sentences"
        measure(name, first(cases(name)), unbroken)
    if "articles" in sets:
        measure("articles", first(cases("sections_en")), unbroken, None)
    if "others" in sets:
        others = (case for case in cases("sections_en") if case.source != "wikipedia")
        measure("textbooks and blogs", first(others), unbroken, None)
    if "captions" in sets:
        measure("articles", first(cases("sections_en")), captioned)
    if "literary" in sets:
        measure("chapters and essays", first(cases("literary")), unbroken, None)
    if "chinese" in sets:
        measure("Chinese articles", first(cases("sections_zh")), unbroken, None)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("dev", "test"), default="test")
    parser.add_argument("--count", type=int, default=60, help="The most documents in each set")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    main(**vars(parser.parse_args()))
