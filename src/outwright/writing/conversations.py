"""The four prompted methods of Li et al. (EACL 2024), each a conversation with the model."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from outwright.errors import ContextError
from outwright.models.loading import load_embedder
from outwright.models.protocol import Message, Request, Sampling
from outwright.partition import aligned_runs
from outwright.prompts import writing as prompts
from outwright.text.words import count_words
from outwright.writing.brief import Brief
from outwright.writing.draft import Manuscript
from outwright.writing.journal import Journal
from outwright.writing.prose import Line, Said, at_sentence_end, joined, prose_lines

_SAMPLING = Sampling(temperature=0.7, top_p=0.9, repetition_penalty=1.05)
_OVERRUN = 1.5
"""An answer is stopped at the first sentence end past this many times the length asked."""
_NOTE_WORDS_PER_POINT = 20
_FALSE_START = 0.25
_EVENNESS = 0.02


class Conversation:
    def __init__(self, brief: Brief, journal: Journal, bar: Any) -> None:
        self._brief, self._task, self._journal, self._bar = brief, brief.task, journal, bar
        self._turns: list[Message] = []

    def direct(self) -> str:
        return self._write(prompts.whole_text(self._task))

    def oc(self) -> str:
        first, *others = self._brief.points
        self._ask(prompts.first_part(self._task, first.words), first.words, self._task.opening or "")
        for point in others:
            self._ask(prompts.next_part(self._task, point.claim, point.words), point.words)
        return self._write(prompts.join_parts(self._task))

    def dual(self) -> str:
        return self._rewritten(self.direct())

    def oc_dual(self) -> str:
        self._start_from(self._rewritten(self.oc()))
        return self._write(prompts.refine(self._task))

    def _rewritten(self, text: str) -> str:
        self._start_from(text)
        notes = _NOTE_WORDS_PER_POINT * len(self._task.points)
        self._ask(prompts.summarise(self._task), notes)
        self._ask(prompts.compare(self._task), notes)
        return self._write(prompts.regenerate(self._task))

    def _start_from(self, text: str) -> None:
        """Forget the turns that `text` supersedes, so that the context holds at most two versions."""
        self._turns = [Message("user", prompts.whole_text(self._task)), Message("assistant", text)]

    def _write(self, prompt: str) -> str:
        return self._ask(prompt, self._task.words, self._task.opening or "")

    def _ask(self, prompt: str, words: int, prefill: str = "") -> str:
        model = self._journal.model
        prefill = prefill if model.prefills else ""
        self._turns.append(Message("user", prompt))
        self._bar.reset(total=words)
        request = Request(
            (Message("system", self._task.system), *self._turns),
            token_room(round(words * _OVERRUN), self._task.language),
            prefill,
            stop=lambda text: at_sentence_end(text) and count_words(text) >= words * _OVERRUN,
            on_text=word_counter(self._bar),
        )
        try:
            [answer] = self._journal.generate([request], _SAMPLING)
            if prefill and count_words(answer.text) < _FALSE_START * words:
                # Handed its first sentence, a small model may take that for the whole answer.
                request = replace(
                    request, stop=lambda text: at_sentence_end(text) and count_words(text) >= words
                )
                [answer] = self._journal.generate([request], replace(_SAMPLING, endless=True))
        except ContextError as error:
            raise ContextError(f"{error} Use --method guided, which writes any length.") from error
        self._turns.append(Message("assistant", prefill + answer.text))
        return prefill + answer.text


METHODS: dict[str, Callable[[Conversation], str]] = {
    "direct": Conversation.direct,
    "oc": Conversation.oc,
    "dual": Conversation.dual,
    "oc+dual": Conversation.oc_dual,
}


def token_room(words: int, language: str) -> int:
    """Tokens enough for `words` words and the end of the last sentence."""
    return round(words * (1.5 if language == "en" else 2.5)) + 50


def word_counter(bar: Any) -> Callable[[str], None]:
    """Moves `bar` on by the words of one growing answer."""
    seen = 0

    def count(text: str) -> None:
        nonlocal seen
        if len(text) > seen + 80:
            bar.update(min(count_words(text[seen:]), max(0, bar.total - bar.n)))
            seen = len(text)

    return count


def lay_out(answer: str, brief: Brief, manuscript: Manuscript) -> None:
    """Clean a whole text, and share it among the points."""
    task = brief.task
    said = Said(task.language)
    said.add([task.opening or ""])
    if task.opening and task.opening in answer:
        answer = answer.replace(task.opening, "", 1)
    lines = said.fresh(prose_lines(answer, task.language))
    if task.opening:
        lines = [Line(task.opening, True), *(Line(line.text, False) for line in lines[:1]), *lines[1:]]
    share_out(lines, brief, manuscript)


def share_out(lines: list[Line], brief: Brief, manuscript: Manuscript) -> None:
    """Give each point the stretch of `lines` that matches it best."""
    task = brief.task
    starts = list(range(len(task.points)))
    if len(lines) >= len(task.points):
        embedder = load_embedder(task.language)
        similarity = embedder.embed(task.points) @ embedder.embed([line.text for line in lines]).T
        starts = aligned_runs(1 - similarity, _EVENNESS * len(task.points) / len(lines))
    for number, (first, end) in enumerate(zip(starts, [*starts[1:], len(lines)], strict=True)):
        part = lines[first:end]
        manuscript.add(
            number, joined(part, task.language), runs_on=bool(part) and not part[0].opens_paragraph
        )
