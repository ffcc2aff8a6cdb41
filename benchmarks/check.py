"""How often `check` is right about texts with one known fault, and how long it takes.

python benchmarks/check.py DATA [--split dev] [--rows 12] [--nli MODEL] [--cache FOLDER]
python benchmarks/check.py DATA --time
"""

import argparse
import shelve
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from check_cases import Case, aligned, cases
from common import interval, load_rows

from outwright.checking import PointResult, check, default_nli
from outwright.models.entailment import load_entailer
from outwright.models.loading import load_embedder
from outwright.text.words import count_words

SOURCES = ("outlines", "stories", "news")


def right_answers(case: Case, points: list[PointResult]) -> list[bool]:
    """Whether the report is right about each of the case's targets."""
    match case.kind.removeprefix("heading "):
        case "intact":
            return [not point.findings for point in points]
        case "deleted":
            return [point.verdict != "covered" for point in points]
        case "swapped":
            return [point.out_of_order for point in points]
        case "repeated":
            return [point.repeated for point in points]
        case _:
            return [point.verdict == "contradicted" for point in points]


def accuracy(data: Path, split: str, rows: int, nli: str) -> None:
    tallies: defaultdict[str, defaultdict[str, list[list[bool]]]] = defaultdict(lambda: defaultdict(list))
    for source in SOURCES:
        for row in load_rows(data, source, split, rows):
            for case in cases(source, row):
                report = check(case.points, case.text, nli=nli)
                points = [report.points[target] for target in case.targets]
                found = {case.kind: right_answers(case, points)}
                if case.kind == "intact":
                    found["intact, verdict alone"] = [point.verdict == "covered" for point in points]
                elif case.kind == "contradicted":
                    found["contradicted or missing"] = [point.verdict != "covered" for point in points]
                for kind, answers in found.items():
                    tallies[kind][source].append(answers)
                    tallies[kind]["all"].append(answers)
    print(f"| % right | {' | '.join(SOURCES)} | all |\n|{' --- |' * 5}")
    for kind, by_source in tallies.items():
        print(f"| {kind} | {' | '.join(_figure(by_source[source]) for source in (*SOURCES, 'all'))} |")


def _figure(texts: list[list[bool]]) -> str:
    """The share of right answers. Whole texts are resampled, since their points aren't independent."""
    if not texts:
        return ""
    counts = [len(answers) for answers in texts]
    return f"{interval([100 * sum(answers) for answers in texts], counts, digits=0)}, n={sum(counts)}"


def timing(data: Path, split: str, nli: str) -> None:
    """Seconds for the five texts nearest to 1,000 words, against 6 points, with the models loaded."""
    found = [aligned("outlines", row)[:2] for row in load_rows(data, "outlines", split)]
    texts = [(points[:6], "\n\n".join(passages)) for points, passages in found if len(points) >= 6]
    check(["It rains."], "Rain falls.", nli=nli)
    seconds = []
    for points, text in sorted(texts, key=lambda pair: abs(count_words(pair[1]) - 1000))[:5]:
        start = time.perf_counter()
        check(points, text, nli=nli)
        seconds.append(time.perf_counter() - start)
    print(f"seconds for 1,000 words and 6 points: {interval(seconds)}")


def remembering(model: Any, method: str, folder: Path) -> shelve.Shelf[Any]:
    """Keep `model`'s answers on disk: a text's cases share most of their sentences and passages."""
    compute = getattr(model, method)
    known = shelve.open(str(folder / model.name.replace("/", "-")))  # noqa: SIM115

    def recall(inputs: list[Any]) -> Any:
        if new := [item for item in dict.fromkeys(inputs) if repr(item) not in known]:
            known.update(zip(map(repr, new), compute(new), strict=True))
            known.sync()
        return np.array([known[repr(item)] for item in inputs])

    setattr(model, method, recall)
    return known


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--rows", type=int, default=12, help="texts from each source")
    parser.add_argument("--nli", default=default_nli("en"))
    parser.add_argument(
        "--cache", type=Path, help="a folder for the models' answers, so that a run can resume"
    )
    parser.add_argument("--time", action="store_true")
    options = parser.parse_args()
    if options.time:
        timing(options.data, options.split, options.nli)
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.cache or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        with (
            remembering(load_embedder("en"), "embed", folder),
            remembering(load_entailer(options.nli), "probabilities", folder),
        ):
            accuracy(options.data, options.split, options.rows, options.nli)


if __name__ == "__main__":
    main()
