"""Choosing among a section's candidate headings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from outwright.outlining.passages import Passages
from outwright.text.words import count_words, stems
from outwright.vectors import Vectors

# Rounded from fits to development documents. The order is that of `features`.
_WEIGHTS = {"objective": (1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0), "literary": (1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0)}


@dataclass(frozen=True, slots=True)
class Candidate:
    heading: str
    log_prob: float
    vector: Vectors


def best_heading(
    candidates: Sequence[Candidate],
    style: str,
    passages: Passages,
    span: range,
    rivals: Vectors,
    given: Vectors,
) -> Candidate:
    scores = features(candidates, passages, span, rivals, given) @ _WEIGHTS[style]
    return candidates[int(scores.argmax())]


def features(
    candidates: Sequence[Candidate], passages: Passages, span: range, rivals: Vectors, given: Vectors
) -> Vectors:
    """A row for each candidate. `rivals` are the other sections' topics, and `given` the headings so far."""
    vectors = np.stack([candidate.vector for candidate in candidates])
    closeness = vectors @ passages.topic(span)
    lead = closeness - (vectors @ rivals.T).max(1, initial=0)
    agreement = vectors @ vectors.mean(0)
    echo = ((vectors @ given.T).max(1, initial=0) - 0.5).clip(min=0)
    in_passage = stems(passages.text(span), passages.language)
    said = [stems(candidate.heading, passages.language) for candidate in candidates]
    return np.column_stack(
        [
            [candidate.log_prob for candidate in candidates],
            closeness,
            lead.clip(max=0.1),
            agreement,
            echo,
            [len(words & in_passage) / max(1, len(words)) for words in said],
            [min(count_words(candidate.heading) * passages.scale, 6) for candidate in candidates],
        ]
    )
