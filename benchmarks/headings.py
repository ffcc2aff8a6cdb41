"""How well sections are named, given their true spans.

    python benchmarks/headings.py DATA_FOLDER WORK_FOLDER [STEP ...]

objective  ROUGE-1 against the labels
large      the same, beside the 1.7B model with three examples in its prompt, on fewer documents
style      what a classifier calls the headings, their OTE, and whether each picks out its own section
points     the share of points that their passage entails

With --against MODEL, or --against labels, `objective` and `style` also give its scores and its paired lead.
Answers are kept in WORK_FOLDER, so a stopped run carries on. Intervals resample documents.
"""

import argparse
import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from common import interval, load_rows

from outwright.files import write_file
from outwright.metrics.rouge import rouge
from outwright.models.encoder import EngineEmbedder
from outwright.models.entailment import load_entailer
from outwright.models.hub import local_folder
from outwright.models.loading import load_generator
from outwright.outlines.tree import STYLES
from outwright.outlining import DEFAULT_MODEL
from outwright.outlining.asking import Asker
from outwright.outlining.naming import give_headings
from outwright.outlining.passages import Passages
from outwright.outlining.points import give_points
from outwright.outlining.sections import Section, walk
from outwright.prompts.recipe import read_recipe
from outwright.reading import parse_text

LARGE_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# Neither of these has a part in choosing the answers.
OTHER_EMBEDDER = "intfloat/e5-small-v2"
JUDGE = "FacebookAI/roberta-large-mnli"
LABELS = "labels"
"""In place of a model, the labels themselves."""


@dataclass
class Case:
    row: dict[str, Any]
    work: Path

    def __post_init__(self) -> None:
        self.passages = Passages(parse_text("\n\n".join(self.row["paragraphs"])))
        self.labels = list(level_by_level(self.row["sections"]))
        self.leaves = [index for index, label in enumerate(self.labels) if not label["children"]]
        self.texts = [self.passages.text(section.span) for section in walk(self.tree())]

    def tree(self) -> list[Section]:
        offsets = [0, *accumulate(len(paragraph) + 2 for paragraph in self.row["paragraphs"])]
        starts = [sentence.start for sentence in self.passages.sentences]

        def sections(labels: list[Any], end: int) -> list[Section]:
            edges = [*(bisect_left(starts, offsets[label["start"]]) for label in labels), end]
            return [
                Section(range(first, last), 0, children=sections(label["children"], last))
                for label, first, last in zip(labels, edges, edges[1:], strict=False)
            ]

        return sections(self.row["sections"], len(starts))

    def answers(self, model: str, naming: str) -> list[str]:
        """A heading or point for each label."""
        if model == LABELS:
            return [label[naming] for label in self.labels]
        path = (
            self.work / f"{' '.join(Path(model).parts[-2:])} {naming} {self.row['id'].replace('/', '-')}.json"
        )
        if not path.is_file():
            tree = self.tree()
            asker = Asker(self.passages, lambda: load_generator(model), read_recipe(local_folder(model)), {})
            if naming == "point":
                give_points(tree, self.passages, asker)
            else:
                give_headings(tree, naming, self.passages, asker)
            write_file(path, json.dumps([section.heading or section.point for section in walk(tree)]))
        return json.loads(path.read_bytes())

    def rouge(self, model: str) -> list[float]:
        pairs = zip(self.answers(model, "objective"), self.labels, strict=True)
        return [rouge(heading, label["objective"], "en").rouge1 for heading, label in pairs]


def level_by_level(labels: list[Any]) -> Iterator[Any]:
    while labels:
        yield from labels
        labels = [child for label in labels for child in label["children"]]


def show(name: str, by_case: Iterable[Any], scale: int = 1) -> None:
    """The mean over all sections of all cases."""
    found = [np.asarray(values, dtype=float) for values in by_case]
    mean = interval([scale * each.sum() for each in found], [len(each) for each in found], 2)
    print(f"| {name} | {sum(map(len, found))} | {mean} |", flush=True)


