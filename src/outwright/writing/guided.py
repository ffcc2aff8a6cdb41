"""The guided method: draft parts in batches, check each against its point, and redo those that fail."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np

from outwright.checking import judge_parts
from outwright.checking.claims import is_statement
from outwright.metrics.following import copy_rate
from outwright.models.loading import load_embedder
from outwright.models.protocol import Message, Request, Sampling
from outwright.prompts.writing import Scene, closing_point, part_for_large_model, part_for_small_model
from outwright.text.words import count_words
from outwright.writing.brief import Brief
from outwright.writing.conversations import token_room, word_counter
from outwright.writing.draft import Manuscript
from outwright.writing.journal import Journal
from outwright.writing.names import names_in, token_filter
from outwright.writing.plan import PartInProgress, Plan
from outwright.writing.prose import (
    Line,
    Said,
    at_sentence_end,
    is_stub,
    joined,
    prose_lines,
    without,
    without_stubs,
)
from outwright.writing.tense import in_past_tense

POINTS_IN_TURN = 1
SLIGHT_POINT_WORDS = 10
_ATTEMPTS = 3
_TELLING_WORDS = 55
_POINTS_BEFORE, _POINTS_AFTER = 12, 3
_RETELLING, _RESTATING = 0.75, 0.88
"""Cosines above which a sentence is another point's, or its own point's over again."""
_COPY_PENALTY = 0.45


@dataclass(frozen=True)
class _Limits:
    piece_words: int
    width: int
    """Parts drafted at once."""
    words_before: int


_LOCAL = _Limits(piece_words=130, width=6, words_before=60)
_SERVER = _Limits(piece_words=450, width=4, words_before=400)


@dataclass(frozen=True)
class _Candidate:
    lines: list[Line]
    met: bool
    merit: float
    is_good: bool


class GuidedWriter:
    def __init__(self, brief: Brief, journal: Journal, manuscript: Manuscript, bar: Any) -> None:
        self._task = task = brief.task
        self._journal, self._manuscript, self._bar = journal, manuscript, bar
        self._local = journal.model.prefills
        self._limits = _LOCAL if self._local else _SERVER
        self._plan = Plan(brief.points, self._limits.piece_words, POINTS_IN_TURN, self._limits.width)
        self._said = Said(task.language)
        self._shown = (0, 0)
        given = [task.title or "", task.opening or "", *(" ".join((*p.under, p.claim)) for p in brief.points)]
        keep_to_names = task.language == "en" and task.kind == "story"
        opening = task.opening or ""
        self._in_past = keep_to_names and in_past_tense(opening) == opening
        self._sampling = Sampling(0.55, 0.9, 1.05, forbid=token_filter(" ".join(given), keep_to_names))
        self._embedder = load_embedder(task.language)
        self._point_vectors = self._embedder.embed(task.points)
        self._are_statements = np.array([is_statement(point) for point in task.points])
        self._failed: dict[PartInProgress, list[_Candidate]] = {}

    def write(self) -> list[bool]:
        """Write every part into the manuscript, and say which points were met."""
        if opening := self._task.opening:
            self._said.add([opening])
            self._manuscript.add(0, opening)
        while parts := self._plan.next_parts():
            leans = not opening and any(map(_needs_context, parts[1:])) if self._local else True
            if leans and not self._plan.parts[0].pieces:
                # The first piece sets the voice and the names, so the others wait to see it.
                parts = parts[:1]
            self._draft(parts)
        return [part.met for part in self._plan.parts]

    def _draft(self, parts: Sequence[PartInProgress]) -> None:
        """Draft the next piece of each of `parts`. One that fails its check is drafted again next time."""
        # In a small batch on this machine, a second draft of a part costs little more than the first.
        twice = self._local and len(parts) <= 3
        asked = [part for part in parts for _ in range(2 if twice and part in self._failed else 1)]
        sampling = replace(self._sampling, endless=any(part.empty_pieces for part in parts))
        answers = self._journal.generate([self._request(part) for part in asked], sampling)
        drafts = [self._own_lines(part, answer.text) for part, answer in zip(asked, answers, strict=True)]
        candidates = list(zip(asked, self._judged(asked, drafts), strict=True))
        for part in parts:
            failures = self._failed.pop(part, [])
            newest = max((c for owner, c in candidates if owner is part), key=_merit)
            if newest.is_good or len(failures) + 1 == _ATTEMPTS:
                self._accept(part, max([*failures, newest], key=_merit))
            else:
                self._failed[part] = [*failures, newest]

    def _own_lines(self, part: PartInProgress, answer: str) -> list[Line]:
        """The answer's prose, less what repeats the text or tells a point that has its own place."""
        task = self._task
        lines = self._said.fresh(prose_lines(answer, task.language, runs_on=self._local and part.words > 0))
        if part.point.sums_up:
            return lines
        likeness = self._embedder.embed([line.text for line in lines]) @ self._point_vectors.T
        own, closest = likeness[:, part.number], likeness.max(1)
        is_told = (closest > _RETELLING) & (closest > own + 0.1) & self._are_statements[likeness.argmax(1)]
        if part.words and self._are_statements[part.number]:
            is_told |= own > _RESTATING
        return without(lines, is_told.tolist())

    def _judged(self, parts: Sequence[PartInProgress], drafts: Sequence[list[Line]]) -> list[_Candidate]:
        """Each draft cut to length, with its verdict. One that loses its point by the cut is cut from the front."""
        language = self._task.language
        options = [
            _cuts(lines, self._plan.wanted(part), not part.words)
            for part, lines in zip(parts, drafts, strict=True)
        ]
        found: list[_Candidate] = [
            _Candidate(cuts[0], part.point.sums_up, -1, bool(cuts[0]))
            for part, cuts in zip(parts, options, strict=True)
        ]
        open_ = [i for i, part in enumerate(parts) if not part.words and options[i][0]]
        for choice in range(max(map(len, options))):
            open_ = [i for i in open_ if choice < len(options[i]) and not found[i].met]
            pairs = [(parts[i].point.claim, joined(options[i][choice], language)) for i in open_]
            for i, (claim, text), judgement in zip(open_, pairs, judge_parts(pairs, language), strict=True):
                met = judgement.verdict == "covered"
                copied = is_statement(claim) and count_words(claim) > 6 and copy_rate([claim], text) > 0
                if met or not choice:
                    merit = judgement.support - _COPY_PENALTY * copied
                    found[i] = _Candidate(options[i][choice], met, merit, met and not copied)
        return found

    def _accept(self, part: PartInProgress, candidate: _Candidate) -> None:
        lines = without_stubs(self._said.fresh(candidate.lines))
        self._said.add(line.text for line in lines)
        part.met |= candidate.met and bool(lines)
        self._plan.add(part, lines)
        self._show()

    def _show(self) -> None:
        """Move into the manuscript whatever nothing earlier is waiting on."""
        number, shown = self._shown
        for part in self._plan.parts[number:]:
            for index, piece in enumerate(part.pieces[shown:], shown):
                follows_opening = bool(self._task.opening) and part.number == index == 0
                is_tail = index > 0 and bool(piece) and (not piece[0].opens_paragraph or is_stub(piece))
                self._manuscript.add(
                    part.number, joined(piece, self._task.language), follows_opening or is_tail
                )
            self._shown, shown = (part.number, len(part.pieces)), 0
            if not part.done:
                break
        self._bar.update(sum(part.words for part in self._plan.parts) - self._bar.n)

    def _request(self, part: PartInProgress) -> Request:
        task, words = self._task, self._plan.wanted(part)
        scene = self._scene(part, words)
        if not self._local:
            messages = (Message("system", task.system), Message("user", part_for_large_model(task, scene)))
            return Request(messages, token_room(2 * words, task.language))
        if not scene.is_begun:
            # The point is told first and checked, so that a failure wastes few words.
            words = min(words, _TELLING_WORDS)
        if not scene.is_begun and (part in self._failed or not _needs_context(part)):
            scene = replace(scene, model_text="")
        return Request(
            part_for_small_model(task, scene),
            token_room(words, task.language),
            prefill=scene.text_before if scene.is_begun else "",
            stop=lambda text: at_sentence_end(text) and count_words(text) >= words - 8,
            on_text=word_counter(self._bar),
            reword=f"{scene.point}\n{part.point.claim}\n{scene.model_text}",
        )

    def _scene(self, part: PartInProgress, words: int) -> Scene:
        task, parts, limits, number = self._task, self._plan.parts, self._limits, part.number
        opening = [Line(task.opening, True)] if task.opening else []
        before = opening if number == 0 else parts[number - 1].lines if parts[number - 1].done else []
        before = part.lines if self._local and part.lines else before + part.lines
        before = _within(before[::-1], limits.words_before)[::-1]
        start = _within(opening + parts[0].lines, limits.words_before)
        names = names_in([*task.points, *(line.text for line in start)]) if task.language == "en" else ()
        claim = in_past_tense(part.point.claim) if self._in_past and self._local else part.point.claim
        if part.point.sums_up:
            claim = closing_point(task, number)
        return Scene(
            claim,
            words,
            part.point.under,
            earlier_points=task.points[max(0, number - _POINTS_BEFORE) : number],
            later_points=task.points[number + 1 : number + 1 + _POINTS_AFTER],
            text_before=joined(before, task.language),
            model_text=joined(before or start, task.language),
            names=names[:30],
            is_topic=not is_statement(claim),
            in_past=self._in_past,
            is_begun=part.words > 0,
            ends_text=self._plan.is_last_piece(part),
        )


def _needs_context(part: PartInProgress) -> bool:
    """Earlier text often draws a small model away from its point, so it is shown only beside a slight one."""
    return count_words(part.point.claim) <= SLIGHT_POINT_WORDS and not part.point.sums_up


def _merit(candidate: _Candidate) -> tuple[bool, float]:
    return candidate.is_good, candidate.merit


def _within(lines: list[Line], words: int) -> list[Line]:
    """The first of `lines`, and as many more as fit in `words`."""
    return lines[: max(1, sum(size <= words for size in accumulate(line.words for line in lines)))]


def _cuts(lines: list[Line], words: int, may_lose_front: bool) -> list[list[Line]]:
    """The opening sentences of `lines` that come closest to `words` words; then later runs, if much is left."""
    cuts = []
    while lines and len(cuts) < (3 if may_lose_front else 1):
        sizes = list(accumulate(line.words for line in lines))
        count = min(range(len(lines)), key=lambda index: abs(sizes[index] - words)) + 1
        cuts.append(lines[:count])
        if count == len(lines):
            break
        lines = lines[
            next(
                index
                for index in range(1, count + 1)
                if index == count or sizes[-1] - sizes[index - 1] <= words + 8
            ) :
        ]
    return cuts or [[]]
