"""From rows to tokens: the same ones that the model will be given at inference."""

import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from outwright.data.dataset import Unusable
from outwright.errors import ModelError
from outwright.models.chat import ChatFormat
from outwright.models.pretrained import describe_unloaded, load_tokenizer
from outwright.models.protocol import Message
from outwright.outlining.digest import DIGEST_WORDS, digest, fitted
from outwright.outlining.passages import Passages
from outwright.progress import progress_bar
from outwright.prompts.recipe import Recipe
from outwright.reading import parse_text
from outwright.text.words import count_words
from outwright.training.objectives import Example
from outwright.training.samples import Sample
from outwright.training.settings import PAIRED, Settings

_WEIGHTS = {"detail": 0.5, "style": 0.1}


class Tokens:
    """A model's tokenizer, for prompts and for the answers that follow them."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = load_tokenizer(folder)
        description = describe_unloaded(folder, self.tokenizer)
        self.context: int | None = description["context"]
        self.languages: list[str] | None = description["languages"]
        self.chat = ChatFormat(self.tokenizer.backend_tokenizer, description)
        # A model writes its answer after the prompt's tokens, so no token may span the two.
        self._bare = ChatFormat(self.tokenizer.backend_tokenizer, description | {"template": "{{ '' }}"})
        ends, question = description["end_ids"], Message("user", "a")
        if not ends:
            raise ModelError(f"The model in {folder} has no end token, so it could never learn to stop.")
        turn = self.chat.encode([question, Message("assistant", "b"), question])[
            len(self.chat.encode([question])) :
        ]
        usual = self.tokenizer.eos_token_id
        self.end: int = next((token for token in turn if token in ends), ends[0] if usual is None else usual)

    def prompt(self, messages: Sequence[Message]) -> Sequence[int]:
        return array("i", self.chat.encode(messages))

    def answer(self, text: str) -> Sequence[int]:
        return array("i", [*self._bare.encode((), text), self.end])


def make_examples(
    samples: Sequence[Sample], tokens: Tokens, recipe: Recipe, settings: Settings, dropped: Counter[str]
) -> dict[str, list[list[Example]]]:
    """By split, each text's examples. Rows that can't be used whole are counted in `dropped`."""
    texts: defaultdict[tuple[str, str], list[tuple[int, Sample]]] = defaultdict(list)
    for number, sample in enumerate(samples):
        texts[sample.method, sample.text].append((number, sample))
    maker = _Maker(samples, tokens, recipe, settings)
    groups: dict[str, list[list[Example]]] = {"train": [], "dev": []}
    with progress_bar("Tokenizing", len(texts), "texts") as bar:
        for rows in texts.values():
            split = "dev" if any(sample.split == "dev" for _, sample in rows) else "train"
            answers = {sample.attributes: sample.answer for _, sample in rows}
            prompt, group = maker.prompter(rows[0][1]), []
            for number, sample in rows:
                try:
                    if sample.split != split:
                        raise Unusable("its text is in the dev split too")
                    group.append(maker.example(number, sample, answers, prompt))
                except Unusable as error:
                    dropped[error.reason] += 1
            if group:
                groups[split].append(group)
            bar.update()
    return groups


_Prompter = Callable[[tuple[str, ...]], Sequence[int]]


class _Maker:
    def __init__(self, samples: Sequence[Sample], tokens: Tokens, recipe: Recipe, settings: Settings) -> None:
        self._tokens, self._recipe, self._settings = tokens, recipe, settings
        self._limit = min(filter(None, (settings.max_length, tokens.context)), default=None)
        used = {(sample.method, name) for sample in samples for name in sample.attributes}
        self._variety = Counter((method, recipe.attributes[name].kind) for method, name in used)

    def prompter(self, sample: Sample) -> _Prompter:
        """The prompt for this text under any attributes."""
        text = sample.text if sample.method == "direct" else self._digest(sample)

        @cache
        def prompt(names: tuple[str, ...]) -> Sequence[int]:
            return self._tokens.prompt(self._recipe.messages(sample.method, text, names, sample.language))

        return prompt

    def _digest(self, sample: Sample) -> str:
        text = " ".join(sample.text.split())
        # Rows from `outwright data` hold digests already.
        if count_words(text) > 2 * DIGEST_WORDS:
            passages = Passages(parse_text(sample.text))
            text = digest(passages, range(len(passages.sentences)))
        return fitted(text, self._tokens.chat.count, self._recipe.digest_room(sample.language))

    def example(
        self, number: int, sample: Sample, answers: dict[tuple[str, ...], str], prompt: _Prompter
    ) -> Example:
        settings, names = self._settings, sample.attributes
        opposites = self._opposites(sample)
        if not opposites and settings.objective != "sft":
            raise Unusable(f"no {settings.contrast or 'detail or style'}, which {settings.objective} needs")
        if settings.objective in PAIRED:
            opposites = [each for each in opposites if answers.get(each[1], sample.answer) != sample.answer]
            if not opposites:
                raise Unusable(
                    f"no different answer under the opposite attribute, which {settings.objective} needs"
                )
        kind, opposite = random.Random(f"{settings.seed} {number}").choice(opposites or [("style", names)])
        example = Example(
            number,
            # An expert has its attribute from its training alone.
            prompt(() if settings.objective == "dexperts" else names),
            prompt(opposite),
            self._tokens.answer(sample.answer),
            self._tokens.answer(answers[opposite]) if settings.objective in PAIRED else (),
            _WEIGHTS[kind] if settings.weight is None else settings.weight,
            names,
        )
        length = max(
            len(example.prompt) + max(len(example.answer), len(example.rejected)),
            len(example.opposite_prompt) + len(example.answer),
        )
        if self._limit and length > self._limit:
            raise Unusable(f"over the limit of {self._limit:,} tokens")
        return example

    def _opposites(self, sample: Sample) -> list[tuple[str, tuple[str, ...]]]:
        """The row's attributes with one turned round, and its kind, for each one that may be contrasted."""
        attributes, names = self._recipe.attributes, sample.attributes
        if contrast := self._settings.contrast:
            turned = [name for name in names if attributes[name].kind == contrast]
        else:
            turned = [n for n in names if self._variety[sample.method, attributes[n].kind] > 1] or list(names)
        return [
            (
                attributes[name].kind,
                tuple(attributes[name].opposite if each == name else each for each in names),
            )
            for name in turned
        ]
