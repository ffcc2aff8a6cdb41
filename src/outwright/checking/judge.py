"""Deciding whether a passage tells a point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from outwright.checking.claims import is_statement
from outwright.checking.search import Passage
from outwright.text.words import count_words

Verdict = Literal["covered", "missing", "contradicted"]

ENGLISH_NLI = "FacebookAI/roberta-large-mnli"
FAST_ENGLISH_NLI = "cross-encoder/nli-MiniLM2-L6-H768"
MULTILINGUAL_NLI = "joeddav/xlm-roberta-large-xnli"
_LEAST_MATCH = 0.2
"""A passage further than this from its point isn't worth the model's time."""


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

        near = [i for i, (_, passage) in enumerate(pairs) if passage.match >= _LEAST_MATCH]
        judgements = [MISSING] * len(pairs)
        if near:
            questions = [(pairs[i][1].excerpt, _hypothesis(pairs[i][0])) for i in near]
            for i, answer in zip(near, load_entailer(self.name).probabilities(questions), strict=True):
                judgements[i] = _weigh(*pairs[i], answer.tolist())
        return judgements


def _hypothesis(point: str) -> str:
    return point if is_statement(point) else f"This text is about {point}."


def _weigh(point: str, passage: Passage, answer: Sequence[float]) -> Judgement:
    """Three logistic rules, their weights rounded from fits to the benchmark's train and dev cases."""
    entailed, neutral, denied = answer
    # A passage that another point matches better is that point's, whatever words it shares with this one.
    outmatched = 0.0 if passage.rival is None else min(0.6, max(0.0, passage.rival - passage.match + 0.3))
    if not is_statement(point):
        return _by_odds(2 * passage.match + 3.5 * entailed - 4.5 * outmatched - 1.4)
    # NLI models are sure of a short point, but seldom find every clause of a long one in an excerpt.
    brevity = max(0.0, 1 - count_words(point) / 20)
    denial = 1.4 * passage.match - _log(neutral) - 5 * outmatched - 1.5 * brevity - 2
    if denied > 0.25 and denial > 0:
        return Judgement("contradicted", entailed / 2)
    # One shared word is half of a very short point, and would outweigh the model's denial.
    if denied > 0.5 and passage.similarity < 0.35:
        return Judgement("missing", entailed / 2)
    # One sentence can tell two points, but then the model is sure of both.
    taken = max(0.0, (passage.rival or 0) - 0.45) * (1 - entailed**10)
    likeness = 2 * passage.similarity + 6.5 * passage.recall - 8 * taken
    return _by_odds(likeness + (0.5 + brevity) * _log(entailed) + entailed - 0.6)


def _log(probability: float) -> float:
    return math.log(probability + 0.003)


def _by_odds(log_odds: float) -> Judgement:
    return Judgement("covered" if log_odds >= 0 else "missing", 1 / (1 + math.exp(-log_odds)))
