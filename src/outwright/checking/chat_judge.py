"""Asking a chat model whether a passage tells a point."""

import re
from collections.abc import Sequence

from outwright.checking.claims import is_statement
from outwright.checking.judge import Judgement
from outwright.checking.search import Passage
from outwright.errors import ModelError
from outwright.models.protocol import Generator, Request, Sampling
from outwright.prompts.checking import verdict_messages

_VERDICT = re.compile(r"\b(not (?:\w+ )?)?(covered|missing|contradicted)\b", re.I)
_ATTEMPTS = ((8, 0.0), (64, 0.3), (256, 0.7))
"""The token limit and temperature of each try. A model that explains itself first needs room."""


class ChatJudge:
    def __init__(self, generator: Generator) -> None:
        self.name = generator.name
        self._generator = generator

    def judge(self, pairs: Sequence[tuple[str, Passage]]) -> list[Judgement]:
        found: dict[int, Judgement] = {}
        answer = ""
        for max_tokens, temperature in _ATTEMPTS:
            if not (waiting := [i for i in range(len(pairs)) if i not in found]):
                break
            requests = [
                Request(verdict_messages(pairs[i][0], pairs[i][1].surroundings), max_tokens) for i in waiting
            ]
            for i, reply in zip(
                waiting, self._generator.generate(requests, Sampling(temperature)), strict=True
            ):
                if judgement := _read(pairs[i][0], reply.text):
                    found[i] = judgement
                else:
                    answer = reply.text
        if len(found) < len(pairs):
            raise ModelError(
                f"{self.name} gave no verdict in {len(_ATTEMPTS)} tries; it answered {answer[:80]!r}. "
                "Use a larger model, or the built-in judge."
            )
        return [found[i] for i in range(len(pairs))]


def _read(point: str, answer: str) -> Judgement | None:
    """The verdict that opens `answer`, or else the only one that it names."""
    named = [(bool(found[1]), found[2].lower()) for found in _VERDICT.finditer(answer)]
    verdicts = ["missing" if denied else word for denied, word in named if not denied or word == "covered"]
    opens = re.match(r"\W*(?:covered|missing|contradicted)\W*?[.:\n]", answer, re.I)
    if not verdicts or (len(set(verdicts)) > 1 and not opens):
        return None
    if verdicts[0] == "covered":
        return Judgement("covered", 1.0)
    return Judgement(
        "contradicted" if verdicts[0] == "contradicted" and is_statement(point) else "missing", 0.0
    )
