"""Asking a model for sections' headings and points, all in one batch and never twice."""

from collections.abc import Callable, Sequence
from functools import cached_property

from outwright.models.protocol import GREEDY, Completion, Generator, Message, Request, Sampling
from outwright.outlining.digest import DIGEST_WORDS, digest, first_words, fitted
from outwright.outlining.passages import Passages
from outwright.outlining.sections import Section
from outwright.progress import progress_bar
from outwright.prompts.outlining import Naming, answer_label, naming_messages
from outwright.prompts.recipe import Recipe

_SERVER_DIGEST_WORDS = 300
_FULL_DIGEST_WORDS = 92
"""Enough to fill a trained model's room in tokens. A larger room named no better on development documents."""
_DIGEST_TOKENS = {"objective": 64, "literary": 64, "point": 120}
"""A local model's batch is fastest when its prompts are equally long, so digests are fitted to these."""
_ANSWER_TOKENS = {"objective": 14, "literary": 16, "point": 48}
_BEAMS = 3
_GREEDY_ATTEMPTS = 2
_SAMPLED = Sampling(temperature=0.8, top_p=0.9)

_Question = tuple[tuple[Message, ...], Sampling, int]
Answers = dict[_Question, list[Completion]]
"""What the model has said, by prompt, sampling and draw. A short section's excerpts are often all the same."""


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
        is_wide = bool(self.recipe) and attempt == wide_attempt(naming)
        sampling, draw = (GREEDY, 0) if attempt < _GREEDY_ATTEMPTS else (_SAMPLED, attempt)
        if is_wide and naming == "literary":
            # Only a trained model ends its answer by itself, as a search needs.
            sampling = Sampling(beams=_BEAMS)
        keys: dict[Section, list[_Question]] = {section: [] for section in sections}
        new: dict[_Question, Request] = {}
        for section in sections:
            for text in self._excerpts(model, section.span, naming, attempt, is_wide):
                request = self._request(model, section, text, naming)
                keys[section].append(key := (request.messages, sampling, draw))
                if key not in self._answers:
                    new[key] = request
        if new:
            with progress_bar("Summing up" if naming == "point" else "Naming", len(new), "excerpts") as bar:
                answers = model.generate(list(new.values()), sampling, lambda *_: bar.update())
            for key, answer in zip(new, answers, strict=True):
                self._answers[key] = [answer, *answer.alternatives]
        return {section: [each for key in keys[section] for each in self._answers[key]] for section in keys}

    def _excerpts(self, model: Generator, span: range, naming: str, attempt: int, is_wide: bool) -> list[str]:
        """A model's answers differ far more between excerpts than within one search."""
        if self.recipe:
            words = _FULL_DIGEST_WORDS if naming == "objective" else DIGEST_WORDS
        else:
            words = DIGEST_WORDS if model.prefills else _SERVER_DIGEST_WORDS
        excerpts = [digest(self._passages, span, words, skip=attempt % 2)]
        if is_wide:
            opening = " ".join(self._passages.text(span[:words]).split())
            excerpts += [first_words(opening, words), digest(self._passages, span[len(span) // 3 :], words)]
        return excerpts

    def _request(self, model: Generator, section: Section, text: str, naming: str) -> Request:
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


def wide_attempt(naming: str) -> int:
    """The attempt at which a trained model is shown several excerpts."""
    # On development documents a choice helped literary headings, but not others that passed.
    return 0 if naming == "literary" else 1


def _has_line(answer: str) -> bool:
    return "\n" in answer.lstrip()
