"""Asking a model for sections' headings and points, all in one batch and never twice."""

from collections.abc import Callable, Sequence
from functools import cached_property

from outwright.models.protocol import GREEDY, Completion, Generator, Request, Sampling
from outwright.outlining.digest import DIGEST_WORDS, digest, first_words, fitted
from outwright.outlining.passages import Passages
from outwright.outlining.sections import Section
from outwright.progress import progress_bar
from outwright.prompts.outlining import Naming, answer_label, naming_messages
from outwright.prompts.recipe import Recipe

_SERVER_DIGEST_WORDS = 300
_DIGEST_TOKENS = {"objective": 64, "literary": 64, "point": 120}
"""A local model's batch is fastest when its prompts are equally long, so digests are fitted to these."""
_ANSWER_TOKENS = {"objective": 14, "literary": 16, "point": 48}
_BEAMS = {"objective": 6, "literary": 8, "point": 3}
_GREEDY_ATTEMPTS = 2

Answers = dict[tuple[range, str | None, str, int], list[Completion]]
"""What the model has said, by span, author's heading, naming and attempt."""


class Asker:
    def __init__(
        self,
        passages: Passages,
        load_model: Callable[[], Generator | None],
        recipe: Recipe | None,
        answers: Answers,
    ) -> None:
        """A trained model comes with a `recipe`, and needs no worked examples."""
        self.recipe = recipe
        self._passages, self._load_model, self._answers = passages, load_model, answers

    @cached_property
    def model(self) -> Generator | None:
        """None where the model doesn't speak the language. Loaded only if there is something to name."""
        return self._load_model()

    def ask(
        self, sections: Sequence[Section], naming: str, attempt: int = 0
    ) -> dict[Section, list[Completion]]:
        """Each section's candidates in the style `naming`, or for its "point". Nothing, without a model."""
        if not sections or (model := self.model) is None:
            return {}
        keys = {section: (section.span, section.authors_heading, naming, attempt) for section in sections}
        if new := {key: section for section, key in keys.items() if key not in self._answers}:
            requests = [self._request(model, section, naming, attempt) for section in new.values()]
            with progress_bar("Summing up" if naming == "point" else "Naming", len(new), "sections") as bar:
                answers = model.generate(requests, self._sampling(naming, attempt), lambda *_: bar.update())
            for key, answer in zip(new, answers, strict=True):
                self._answers[key] = [answer, *answer.alternatives]
        return {section: self._answers[key] for section, key in keys.items()}

    def _sampling(self, naming: str, attempt: int) -> Sampling:
        if attempt >= _GREEDY_ATTEMPTS:
            return Sampling(temperature=0.8, top_p=0.9)
        # Only a trained model ends its answer by itself, as a search needs.
        return Sampling(beams=_BEAMS[nearest(naming)]) if self.recipe else GREEDY

    def _request(self, model: Generator, section: Section, naming: str, attempt: int) -> Request:
        words = DIGEST_WORDS if model.prefills or self.recipe else _SERVER_DIGEST_WORDS
        # A greedy model gives the same answer again unless it is shown other sentences.
        text = digest(self._passages, section.span, words, skip=attempt % 2)
        if section.authors_heading:
            text = f"{first_words(section.authors_heading, 12)}. {text}"
        # Other languages take more tokens to say as much, and a server's model may dress its answer up.
        room = 1 if self._passages.language == "en" else 2
        task, language = nearest(naming), self._passages.language
        limit = _ANSWER_TOKENS[task] * (room if model.prefills else 3)
        if recipe := self.recipe:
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


def nearest(naming: str) -> Naming:
    """A user's own style is given the latitude of the literary one."""
    return "objective" if naming == "objective" else "point" if naming == "point" else "literary"


def _has_line(answer: str) -> bool:
    return "\n" in answer.lstrip()
