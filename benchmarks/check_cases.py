"""Texts with one known fault each, made by rule. No embedder or judge of `check` takes part."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from outwright.checking.claims import terms
from outwright.partition import best_runs
from outwright.text.sentences import split_sentences

_AUXILIARY = r"is|are|was|were|will|would|can|could|should|must|(?:has|have|had)(?= (?:been|\w+ed)\b)"
_VERB = re.compile(
    rf"(?<= )(?<!\bto )(?:(?P<auxiliary>{_AUXILIARY})(?P<negation> not| never)?\b"
    r"|(?P<verb>(?!(?:years|months|days|times|across|towards) )"
    r"(?:[a-z]+ed|[a-z]+[^\Wsui]s)(?= (?:the|an?|his|her|their|its|him|them)\b)))"
)
_SUBORDINATE = re.compile(
    r"\b(?:who|which|that|when|after|if|while|because|as|whose|where|what|than|and)\b|n't", re.I
)


@dataclass(frozen=True)
class Case:
    kind: str
    points: list[str]
    text: str
    targets: tuple[int, ...]
    """The points whose verdicts are scored."""


def cases(source: str, row: Any) -> Iterator[Case]:
    """The intact text, and one case of each fault. The points that are hit are drawn by the row's id."""
    points, passages, topics = aligned(source, row)
    if len(points) < 2:
        return
    draw = random.Random(row["id"])
    order = draw.sample(range(len(points)), len(points))
    target, other = order[:2]

    def text(**changes: str) -> str:
        return "\n\n".join(changes.get(f"p{i}", passage) for i, passage in enumerate(passages))

    yield Case("intact", points, text(), tuple(range(len(points))))
    deleted = without(points[target], passages, target)
    yield Case("deleted", points, deleted, (target,))
    swapped = text(**{f"p{target}": passages[other], f"p{other}": passages[target]})
    yield Case("swapped", points, swapped, (target, other))
    yield Case(
        "repeated", points, text(**{f"p{other}": f"{passages[other]}\n\n{passages[target]}"}), (target,)
    )
    for number in order:
        if denial := negated(points[number]):
            yield Case("contradicted", [*points[:number], denial, *points[number + 1 :]], text(), (number,))
            break
    if topics:
        yield Case("heading intact", topics, text(), (target, other))
        yield Case("heading deleted", topics, without(topics[target], passages, target), (target,))


def aligned(source: str, row: Any) -> tuple[list[str], list[str], list[str]]:
    """The points, each one's passage, and each one's topic heading if the data has them."""
    if source == "outlines":
        leaves = [leaf for section in row["sections"] for leaf in section["children"] or [section]]
        cuts = [0, *(leaf["start"] for leaf in leaves[1:]), None]
        passages = ["\n\n".join(row["paragraphs"][start:end]) for start, end in pairwise(cuts)]
        return [leaf["point"] for leaf in leaves], passages, [leaf["objective"] for leaf in leaves]
    points = row["outline"] if source == "stories" else row["highlights"].splitlines()
    sentences = split_sentences(row["story" if source == "stories" else "article"])
    if len(sentences) < len(points):
        return [], [], []
    shares = np.array([[_share(point, sentence) for sentence in sentences] for point in points])
    if source == "news":
        # Highlights come in no order, so take them in the order of their best sentences, one to a sentence.
        _, kept = np.unique(shares.argmax(1), return_index=True)
        points, shares = [points[i] for i in kept], shares[kept]
    totals = np.pad(np.cumsum(shares**2, axis=1), ((0, 0), (1, 0)))
    even = len(sentences) / len(points)

    def cost(run: int, first: int, end: int) -> Any:
        return (
            totals[run, first:end] - totals[run, end] + 0.01 * ((end - np.arange(first, end)) / even - 1) ** 2
        )

    cuts = [*best_runs(len(sentences), len(points), cost), None]
    return points, [" ".join(sentences[start:end]) for start, end in pairwise(cuts)], []


def without(point: str, passages: list[str], number: int) -> str:
    """The text less one passage, and less any sentence elsewhere that holds half of the point's words."""
    paragraphs = "\n\n".join(passages[:number] + passages[number + 1 :]).split("\n\n")
    return "\n\n".join(" ".join(s for s in split_sentences(p) if _share(point, s) < 0.5) for p in paragraphs)


def negated(point: str) -> str | None:
    """`point` with its first verb denied, if a rule can find that verb in the main clause."""
    found = _VERB.search(point)
    if not found or _SUBORDINATE.search(point, 0, found.start()):
        return None
    denial = (
        f"never {found['verb']}"
        if found["verb"]
        else found["auxiliary"] + ("" if found["negation"] else " not")
    )
    return point[: found.start()] + denial + point[found.end() :]


def _share(point: str, sentence: str) -> float:
    wanted = terms(point, "en")
    return len(wanted & terms(sentence, "en")) / max(1, len(wanted))
