"""The decoding baselines, which change a model's logits at each step and leave its weights alone."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor

from outwright.errors import InputError
from outwright.models.local import Answer
from outwright.models.pretrained import loading
from outwright.models.protocol import Sampling
from outwright.models.torch_backend import TransformersGenerator
from outwright.outlining.attribute_classifier import load_classifier
from outwright.prompts.recipe import AttributeRequest, Recipe

EXPERTS_FOLDER = "experts"
_BASE = "__base__"
"""PEFT's name for no adapter."""
_FUDGE_CANDIDATES = 200

Mixer = Callable[[Tensor, Sequence[int]], Tensor]
"""From the logits of an answer's streams, and its tokens so far, to the logits that the next is chosen by."""


class Stream(NamedTuple):
    prompt: list[int]
    adapter: str = _BASE


class SteeredGenerator(TransformersGenerator):
    """Each answer is read in one or more streams, all in one batch, which are fed their mixture's tokens."""

    _searches = False

    def __init__(self, name: str, recipe: Recipe, strength: float) -> None:
        super().__init__(recipe.base or name)
        self.name, self.recipe, self.strength = name, recipe, strength

    @abstractmethod
    def _streams(self, answer: Answer, request: AttributeRequest) -> tuple[list[Stream], Mixer]: ...

    @property
    def model(self) -> Any:
        return self._model

    def start(self, request: AttributeRequest) -> tuple[Answer, list[Stream], Mixer]:
        """For a decoding loop of one's own: an empty answer, its streams, and how their logits are mixed."""
        answer = self._prepare(0, request)
        return answer, *self._streams(answer, request)

    def _plain(self, request: AttributeRequest) -> list[int]:
        return self._chat.encode(request.plain, request.prefill)

    def _run(self, batch: Sequence[Answer], sampling: Sampling) -> None:
        plans = []
        for answer in batch:
            if not isinstance(answer.request, AttributeRequest):
                raise InputError(
                    f"{self.name} steers towards an outline's attributes, so it can only outline."
                )
            plans.append(self._streams(answer, answer.request))
        streams = [stream for own, _ in plans for stream in own]
        counts = [len(own) for own, _ in plans]
        width, padding = max(len(stream.prompt) for stream in streams), (*self._end_ids, 0)[0]

        def choose(_: Tensor, logits: Tensor) -> Tensor:
            forced = torch.full_like(logits, -torch.inf)
            for answer, (_own, mix), own, rows in zip(
                batch, plans, logits.split(counts), forced.split(counts), strict=True
            ):
                token = padding if answer.done else _draw(mix(own, answer.ids), sampling)
                answer.add(token)
                rows[:, token] = 0
            return forced

        def finished(*_: Any, **__: Any) -> Tensor:
            done = [answer.done for answer, count in zip(batch, counts, strict=True) for _ in range(count)]
            return torch.tensor(done, device=self._device)

        ids = [[padding] * (width - len(prompt)) + prompt for prompt, _ in streams]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt, _ in streams]
        adapters = [stream.adapter for stream in streams]
        self._model.generate(
            input_ids=torch.tensor(ids, device=self._device),
            attention_mask=torch.tensor(mask, device=self._device),
            max_new_tokens=max(answer.request.max_tokens for answer in batch),
            do_sample=False,
            repetition_penalty=1.0,
            logits_processor=transformers.LogitsProcessorList([choose]),
            stopping_criteria=transformers.StoppingCriteriaList([finished]),
            pad_token_id=padding,
            **({"adapter_names": adapters} if self.recipe.guide == "dexperts" else {}),
        )


def _draw(logits: Tensor, sampling: Sampling) -> int:
    if not sampling.temperature:
        return int(logits.argmax())
    kept = transformers.TopPLogitsWarper(sampling.top_p)(None, logits[None] / sampling.temperature)
    return int(kept.softmax(1).multinomial(1))


class Preadd(SteeredGenerator):
    """z_plain + strength * (z_with_attribute - z_plain). A strength of 1 is plain decoding."""

    def _streams(self, answer: Answer, request: AttributeRequest) -> tuple[list[Stream], Mixer]:
        if self.strength == 1:
            return [Stream(answer.prompt)], lambda logits, _: logits[0]
        streams = [Stream(answer.prompt), Stream(self._plain(request))]
        return streams, lambda logits, _: logits[1] + self.strength * (logits[0] - logits[1])


class DExperts(SteeredGenerator):
    """z + strength * (z_expert - z_anti_expert). The base stands in for an attribute that has no expert."""

    def __init__(self, name: str, recipe: Recipe, strength: float) -> None:
        from peft import PeftModel

        super().__init__(name, recipe, strength)
        with loading(name):
            first, *others = sorted(Path(name, EXPERTS_FOLDER).iterdir())
            self._model = PeftModel.from_pretrained(self._model, first, f"expert-{first.name}")
            for folder in others:
                self._model.load_adapter(folder, f"expert-{folder.name}")
        self._model.eval()
        self._experts = {folder.name: f"expert-{folder.name}" for folder in (first, *others)}

    def _streams(self, answer: Answer, request: AttributeRequest) -> tuple[list[Stream], Mixer]:
        plain, streams = self._plain(request), [Stream(answer.prompt)]
        for name in request.attributes:
            pair = name, self.recipe.attributes[name].opposite
            streams += [Stream(plain, self._experts.get(each, _BASE)) for each in pair]
        return streams, lambda logits, _: logits[0] + self.strength * (logits[1::2] - logits[2::2]).sum(0)


class Fudge(SteeredGenerator):
    """z + strength * log P(attribute | the answer so far and the candidate), among the likeliest tokens."""

    def __init__(self, name: str, recipe: Recipe, strength: float) -> None:
        super().__init__(name, recipe, strength)
        with loading(name):
            self._classifier = load_classifier(Path(name)).to(self._device)

    def _streams(self, answer: Answer, request: AttributeRequest) -> tuple[list[Stream], Mixer]:
        classifier, state = self._classifier, None
        wanted = [index for index, name in enumerate(classifier.names) if name in request.attributes]

        def mix(logits: Tensor, so_far: Sequence[int]) -> Tensor:
            nonlocal state
            if so_far:
                _, state = classifier(torch.tensor([so_far[-1:]], device=self._device), state)
            top = logits[0].topk(min(_FUDGE_CANDIDATES, logits.shape[1]))
            states = None if state is None else state.repeat(1, len(top.indices), 1)
            bonus = classifier(top.indices[:, None], states)[0][:, 0, wanted].sum(1)
            mixed = torch.full_like(logits[0], -torch.inf)
            return mixed.scatter_(0, top.indices, top.values + self.strength * bonus)

        return [Stream(answer.prompt)], mix


def load_steered(name: str, recipe: Recipe, decoding: str, strength: float | None = None) -> SteeredGenerator:
    kind, usual = {"preadd": (Preadd, 2.0), "dexperts": (DExperts, 1.0), "fudge": (Fudge, 1.0)}[decoding]
    return kind(name, recipe, usual if strength is None else strength)