def compare(name: str, cases: list[Case], values: Callable[..., Any], options: Any, scale: int = 1) -> None:
    """`values` takes a case and a model."""
    show(name, ours := [values(case, options.model) for case in cases], scale)
    if options.against:
        show(f"{name}: the rival", theirs := [values(case, options.against) for case in cases], scale)
        show(f"{name}: the rival's lead", map(partial(np.subtract, dtype=float), theirs, ours), scale)


def objective(cases: list[Case], options: Any) -> None:
    compare("ROUGE-1, all sections", cases, Case.rouge, options)
    compare("ROUGE-1, leaves", cases, lambda case, model: np.take(case.rouge(model), case.leaves), options)
    compare("ROUGE-1, parents", cases, lambda case, model: np.delete(case.rouge(model), case.leaves), options)


def large(cases: list[Case], options: Any) -> None:
    cases = cases[: options.large_count]
    for model in (options.model, LARGE_MODEL):
        show(f"ROUGE-1, {Path(model).name}", [case.rouge(model) for case in cases])
    ours, theirs = ([sum(case.rouge(model)) for case in cases] for model in (options.model, LARGE_MODEL))
    print(f"| their ratio | | {interval(ours, theirs, 2)} |")


def style(cases: list[Case], options: Any) -> None:
    from outwright.metrics.entropy import ENGLISH_MODEL, load_entropy_model

    classifier, finder = style_classifier(options.data), EngineEmbedder(OTHER_EMBEDDER)

    def is_called_so(name: str, case: Case, model: str) -> Any:
        return classifier.predict(case.answers(model, name)) == name

    def is_matched(case: Case, model: str) -> Any:
        vectors = finder.embed([f"query: {case.answers(model, 'literary')[leaf]}" for leaf in case.leaves])
        passages = finder.embed([f"passage: {case.texts[leaf]}" for leaf in case.leaves])
        return (vectors @ passages.T).argmax(1) == np.arange(len(vectors))

    def entropy_gap(case: Case, model: str) -> list[float]:
        outlines = ["\n".join(f"- {each}" for each in case.answers(model, name)) for name in STYLES]
        plain, figurative = load_entropy_model(ENGLISH_MODEL).entropies(case.passages.document.text, outlines)
        return [figurative - plain]

    for name in STYLES:
        compare(f"{name} headings called so", cases, partial(is_called_so, name), options, 100)
    compare("literary leaves matched", cases, is_matched, options, 100)
    if some := cases[: 2 * options.large_count]:
        compare("OTE, literary less objective", some, entropy_gap, options)


def style_classifier(data: Path) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline, make_union

    labels = [
        each for row in load_rows(data, "outlines", "train") for each in level_by_level(row["sections"])
    ]
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]"),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2),
    )
    return make_pipeline(features, LogisticRegression(C=4, max_iter=300)).fit(
        [label[name] for label in labels for name in STYLES], list(STYLES) * len(labels)
    )


def points(cases: list[Case], options: Any) -> None:
    def pairs(case: Case) -> list[tuple[str, str]]:
        return [(case.texts[leaf], case.answers(options.model, "point")[leaf] or "") for leaf in case.leaves]

    cases = cases[: 2 * options.large_count]
    entailed = [load_entailer(JUDGE).probabilities(pairs(case)).argmax(1) == 0 for case in cases]
    quoted = [np.array([point in text for text, point in pairs(case)]) for case in cases]
    show("points quoted or entailed", map(np.logical_or, quoted, entailed), 100)
    show("points that the judge calls entailed", entailed, 100)
    show("points that quote a sentence", quoted, 100)
    show("the other points entailed", [e[~q] for e, q in zip(entailed, quoted, strict=True)], 100)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (objective, large, style, points)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("steps", nargs="*", metavar="STEP", default=list(steps))
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--against", metavar="MODEL")
    parser.add_argument("--split", default="test")
    parser.add_argument("--count", type=int, default=48, help="How many documents")
    parser.add_argument(
        "--large-count", type=int, default=12, help="For `large`; twice it for OTE and points"
    )
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    chosen = load_rows(arguments.data, "outlines", arguments.split, arguments.count)
    for step in arguments.steps:
        steps[step]([Case(row, arguments.work) for row in chosen], arguments)
