"""Giving sections their headings and points, each level of trouble in one batch."""

from collections.abc import Callable, Sequence
from functools import cached_property

from outwright.models.protocol import GREEDY, Completion, Generator, Request, Sampling
from outwright.outlines.tree import Style
from outwright.outlining.digest import DIGEST_WORDS, digest, first_words
from outwright.outlining.passages import Passages
from outwright.outlining.phrases import key_phrase, key_sentence
from outwright.outlining.rules import Rules
from outwright.outlining.sections import Section, walk
from outwright.progress import progress_bar
from outwright.prompts.outlining import Naming, answer_label, naming_messages
from outwright.text.words import count_words, stems

_SERVER_DIGEST_WORDS = 300
_DIGEST_TOKENS = {"objective": 64, "literary": 64, "point": 120}
"""A local model's batch is fastest when its prompts are equally long, so digests are fitted to these."""
_ANSWER_TOKENS = {"objective": 14, "literary": 16, "point": 48}
_ATTEMPTS = {"objective": 2, "literary": 4}
_LEAST_RELEVANCE = 0.2


class Namer:
    def __init__(self, passages: Passages, load_model: Callable[[], Generator | None]) -> None:
        self._passages = passages
        self._load_model = load_model
        self._rules = Rules(passages)

    @cached_property
    def _model(self) -> Generator | None:
        """None where the model doesn't speak the language. Loaded only if there is something to name."""
        return self._load_model()

    def give_headings(self, sections: Sequence[Section], style: Style) -> None:
        for heading in self._passages.document.headings:
            self._rules.take(heading.text)
        for section in walk(sections):
            if style == "objective" or not section.span:
                section.heading = section.authors_heading
        unnamed = [section for section in walk(sections) if section.heading is None]
        if not unnamed:
            return
        self._passages.prepare([section.span for section in unnamed])
        first_answers = dict(zip(unnamed, self._ask(unnamed, style, attempt=0), strict=False))
        # Each level is settled before the next, so that a finer outline keeps a coarser one's headings.
        level = list(sections)
        while level:
            self._settle([section for section in level if section.heading is None], style, first_answers)
            level = [child for section in level for child in section.children]

    def give_points(self, sections: Sequence[Section]) -> None:
        leaves = [section for section in walk(sections) if section.span and not section.children]
        if not leaves:
            return
        self._passages.prepare([leaf.span for leaf in leaves])
        answers = dict(zip(leaves, self._ask(leaves, "point", attempt=0), strict=False))
        for leaf in leaves:
            point = self._rules.point(answers[leaf].text, leaf.span) if leaf in answers else None
            leaf.point = point or key_sentence(self._passages, leaf.span)

    def _settle(self, sections: list[Section], style: Style, answers: dict[Section, Completion]) -> None:
        for attempt in range(_ATTEMPTS[style] if answers else 0):
            if attempt:
                answers = dict(zip(sections, self._ask(sections, style, attempt), strict=True))
            for section in sections:
                heading = self._rules.heading(answers[section].text, section.span, answers[section].truncated)
                if heading and (style == "literary" or self._is_about(heading, section.span)):
                    self._name(section, heading)
            sections = [section for section in sections if section.heading is None]
        for section in sections:
            self._name(
                section, section.authors_heading or key_phrase(self._passages, section.span, self._rules)
            )

    def _name(self, section: Section, heading: str) -> None:
        section.heading = heading
        self._rules.take(heading)

    def _is_about(self, heading: str, span: range) -> bool:
        passages = self._passages
        if stems(heading, passages.language) & stems(passages.text(span), passages.language):
            return True
        return float(passages.embed([heading])[0] @ passages.topic(span)) >= _LEAST_RELEVANCE

    def _ask(self, sections: Sequence[Section], naming: Naming, attempt: int) -> list[Completion]:
        if not sections or (model := self._model) is None:
            return []
        requests = [self._request(model, section, naming, attempt) for section in sections]
        with progress_bar("Summing up" if naming == "point" else "Naming", len(requests), "sections") as bar:
            sampling = GREEDY if attempt < 2 else Sampling(temperature=0.8, top_p=0.9)
            return model.generate(requests, sampling, on_done=lambda *_: bar.update())

    def _request(self, model: Generator, section: Section, naming: Naming, attempt: int) -> Request:
        words = _SERVER_DIGEST_WORDS if not model.prefills else DIGEST_WORDS * (2 if naming == "point" else 1)
        # A greedy model gives the same answer again unless it is shown other sentences.
        text = digest(self._passages, section.span, words, skip=attempt % 2)
        if section.authors_heading:
            text = f"{first_words(section.authors_heading, 12)}. {text}"
        # Other languages take more tokens to say as much, and a server's model may dress its answer up.
        room = 1 if self._passages.language == "en" else 2
        limit = _ANSWER_TOKENS[naming] * (room if model.prefills else 3)
        if model.prefills:
            text = _fitted(text, model, _DIGEST_TOKENS[naming] * room)
        return Request(
            naming_messages(text, naming, self._passages.language),
            limit,
            prefill=answer_label(naming) if model.prefills else "",
            stop=(lambda answer: "\n" in answer.lstrip()) if model.prefills else None,
        )


def _fitted(text: str, model: Generator, tokens: int) -> str:
    text = text[: 12 * tokens]
    for words in range(count_words(text), 0, -1):
        if model.count_tokens(shorter := first_words(text, words)) <= tokens:
            return shorter
    return text[:tokens]
