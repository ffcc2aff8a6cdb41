"""Judging as few of each point's candidate passages as will settle it."""

from collections.abc import Sequence
from dataclasses import dataclass

from outwright.checking.judge import Judge, Judgement
from outwright.checking.search import Passage

_RIVAL = 0.85
"""How near the first candidate's match another must come to be read as well."""


@dataclass(frozen=True, slots=True)
class Telling:
    passage: Passage
    judgement: Judgement


def judge_candidates(
    judge: Judge, points: Sequence[str], candidates: Sequence[Sequence[Passage]]
) -> list[list[Telling]]:
    """Each point's candidates, judged in turn until one covers it. A turn is one batch for all points."""
    tellings: list[list[Telling]] = [[] for _ in points]
    waiting = [[first, *(p for p in rest if p.match >= _RIVAL * first.match)] for first, *rest in candidates]
    while turn := [(number, queue.pop(0)) for number, queue in enumerate(waiting) if queue]:
        judgements = judge.judge([(points[number], passage) for number, passage in turn])
        for (number, passage), judgement in zip(turn, judgements, strict=True):
            tellings[number].append(Telling(passage, judgement))
            if judgement.verdict == "covered":
                waiting[number].clear()
    return tellings


def standing(tellings: Sequence[Telling]) -> Telling:
    """The telling that decides a point's verdict."""
    first, last = tellings[0], tellings[-1]
    if last.judgement.verdict != "covered":
        return first
    # "He refused" may be followed by "At last he agreed", but a weak match doesn't undo a denial.
    return first if first.judgement.verdict == "contradicted" and last.judgement.support < 0.9 else last
