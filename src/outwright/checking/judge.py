"""Deciding whether a passage tells a point."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from outwright.checking.claims import is_statement
from outwright.checking.search import Passage
from outwright.text.words import count_words

Verdict = Literal["covered", "missing", "contradicted"]

ENGLISH_NLI = "FacebookAI/roberta-large-mnli"
FAST_ENGLISH_NLI = "cross-encoder/nli-MiniLM2-L6-H768"
MULTILINGUAL_NLI = "joeddav/xlm-roberta-large-xnli"


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    support: float
    """From 0 to 1, and at least 0.5 exactly where the verdict is "covered"."""


MISSING = Judgement("missing", 0.0)


class Judge(Protocol):
    name: str

    def judge(self, pairs: Sequence[tuple[str, Passage]]) -> list[Judgement]:
        """A judgement for each point and passage."""


def default_nli(language: str, fast: bool = False) -> str:
    """The entailment model for `language`. Only English has a fast one."""
    return MULTILINGUAL_NLI if language != "en" else FAST_ENGLISH_NLI if fast else ENGLISH_NLI


class EntailmentJudge:
    """Weighs an NLI model's answer with the passage's similarity and shared words."""

    def __init__(self, name: str) -> None:
        self.name = name

    def judge(self, pairs: Sequence[tuple[str, Passage]]) -> list[Judgement]:
        from outwright.models.entailment import load_entailer

        if not pairs:
            return []
        questions = [(passage.excerpt, hypothesis(point)) for point, passage in pairs]
        answers = load_entailer(self.name).probabilities(questions)
        return [_weigh(*pair, float(a[0]), float(a[2])) for pair, a in zip(pairs, answers, strict=True)]


def hypothesis(point: str) -> str:
    return point if is_statement(point) else f"This text is about {point}."


def _weigh(point: str, passage: Passage, entailed: float, contradicted: float) -> Judgement:
    odds = 4 * passage.similarity + 4 * passage.recall + 3 * entailed - 2 * contradicted - 4.6
    odds += 0.04 * min(count_words(point), 25) if is_statement(point) else 1.2
    support = float(1 / (1 + np.exp(-odds)))
    if is_statement(point) and contradicted > 0.8 and passage.match > 0.6:
        return Judgement("contradicted", min(support, 1 - contradicted))
    return Judgement("covered" if support >= 0.5 else "missing", support)
