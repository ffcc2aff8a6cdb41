"""Any OpenAI-compatible server, as a `Generator`."""

import copy
import hashlib
import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from functools import cached_property

from outwright.errors import ContextError, InputError, ModelError
from outwright.models.protocol import GREEDY, Completion, Request, Sampling
from outwright.models.server_calls import Body, Caller, Signals
from outwright.models.server_cuts import CutDetector, Messages, estimate_prompt, estimate_tokens
from outwright.models.server_endpoint import CONTEXT_REMEDY, Endpoint
from outwright.models.server_replies import Reply, defuse
from outwright.models.server_throttle import Cancelled
from outwright.progress import checkpoint, log

_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
# Tokens allowed for reasoning at each stage. From stage 1 on, the server is also asked not to think.
_ROOM = (0, 0, 4096, 16384)
_EMPTY_TRIES = 3
_GRACE_SECONDS = 2


class ServerGenerator:
    """`model` at `base_url`, or the server's only model. The key, if any, is in OUTWRIGHT_API_KEY."""

    prefills = False

    def __init__(self, model: str | None, base_url: str, *, concurrency: int = 4) -> None:
        if concurrency < 1:
            raise InputError(f"The concurrency must be 1 or more, not {concurrency}.")
        self._endpoint = Endpoint(base_url)
        self.name = model or self._endpoint.only_model()
        self._caller = Caller(self._endpoint, concurrency)
        self._cuts = CutDetector()
        self._seed: int | None = None
        self._asked: Counter[bytes] = Counter()
        self._stage = 0
        self._starts_in_thought: bool | None = None
        """Whether answers begin with reasoning that has no opening tag. Unknown until the first one."""
        self._warned = False

    @cached_property
    def context(self) -> int | None:
        return self._endpoint.find_context(self.name)

    def speaks(self, language: str) -> bool:
        return True

    def count_tokens(self, text: str) -> int:
        return estimate_tokens(text)

    def reseed(self, seed: int) -> None:
        self._seed = seed
        self._asked.clear()

    def fork(self) -> "ServerGenerator":
        """A generator that shares this one's connections and limit on requests, but has its own seeds."""
        _ = self.context  # Asked for once, here, and not by each fork.
        forked = copy.copy(self)
        forked._asked = Counter()
        return forked

    def generate(
        self,
        requests: Sequence[Request],
        sampling: Sampling = GREEDY,
        on_done: Callable[[int, Completion], None] | None = None,
    ) -> list[Completion]:
        waiting = deque(
            (index, request, self._body(request, sampling)) for index, request in enumerate(requests)
        )
        outcomes: queue.SimpleQueue[tuple[int, Completion | BaseException] | None] = queue.SimpleQueue()
        signals = Signals()

        def work() -> None:
            while not signals.halted.is_set():
                try:
                    index, request, body = waiting.popleft()
                except IndexError:
                    break
                try:
                    outcomes.put((index, self._complete(request, body, signals)))
                except Cancelled:
                    break
                except BaseException as error:
                    signals.halted.set()
                    outcomes.put((index, error))
            outcomes.put(None)

        done: dict[int, Completion] = {}
        failure, deadline = None, float("inf")
        workers = min(len(requests), self._caller.throttle.most)
        try:
            for _ in range(workers):
                # A pool's threads are joined at exit, so Ctrl-C would wait for the slowest answer.
                threading.Thread(target=work, daemon=True).start()
            while workers and (time.monotonic() < deadline or not outcomes.empty()):
                checkpoint()
                try:
                    outcome = outcomes.get(timeout=0.1)
                except queue.Empty:
                    continue
                if outcome is None:
                    workers -= 1
                elif isinstance(outcome[1], Completion):
                    done[outcome[0]] = outcome[1]
                    if on_done:
                        on_done(outcome[0], outcome[1])
                elif not failure:
                    # Answers that are nearly here are worth keeping.
                    failure, deadline = outcome[1], time.monotonic() + _GRACE_SECONDS
        finally:
            signals.halted.set()
            signals.abandoned.set()
        if failure:
            raise failure
        return [done[index] for index in range(len(requests))]

    def _body(self, request: Request, sampling: Sampling) -> Body:
        messages = [
            {"role": message.role, "content": defuse(message.content)} for message in request.messages
        ]
        estimate = estimate_prompt(messages)
        # No tokenizer needs under half the estimate. Closer cases are left to the server's own count.
        if self.context and estimate // 2 + request.max_tokens > self.context:
            raise self._too_long(estimate, request)
        body: Body = {"model": self.name, "messages": messages, "temperature": sampling.temperature}
        if sampling.top_p < 1:
            body["top_p"] = sampling.top_p
        if self._seed is not None:
            key = hashlib.sha256(ascii((self._seed, messages)).encode()).digest()
            self._asked[key] += 1
            body["seed"] = (int.from_bytes(key[:4]) + self._asked[key] * _EMPTY_TRIES) % 2**30
        return body

    def _too_long(self, tokens: int, request: Request) -> ContextError:
        return ContextError(
            f"A prompt of about {tokens:,} tokens and an answer of {request.max_tokens:,} don't fit the "
            f"{self.context:,} that {self.name} is served with. {CONTEXT_REMEDY}"
        )

    def _complete(self, request: Request, body: Body, signals: Signals) -> Completion:
        estimate = estimate_prompt(body["messages"])
        empties = prompt_tokens = completion_tokens = 0
        while True:
            stage = self._stage
            room = _ROOM[stage]
            if self.context:
                room = min(room, max(0, self.context - estimate * 5 // 4 - request.max_tokens))
            asked = body | {"max_tokens": request.max_tokens + room} | (_NO_THINKING if stage else {})
            reply = self._caller.call(asked, signals, self._watcher(request, estimate))
            self._check_prompt(request, asked, reply, signals)
            prompt_tokens += reply.prompt_tokens or estimate
            completion_tokens += reply.completion_tokens or estimate_tokens(reply.content)
            if reply.refusal or reply.finish_reason == "content_filter":
                reason = self._endpoint.quote(reply.refusal) or "the server's content filter stopped it"
                raise ModelError(f"{self.name} declined to answer: {reason}. Try another model.")
            text = reply.answer()
            if self._lost_to_reasoning(reply, text, request.max_tokens, stage):
                if stage + 1 == len(_ROOM):
                    raise ModelError(
                        f"{self.name} gave reasoning but no answer in {asked['max_tokens']:,} tokens. "
                        "Turn its thinking off on the server, or choose a model that doesn't reason."
                    )
                self._stage = max(self._stage, stage + 1)
            elif text:
                self._starts_in_thought = reply.has_lone_close
                if request.on_text and not signals.abandoned.is_set():
                    request.on_text(text)
                return Completion(text, reply.truncated, prompt_tokens, completion_tokens)
            elif (empties := empties + 1) == _EMPTY_TRIES:
                raise ModelError(
                    f"{self.name} gave an empty answer {empties} times. Check that it is a chat model."
                )
            else:
                # The same greedy request would give the same nothing.
                body = body | {"temperature": max(body["temperature"], 0.5)}
                body |= {"seed": body["seed"] + 1} if "seed" in body else {}

    def _lost_to_reasoning(self, reply: Reply, text: str, max_tokens: int, stage: int) -> bool:
        if not text:
            return reply.truncated or reply.marks_reasoning
        if not reply.truncated:
            return False
        if reply.marks_reasoning:
            return estimate_tokens(text) < 0.7 * max_tokens
        if self._starts_in_thought is None:
            return reply.sounds_like_reasoning and stage + 1 < len(_ROOM)
        return self._starts_in_thought

    def _watcher(self, request: Request, estimate: int) -> Callable[[Reply], bool] | None:
        if not (request.on_text or request.stop):
            return None
        # Hanging up loses the server's count of the prompt, so it is done only where no cut is possible.
        may_stop = self._endpoint.is_openai or estimate <= max(
            self._cuts.known_to_fit, (self.context or 0) // 2
        )
        shown = ""

        def watch(reply: Reply) -> bool:
            nonlocal shown
            if self._starts_in_thought is not False and not reply.marks_reasoning:
                return False
            text = reply.answer(growing=True)
            if not text or text == shown:
                return False
            shown = text
            if request.on_text:
                request.on_text(text)
            return bool(may_stop and request.stop and request.stop(text))

        return watch

    def _check_prompt(self, request: Request, body: Body, reply: Reply, signals: Signals) -> None:
        def count(messages: Messages) -> int | None:
            return self._caller.call(body | {"messages": messages, "max_tokens": 1}, signals).prompt_tokens

        if self._endpoint.is_openai:
            return
        if reply.prompt_tokens:
            self._cuts.check(body["messages"], reply.prompt_tokens, self.context, count)
            if self.context and reply.truncated and reply.prompt_tokens + request.max_tokens > self.context:
                raise self._too_long(reply.prompt_tokens, request)
        elif (
            not (self.context or self._warned)
            and reply.finish_reason
            and estimate_prompt(body["messages"]) > 2048
        ):
            self._warned = True
            log.warning(
                "The server reports neither its context nor token counts, so a cut prompt would go unnoticed."
            )
