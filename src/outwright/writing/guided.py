"""The guided method: draft parts in batches, check each against its point, and redo those that fail."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from outwright.models.protocol import Request
from outwright.writing.brief import Brief
from outwright.writing.conversations import word_counter
from outwright.writing.draft import Manuscript, sentence_gap
from outwright.writing.journal import Journal
from outwright.writing.plan import PartInProgress, Plan
from outwright.writing.prose import Said, all_lines, ending_whole, is_stub, joined, prose_lines, without_stubs
from outwright.writing.review import Candidate, Reviewer
from outwright.writing.scenes import Scenes

LOCAL_POINTS_IN_TURN = 1
_LOCAL_PIECE_WORDS, _LOCAL_WIDTH = 130, 7
_SERVER_PIECE_WORDS, _SERVER_POINTS_IN_TURN, _SERVER_WIDTH = 450, 3, 4
_ATTEMPTS = 3


class GuidedWriter:
    def __init__(self, brief: Brief, journal: Journal, manuscript: Manuscript, bar: Any) -> None:
        self._task = brief.task
        self._journal, self._manuscript, self._bar = journal, manuscript, bar
        self._local = journal.model.prefills
        if self._local:
            self._plan = Plan(brief.points, _LOCAL_PIECE_WORDS, LOCAL_POINTS_IN_TURN, _LOCAL_WIDTH)
        else:
            self._plan = Plan(brief.points, _SERVER_PIECE_WORDS, _SERVER_POINTS_IN_TURN, _SERVER_WIDTH)
        self._scenes = Scenes(brief, self._plan, self._local)
        self._reviewer = Reviewer(brief.task, self._plan)
        self._said = Said(brief.task.language)
        self._failed: dict[PartInProgress, list[Candidate]] = {}
        self._shown = (0, 0)

    def write(self) -> list[bool]:
        """Write every part into the manuscript, and say which points were met."""
        first = self._plan.parts[0]
        if (opening := self._task.opening) and first.point.kept is None:
            self._said.add([opening])
            self._manuscript.add(0, opening)
        self._keep_parts()
        while parts := self._plan.next_parts():
            self._draft(
                [p for p in parts if p is first or first.pieces or not self._scenes.waits_for_start(p)]
            )
        return [part.met for part in self._plan.parts]

    def _keep_parts(self) -> None:
        """Parts that are already written are read as earlier text, and never changed."""
        for part in self._plan.parts:
            if part.point.kept is not None:
                text = part.point.kept.removeprefix(self._task.opening or "")
                lines = all_lines(f"\n{text}", self._task.language)
                self._said.add(line.text for line in lines)
                self._plan.keep(part, lines)
                self._show()

    def _draft(self, parts: Sequence[PartInProgress]) -> None:
        """Draft the next piece of each of `parts`. One that fails its check is drafted again next time."""
        # In a small local batch, a second draft of a part costs little more than the first.
        twice = self._local and len(parts) <= 3
        asked = [part for part in parts for _ in range(2 if twice and part in self._failed else 1)]
        requests = [self._scenes.request(part, is_redo=part in self._failed) for part in asked]
        if self._local:
            requests = [replace(request, on_text=word_counter(self._bar)) for request in requests]
        if self._manuscript.on_part:
            for index in map(asked.index, parts):
                requests[index] = replace(
                    requests[index], on_text=self._preview(asked[index], requests[index])
                )
        sampling = replace(self._scenes.sampling, endless=any(part.empty_pieces for part in parts))
        drafts = [
            self._said.fresh(prose_lines(answer.text, self._task.language, runs_on=bool(request.prefill)))
            for request, answer in zip(requests, self._journal.generate(requests, sampling), strict=True)
        ]
        candidates = list(zip(asked, self._reviewer.review(asked, drafts), strict=True))
        for part in parts:
            tried = [*self._failed.pop(part, []), max(c for owner, c in candidates if owner is part)]
            if tried[-1].is_good or len(tried) == _ATTEMPTS:
                self._accept(part, max(tried))
            else:
                self._failed[part] = tried
        self._bar.update(sum(part.words for part in self._plan.parts) - self._bar.n)

    def _accept(self, part: PartInProgress, candidate: Candidate) -> None:
        lines = without_stubs(ending_whole(self._said.fresh(candidate.lines)))
        self._said.add(line.text for line in lines)
        part.met |= candidate.met and bool(lines)
        self._plan.add(part, lines)
        self._report(part)
        self._show()

    def _preview(self, part: PartInProgress, request: Request) -> Callable[[str], None]:
        def show(answer: str) -> None:
            if request.on_text:
                request.on_text(answer)
            self._report(part, answer)

        return show

    def _report(self, part: PartInProgress, unchecked: str = "") -> None:
        """Tell the watcher what `part` holds, followed by what the model is still writing."""
        if on_part := self._manuscript.on_part:
            opening = self._task.opening if part.number == 0 else None
            texts = (opening, joined(part.lines, self._task.language), unchecked.strip())
            on_part(part.number, sentence_gap(self._task.language).join(filter(None, texts)), part.done)

    def _show(self) -> None:
        """Move into the manuscript whatever nothing earlier is waiting on."""
        number, shown = self._shown
        for part in self._plan.parts[number:]:
            for index, piece in enumerate(part.pieces[shown:], shown):
                if any(part.pieces[:index]):
                    runs_on = bool(piece) and (not piece[0].opens_paragraph or is_stub(piece))
                else:
                    runs_on = part.number == 0 and bool(self._task.opening)
                if part.point.kept is None:
                    self._manuscript.add(part.number, joined(piece, self._task.language), runs_on)
                else:
                    self._manuscript.add(part.number, part.point.kept)
            self._shown, shown = (part.number, len(part.pieces)), 0
            if not part.done:
                break
