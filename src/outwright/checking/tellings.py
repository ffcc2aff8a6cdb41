"""Finding each point's candidate passages, and judging as few of them as will settle it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from outwright.checking.claims import is_statement
from outwright.checking.judge import Judge, Judgement
from outwright.checking.order import orderly_choices
from outwright.checking.search import Index, Passage, Search
from outwright.checking.sections import Range, fits, follows_outline
from outwright.outlines.tree import Node
from outwright.vectors import Vectors

_CANDIDATES = 3
_UNDER_ITS_HEADING = Judgement("covered", 0.5)
_NEAR = 0.85
"""How near the first candidate's match another must come to be read as well."""


@dataclass(frozen=True, slots=True)
class Telling:
    passage: Passage
    judgement: Judgement


def find_tellings(
    judge: Judge, index: Index, nodes: Sequence[Node], vectors: Vectors, sections: Sequence[Range | None]
) -> list[Telling]:
    """The passage and judgement that decide each point."""
    candidates = _find_candidates(index, nodes, vectors, sections)
    trusted = follows_outline(candidates, index)
    settled = {
        i: Telling(passage, _UNDER_ITS_HEADING)
        for i, (node, section, (passage, *_)) in enumerate(zip(nodes, sections, candidates, strict=True))
        if section and not is_statement(node.claim) and fits(node.claim, passage, section, index, trusted)
    }
    leaves = [i for i, node in enumerate(nodes) if not node.children]
    options = [candidates[i][:1] if sections[i] else candidates[i] for i in leaves]
    for i, choice in zip(leaves, orderly_choices(options), strict=True):
        candidates[i].sort(key=lambda passage: passage is not choice)
    unsettled = [i for i in range(len(nodes)) if i not in settled]
    judged = judge_candidates(judge, [nodes[i].claim for i in unsettled], [candidates[i] for i in unsettled])
    settled |= {i: standing(tellings) for i, tellings in zip(unsettled, judged, strict=True)}
    return [settled[i] for i in range(len(nodes))]


def _find_candidates(
    index: Index, nodes: Sequence[Node], vectors: Vectors, sections: Sequence[Range | None]
) -> list[list[Passage]]:
    """Each point's best passages, led by the best in its own section if it has one."""
    candidates = []
    best, second = np.full((2, len(index.firsts)), -np.inf)
    for node, vector, section in zip(nodes, vectors, sections, strict=True):
        search = Search(index, node.claim, vector)
        at_home = search.best(1, index.within(*section)) if section else []
        candidates.append(at_home + search.best(_CANDIDATES, index.beside(*at_home) if at_home else None))
        if not node.children:
            best, second = np.maximum(best, search.match), np.maximum(second, np.minimum(best, search.match))

    def with_rival(passage: Passage) -> Passage:
        rival = float((second if best[passage.window] == passage.match else best)[passage.window])
        return replace(passage, rival=rival if np.isfinite(rival) else None)

    return [
        passages if node.children else list(map(with_rival, passages))
        for node, passages in zip(nodes, candidates, strict=True)
    ]


def judge_candidates(
    judge: Judge, points: Sequence[str], candidates: Sequence[Sequence[Passage]]
) -> list[list[Telling]]:
    """Each point's candidates, judged in turn until one covers it. A turn is one batch for all points."""
    tellings: list[list[Telling]] = [[] for _ in points]
    waiting = [[first, *(p for p in rest if p.match >= _NEAR * first.match)] for first, *rest in candidates]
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
