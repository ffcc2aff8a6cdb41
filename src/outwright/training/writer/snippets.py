"""Cutting each text into one snippet for each point (Eq. 2)."""

from collections.abc import Sequence
from typing import Any

from outwright.models.loading import embedder_name, load_embedder
from outwright.partition import aligned_runs, even_runs, greedy_runs
from outwright.training.writer.memo import remembered
from outwright.training.writer.texts import Text
from outwright.vectors import Vectors

DISTANCE_WEIGHT, EVENNESS = 0.8, 0.05
"""The paper's alpha and beta."""
_EMBEDDED_TEXTS = 32
_Item = tuple[str, str, Sequence[str], Sequence[str]]


def cut(texts: Sequence[Text], partition: str, accelerator: Any) -> list[list[int]]:
    """For each text, the sentence that each snippet starts at."""
    if partition == "average":
        return [even_runs(len(text.ends), len(text.points)) for text in texts]
    items = [(embedder_name(text.language), text.language, text.points, text.sentences) for text in texts]
    distances = remembered("Embedding", "1 - cosine", items, _distances, _EMBEDDED_TEXTS, accelerator)
    runs = aligned_runs if partition == "optimal" else greedy_runs
    return [
        runs(DISTANCE_WEIGHT * distance.reshape(len(text.points), -1), EVENNESS)
        for text, distance in zip(texts, distances, strict=True)
    ]


def _distances(items: Sequence[_Item]) -> list[Vectors]:
    found = {}
    for language in {item[1] for item in items}:
        own = {number: item[2:] for number, item in enumerate(items) if item[1] == language}
        # Sentences of many texts make batches with less padding.
        vectors = load_embedder(language).embed([t for sides in own.values() for side in sides for t in side])
        for number, (points, sentences) in own.items():
            size = len(points) + len(sentences)
            found[number] = 1 - vectors[: len(points)] @ vectors[len(points) : size].T
            vectors = vectors[size:]
    return [found[number] for number in range(len(items))]
