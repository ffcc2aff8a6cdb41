"""Giving sections their headings and points, each level of trouble in one batch."""

from collections.abc import Callable, Sequence
from functools import cached_property

from outwright.models.protocol import GREEDY, Completion, Generator, Request, Sampling
from outwright.outlining.digest import DIGEST_WORDS, digest, first_words
from outwright.outlining.passages import Passages
from outwright.outlining.phrases import key_phrase, key_sentence
from outwright.outlining.rules import Rules
from outwright.outlining.sections import Section, walk
from outwright.progress import log, progress_bar
from outwright.prompts.outlining import Naming, answer_label, naming_messages
from outwright.prompts.recipe import Recipe
from outwright.text.words import count_words, stems

_SERVER_DIGEST_WORDS = 300
_DIGEST_TOKENS = {"objective": 64, "literary": 64, "point": 120}
"""A local model's batch is fastest when its prompts are equally long, so digests are fitted to these."""
_ANSWER_TOKENS = {"objective": 14, "literary": 16, "point": 48}
_ATTEMPTS = {"objective": 2, "literary": 4}
_LEAST_RELEVANCE = 0.2

Answers = dict[tuple[range, str | None, str, int], Completion]
"""What the model has said, by span, author's heading, naming and attempt."""


class Namer:
    def __init__(
        self,
        passages: Passages,
        load_model: Callable[[], Generator | None],
        recipe: Recipe | None,
        answers: Answers,
    ) -> None:
        """A trained model comes with a `recipe`, and needs no worked examples."""
        self._recipe, self._answers = recipe, answers
        self._passages = passages
        self._load_model = load_model
        self._rules = Rules(passages)
        self._stand_ins = 0

    @cached_property
    def _model(self) -> Generator | None:
        """None where the model doesn't speak the language. Loaded only if there is something to name."""
        return self._load_model()

    def give_headings(self, sections: Sequence[Section], style: str) -> None:
        if any(section.authors_heading for section in sections):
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
        if first_answers and self._stand_ins and (style != "objective" or 2 * self._stand_ins > len(unnamed)):
            log.warning(
                "The model gave no usable %s heading for %d of %d sections; they have the text's own words.",
                *(style, self._stand_ins, len(unnamed)),
            )

    def give_points(self, sections: Sequence[Section]) -> None:
        leaves = [section for section in walk(sections) if section.span and not section.children]
        if not leaves:
            return
        self._passages.prepare([leaf.span for leaf in leaves])
        # A model that was trained on headings alone would answer with one.
        can_sum_up = not self._recipe or "point" in self._recipe.trained.get("anchored", ["point"])
        answers = dict(zip(leaves, self._ask(leaves, "point", attempt=0) if can_sum_up else [], strict=False))
        for leaf in leaves:
            point = self._rules.point(answers[leaf].text, leaf.span) if leaf in answers else None
            leaf.point = point or key_sentence(self._passages, leaf.span)

    def _settle(self, sections: list[Section], style: str, answers: dict[Section, Completion]) -> None:
        for attempt in range(_ATTEMPTS[_nearest(style)] if answers else 0):
            if attempt:
                answers = dict(zip(sections, self._ask(sections, style, attempt), strict=True))
            for section in sections:
                heading = self._rules.heading(answers[section].text, section.span, answers[section].truncated)
                if heading and (style != "objective" or self._is_about(heading, section.span)):
                    self._name(section, heading)
            sections = [section for section in sections if section.heading is None]
        self._stand_ins += len(sections)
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

    def _ask(self, sections: Sequence[Section], naming: str, attempt: int) -> list[Completion]:
        if not sections or (model := self._model) is None:
            return []
        keys = [(section.span, section.authors_heading, naming, attempt) for section in sections]
        if new := {key: each for key, each in zip(keys, sections, strict=True) if key not in self._answers}:
            requests = [self._request(model, section, naming, attempt) for section in new.values()]
            sampling = GREEDY if attempt < 2 else Sampling(temperature=0.8, top_p=0.9)
            with progress_bar("Summing up" if naming == "point" else "Naming", len(new), "sections") as bar:
                answers = model.generate(requests, sampling, on_done=lambda *_: bar.update())
            self._answers.update(zip(new, answers, strict=True))
        return [self._answers[key] for key in keys]

    def _request(self, model: Generator, section: Section, naming: str, attempt: int) -> Request:
        is_brief = model.prefills or self._recipe
        words = DIGEST_WORDS if is_brief else _SERVER_DIGEST_WORDS
        # A greedy model gives the same answer again unless it is shown other sentences.
        text = digest(self._passages, section.span, words, skip=attempt % 2)
        if section.authors_heading:
            text = f"{first_words(section.authors_heading, 12)}. {text}"
        # Other languages take more tokens to say as much, and a server's model may dress its answer up.
        room = 1 if self._passages.language == "en" else 2
        task, language = _nearest(naming), self._passages.language
        limit = _ANSWER_TOKENS[task] * (room if model.prefills else 3)
        if recipe := self._recipe:
            text = fitted(text, model.count_tokens, recipe.digest_room(language))
            limit = recipe.answer_tokens("anchored", [naming]) or limit
            return recipe.request("anchored", text, [naming], language, limit, _has_line)
        if model.prefills:
            text = fitted(text, model.count_tokens, _DIGEST_TOKENS[task] * room)
        return Request(
            naming_messages(text, task, language),
            limit,
            prefill=answer_label(task) if model.prefills else "",
            stop=_has_line if model.prefills else None,
        )


def _nearest(naming: str) -> Naming:
    """A user's own style is given the latitude of the literary one."""
    return "objective" if naming == "objective" else "point" if naming == "point" else "literary"


def _has_line(answer: str) -> bool:
    return "\n" in answer.lstrip()


def fitted(text: str, count_tokens: Callable[[str], int], tokens: int) -> str:
    """As many of the first words of `text` as make up `tokens`."""
    text = text[: 12 * tokens]
    for words in range(count_words(text), 0, -1):
        if count_tokens(shorter := first_words(text, words)) <= tokens:
            return shorter
    return text[:tokens]
