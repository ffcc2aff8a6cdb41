"""Reading each drafted piece back against its point."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
import regex

from outwright.checking import judge_parts
from outwright.checking.claims import is_statement
from outwright.models.loading import load_embedder
from outwright.prompts.writing import Task
from outwright.text.lexicon import common_words
from outwright.text.words import count_words, folded_words, pasted
from outwright.writing.plan import PartInProgress, Plan
from outwright.writing.prose import Line, joined, without

_RETELLING, _RESTATING = 0.75, 0.88
"""Cosines above which a sentence is another point's, or its own point's over again."""
_COPY_PENALTY = 0.45
_QUOTABLE_WORDS = 6
_MOST_CUTS = 3


@dataclass(frozen=True, order=True)
class Candidate:
    """The better of two candidates is the greater."""

    is_good: bool
    merit: float
    met: bool = field(compare=False)
    lines: list[Line] = field(compare=False)


class Reviewer:
    def __init__(self, task: Task, plan: Plan) -> None:
        self._language, self._plan = task.language, plan
        self._embedder = load_embedder(task.language)
        self._point_vectors = self._embedder.embed(task.points)
        self._are_statements = np.array([is_statement(point) for point in task.points])

    def review(self, parts: Sequence[PartInProgress], drafts: Sequence[list[Line]]) -> list[Candidate]:
        """Each draft cut to length, with its verdict. If the cut loses the point, a later stretch is tried."""
        options = [
            _cuts(self._own_lines(part, lines), self._plan.wanted(part))
            for part, lines in zip(parts, drafts, strict=True)
        ]
        found = [
            Candidate(bool(cuts[0]), -1, part.point.sums_up, cuts[0])
            for part, cuts in zip(parts, options, strict=True)
        ]
        # Only a part's first piece has to tell the point.
        unmet = [i for i, part in enumerate(parts) if not part.words and options[i][0]]
        for choice in range(_MOST_CUTS):
            unmet = [i for i in unmet if choice < len(options[i]) and not found[i].met]
            pairs = [(parts[i].point.claim, joined(options[i][choice], self._language)) for i in unmet]
            for i, pair, judgement in zip(unmet, pairs, judge_parts(pairs, self._language), strict=True):
                met, is_copy = judgement.verdict == "covered", _is_pasted(*pair)
                if met or not choice:
                    merit = judgement.support - _COPY_PENALTY * is_copy
                    found[i] = Candidate(met and not is_copy, merit, met, options[i][choice])
        return found

    def _own_lines(self, part: PartInProgress, lines: list[Line]) -> list[Line]:
        """`lines`, less those that are garbled or tell a point which has its own place."""
        if part.point.sums_up:
            return lines
        likeness = self._embedder.embed([line.text for line in lines]) @ self._point_vectors.T
        own, closest = likeness[:, part.number], likeness.max(1)
        is_told = (closest > _RETELLING) & (closest > own + 0.1) & self._are_statements[likeness.argmax(1)]
        if part.words and self._are_statements[part.number]:
            is_told |= own > _RESTATING
        is_garbled = [self._language == "en" and _garbles(line.text, part.point.claim) for line in lines]
        return without(lines, (is_told | np.array(is_garbled, dtype=bool)).tolist())


def _garbles(text: str, claim: str) -> bool:
    """Kept from quoting a word, a small model may misspell it, or run it into the word before."""
    given = {word for word in folded_words(claim) if word.isalpha()}
    unknown = set(regex.findall(r"\b[a-z]{5,}\b", text)) - given - common_words()
    glued = any(
        word[:cut] in given and word[cut:] in given for word in unknown for cut in range(1, len(word))
    )
    misspelt = any(
        word[:4] == known[:4] and not word.startswith(known) for word in unknown for known in given
    )
    return glued or misspelt or regex.search(r"[a-z],[a-z]", text) is not None


def _is_pasted(claim: str, text: str) -> bool:
    return is_statement(claim) and count_words(claim) > _QUOTABLE_WORDS and any(pasted([claim], text))


def _cuts(lines: list[Line], words: int) -> list[list[Line]]:
    """`lines` in stretches of about `words` words. The last reaches back as far as it must to be as long."""

    def closest(some: list[Line]) -> list[Line]:
        sizes = list(accumulate(line.words for line in some))
        return some[: min(range(len(some)), key=lambda index: abs(sizes[index] - words), default=0) + 1]

    cuts = [closest(lines)]
    last = closest(lines[::-1])[::-1]
    used = len(cuts[0])
    while used < len(lines):
        cuts.append(closest(lines[used:]) if len(lines) - used > len(last) else last)
        used += len(cuts[-1])
    return cuts
