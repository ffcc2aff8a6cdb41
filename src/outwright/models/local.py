"""What the engine and transformers share: prompts, the context check, batching and stopping."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from tokenizers import Tokenizer

from outwright.errors import ContextError, ModelError
from outwright.models.chat import ChatFormat
from outwright.models.protocol import GREEDY, Completion, Request, Sampling, TokenRequest
from outwright.progress import checkpoint
from outwright.text.language import stop_words
from outwright.text.lexicon import common_words

_QUOTED_TOKENS = range(5, 14)
_SHORT_ANSWER = 72
"""Up to this limit, a further batch costs less than a few more steps of a large one."""
_BATCH_REQUESTS = 24
_BATCH_TOKENS = 2800
"""Bounds the memory of a batch's keys and values."""

Beams = list[tuple[list[int], float]]
"""Answers' tokens, without the end token, and their summed log-probabilities."""


@dataclass
class Answer:
    """One request's answer as it grows."""

    index: int
    request: Request
    prompt: list[int]
    chat: ChatFormat
    end_ids: Sequence[int]
    ids: list[int] = field(default_factory=list)
    done: bool = False
    truncated: bool = False

    def text(self) -> str:
        return self.chat.decode(self.ids, after=self.prompt[-4:])

    def add(self, token: int) -> bool:
        """Take the next token, and say whether the answer is complete."""
        checkpoint()
        if self.done or token in self.end_ids:
            self.done = True
            return True
        self.ids.append(token)
        request = self.request
        text = self.text() if request.stop or request.on_text else ""
        if request.on_text:
            request.on_text(text)
        stopped = request.stop is not None and request.stop(text)
        self.truncated = not stopped and len(self.ids) >= request.max_tokens
        self.done = stopped or self.truncated
        return self.done

    def completion(self) -> Completion:
        return Completion(self.text(), self.truncated, len(self.prompt), len(self.ids))

    def best_of(self, beams: Beams) -> Completion:
        limit = self.request.max_tokens
        best, *others = (
            replace(self, ids=ids[:limit], truncated=len(ids) >= limit).completion()
            for ids, _ in sorted(beams, key=lambda beam: -beam[1] / (len(beam[0]) + 1))
        )
        return replace(best, alternatives=tuple(others))


class LocalGenerator(ABC):
    prefills = True
    _searches = True

    def __init__(self, name: str, tokenizer: Tokenizer, description: Mapping[str, Any]) -> None:
        self.name = name
        self.context: int | None = description["context"]
        self._chat = ChatFormat(tokenizer, description)
        self._end_ids: list[int] = description["end_ids"]
        self._languages: list[str] | None = description["languages"]
        self._lock = threading.Lock()

    def speaks(self, language: str) -> bool:
        return self._languages is None or language in self._languages

    def count_tokens(self, text: str) -> int:
        return self._chat.count(text)

    def encode(self, text: str) -> list[int]:
        """Tokens for a `TokenRequest`."""
        return self._chat.plain_ids(text)

    @abstractmethod
    def reseed(self, seed: int) -> None: ...

    @abstractmethod
    def _run(self, batch: Sequence[Answer], sampling: Sampling) -> None:
        """Feed each answer its tokens until it is done."""

    @abstractmethod
    def _search(self, batch: Sequence[Answer], beams: int) -> list[Beams]:
        """The likeliest answers to each request. Called only if `_searches`."""

    def generate(
        self,
        requests: Sequence[Request],
        sampling: Sampling = GREEDY,
        on_done: Callable[[int, Completion], None] | None = None,
    ) -> list[Completion]:
        answers = [self._prepare(index, request) for index, request in enumerate(requests)]
        completions = {}
        beams = sampling.beams if self._searches else 1
        for batch in _batches(answers, beams):
            with self._lock:
                if beams > 1:
                    found = list(map(Answer.best_of, batch, self._search(batch, beams)))
                else:
                    self._run(batch, sampling)
                    found = [answer.completion() for answer in batch]
            for answer, completion in zip(batch, found, strict=True):
                completions[answer.index] = completion
                if on_done:
                    on_done(answer.index, completion)
        return [completions[index] for index in range(len(requests))]

    def _forbidden(self, batch: Sequence[Answer], sampling: Sampling) -> list[list[int]]:
        """The sequences of tokens that must not be written."""
        ids = set(self._chat.control_ids).union(self._end_ids) if sampling.endless else set()
        if sampling.forbid:
            ids.update(_forbidden_ids(self._chat, sampling.forbid))
        return [[id_] for id_ in sorted(ids)] + self._quotations(batch)

    def _quotations(self, batch: Sequence[Answer]) -> list[list[int]]:
        """Runs of tokens that may not be completed. Each ends on a word that may have a synonym."""
        runs = []
        for text in {line for answer in batch for line in answer.request.reword.splitlines()} - {""}:
            for ids in (self._chat.ids(text), self._chat.ids(f" {text}")):
                # Each forced change risks a clumsy word, so only a long quotation is stopped.
                size = min(max(round(0.55 * len(ids)), _QUOTED_TOKENS.start), _QUOTED_TOKENS.stop)
                for end in range(size, len(ids) + 1):
                    word = self._chat.decode(ids[end - 1 : end], after=ids[: end - 1])
                    if (
                        word.startswith(" ")
                        and word[1:] in common_words()
                        and word[1:] not in stop_words("en")
                    ):
                        runs.append(tuple(ids[end - size : end]))
        return [list(run) for run in sorted(set(runs))]

    def _prepare(self, index: int, request: Request) -> Answer:
        if isinstance(request, TokenRequest):
            prompt = list(request.tokens)
        else:
            prompt = self._chat.encode(request.messages, request.prefill)
        if self.context and len(prompt) + request.max_tokens > self.context:
            raise ContextError(
                f"The prompt has {len(prompt):,} tokens and the answer needs up to {request.max_tokens:,}, "
                f"but {self.name} holds {self.context:,} in all."
            )
        return Answer(index, request, prompt, self._chat, self._end_ids)


def source_of(request: Request, name: str) -> Sequence[int]:
    """The input for the encoder of the model `name`."""
    if not isinstance(request, TokenRequest):
        raise ModelError(
            f"{name} is an encoder-decoder, which can't be prompted. It can only be trained with "
            "`outwright train writer`, and then write."
        )
    return request.source


@lru_cache(maxsize=1)
def _forbidden_ids(chat: ChatFormat, forbid: Callable[[str], bool]) -> list[int]:
    return [id_ for id_, text in enumerate(chat.token_texts) if forbid(text)]


def _batches(answers: Sequence[Answer], beams: int) -> Iterator[list[Answer]]:
    """Groups of like length. A prompt's tokens beyond the shortest one's cost a decoding step each."""
    batch: list[Answer] = []
    for answer in sorted(answers, key=lambda answer: len(answer.prompt)):
        limit = answer.request.max_tokens
        if batch and (
            len(batch) == _BATCH_REQUESTS
            or len(answer.prompt) - len(batch[0].prompt) > (limit // 5 if limit <= _SHORT_ANSWER else limit)
            or (len(batch) + 1) * beams * (len(answer.prompt) + limit) > _BATCH_TOKENS
        ):
            yield batch
            batch = []
        batch.append(answer)
    if batch:
        yield batch
