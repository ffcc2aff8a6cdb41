"""What the model is shown to draft one piece. It is bounded, so cost grows only with the text's length."""

from dataclasses import replace
from itertools import accumulate

from outwright.checking.claims import is_statement
from outwright.models.protocol import Message, Request, Sampling
from outwright.prompts.writing import Scene, closing_point, part_for_large_model, part_for_small_model
from outwright.text.words import count_words
from outwright.writing.brief import Brief
from outwright.writing.conversations import token_room
from outwright.writing.names import names_in, token_filter, without_narrator
from outwright.writing.plan import PartInProgress, Plan
from outwright.writing.prose import Line, at_sentence_end, joined
from outwright.writing.tense import in_past_tense

SLIGHT_POINT_WORDS = 10
_TELLING_WORDS = 55
_POINTS_BEFORE, _POINTS_AFTER = 12, 3
_LOCAL_WORDS_BEFORE, _SERVER_WORDS_BEFORE = 60, 400


class Scenes:
    def __init__(self, brief: Brief, plan: Plan, local: bool) -> None:
        self._task = task = brief.task
        self._plan, self._local = plan, local
        opening = task.opening or ""
        given = " ".join((task.title or "", opening, *(" ".join((*p.under, p.claim)) for p in brief.points)))
        is_english_story = task.language == "en" and task.kind == "story"
        self._in_past = local and is_english_story and in_past_tense(opening) == opening
        self._given_names = names_in(task.points)
        self.sampling = Sampling(0.55, 0.9, 1.05, forbid=token_filter(given, keep_to_names=is_english_story))

    def waits_for_start(self, part: PartInProgress) -> bool:
        """Whether `part` needs to see how the text begins, for its voice and names."""
        return not self._local or (not self._task.opening and _is_slight(part))

    def request(self, part: PartInProgress, is_redo: bool) -> Request:
        task, words = self._task, self._plan.wanted(part)
        scene = self._scene(part, words)
        if not self._local:
            messages = (Message("system", task.system), Message("user", part_for_large_model(task, scene)))
            return Request(messages, token_room(2 * words, task.language))
        if not scene.is_begun:
            # The point is told first and checked, so that a failure wastes few words. A summing-up has no check.
            words = words if part.point.sums_up else min(words, _TELLING_WORDS)
            if is_redo or not _is_slight(part):
                scene = replace(scene, model_text="")
        return Request(
            part_for_small_model(task, scene),
            token_room(words, task.language),
            prefill=scene.text_before if scene.is_begun else "",
            stop=lambda text: at_sentence_end(text) and count_words(text) >= words - 8,
            reword=f"{scene.point}\n{part.point.claim}\n{scene.model_text}",
        )

    def _scene(self, part: PartInProgress, words: int) -> Scene:
        task, parts, number = self._task, self._plan.parts, part.number
        room = _LOCAL_WORDS_BEFORE if self._local else _SERVER_WORDS_BEFORE
        opening = [Line(task.opening, True)] if task.opening else []
        before = opening if number == 0 else parts[number - 1].lines if parts[number - 1].done else []
        before = part.lines if self._local and part.lines else before + part.lines
        before = _within(before[::-1], room)[::-1]
        start = _within(opening + parts[0].lines, room)
        names = dict.fromkeys(names_in(line.text for line in start) + self._given_names)
        claim = closing_point(task, number) if part.point.sums_up else part.point.claim
        return Scene(
            without_narrator(in_past_tense(claim), task.points) if self._in_past else claim,
            words,
            part.point.under,
            earlier_points=task.points[max(0, number - _POINTS_BEFORE) : number],
            later_points=task.points[number + 1 : number + 1 + _POINTS_AFTER],
            text_before=joined(before, task.language),
            model_text=joined(before or start, task.language),
            names=tuple(names)[:30] if task.language == "en" else (),
            is_topic=not is_statement(claim),
            in_past=self._in_past,
            is_begun=part.words > 0,
            ends_text=self._plan.is_last_piece(part),
        )


def _is_slight(part: PartInProgress) -> bool:
    """Earlier text often draws a small model away from its point, so it is shown only beside a slight one."""
    return count_words(part.point.claim) <= SLIGHT_POINT_WORDS and not part.point.sums_up


def _within(lines: list[Line], words: int) -> list[Line]:
    """The first of `lines`, and as many more as fit in `words`."""
    return lines[: max(1, sum(size <= words for size in accumulate(line.words for line in lines)))]
