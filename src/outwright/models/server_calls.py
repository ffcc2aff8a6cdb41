"""One chat request to a server, sent again where that can help."""

import random
import re
import threading
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any

import httpx2
import openai

from outwright.errors import ContextError, ModelError
from outwright.models.server_endpoint import CONTEXT_REMEDY, Endpoint
from outwright.models.server_replies import Reply
from outwright.models.server_throttle import Cancelled, Throttle

FIRST_WAIT = 0.5
_RETRIES, _RETRIES_WHEN_BUSY, _LONGEST_WAIT = 3, 6, 120
_OPTIONAL = re.compile(
    r"\b(max_tokens|max_completion_tokens|temperature|top_p|seed|stream_options|stream|reasoning_effort"
    r"|chat_template_kwargs)\b"
)
_OVERFLOW = re.compile(
    r"context[ _](?:length|size|window)|exceed_context|maximum (?:model|prompt) length|max_model_len"
    r"|(?:prompt|input) is too long",
    re.IGNORECASE,
)
_NO_QUOTA = re.compile(r"insufficient_quota|exceeded your current quota|billing_hard_limit", re.IGNORECASE)
_NO_SYSTEM_ROLE = re.compile(
    r"system (?:role|messages?) (?:is |are )?not supported|not support 'system'", re.I
)
_BAD_VALUE = re.compile(r"too large|at most|less than|greater than", re.IGNORECASE)

Body = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Signals:
    """How a batch tells its requests to give up."""

    halted: threading.Event = field(default_factory=threading.Event)
    """Send nothing more."""
    abandoned: threading.Event = field(default_factory=threading.Event)
    """Stop reading answers too."""


class Caller:
    def __init__(self, endpoint: Endpoint, concurrency: int) -> None:
        self._endpoint = endpoint
        self.throttle = Throttle(concurrency)
        self._refused = {"max_tokens"} if endpoint.is_openai else set()

    def call(self, wanted: Body, signals: Signals, watch: Callable[[Reply], bool] | None = None) -> Reply:
        """The reply to `wanted`. With `watch` it is streamed, until `watch` returns true."""
        failures = 0
        while True:
            with self.throttle.slot(signals.halted):
                body = self._adapt(wanted, stream=watch is not None)
                try:
                    reply = self._send(body, signals, watch)
                except (openai.APIError, httpx2.HTTPError) as error:
                    # OpenAI reports reasoning that used up the budget as an error.
                    if "model output limit was reached" in str(error):
                        return Reply(finish_reason="length")
                    if self._learn(error, body):
                        continue
                    busy = getattr(error, "status_code", None) in (429, 503)
                    wait = self._wait_after(error, failures, _RETRIES_WHEN_BUSY if busy else _RETRIES)
                    failures += not (busy and self.throttle.narrow())
                else:
                    self.throttle.succeed()
                    return reply
            signals.halted.wait(wait)

    def _adapt(self, wanted: Body, stream: bool) -> Body:
        """`wanted`, without what the server has refused before."""
        body = dict(wanted)
        if stream and "stream" not in self._refused:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = body["max_tokens"]
        if "effort none" in self._refused and "reasoning_effort" in body:
            body["reasoning_effort"] = "low"
        first, *others = body["messages"]
        if "system" in self._refused and first["role"] == "system" and others:
            joined = {"role": "user", "content": f"{first['content']}\n\n{others[0]['content']}"}
            body["messages"] = [joined, *others[1:]]
        return {name: value for name, value in body.items() if name not in self._refused}

    def _send(self, body: Body, signals: Signals, watch: Callable[[Reply], bool] | None) -> Reply:
        reply = Reply()
        with closing(self._pieces(body)) as pieces:
            for piece in pieces:
                if signals.abandoned.is_set():
                    raise Cancelled
                try:
                    reply.add(piece)
                except (AttributeError, KeyError, TypeError, ValueError):
                    raise httpx2.DecodingError("its answer is not a chat completion") from None
                if watch and not reply.finish_reason and watch(reply):
                    return reply
        if not (reply.finish_reason or reply.completion_tokens):
            raise httpx2.ReadError("its answer broke off")
        return reply

    def _pieces(self, body: Body) -> Generator[Any, None, None]:
        create: Any = self._endpoint.client.chat.completions.with_streaming_response.create
        stream = body.get("stream", openai.omit)
        with create(model=body["model"], messages=[], stream=stream, extra_body=body) as response:
            try:
                if "event-stream" in response.headers.get("content-type", ""):
                    yield from response.parse(to=openai.Stream[object])
                    return
                whole = response.json()
            except ValueError:
                raise httpx2.DecodingError("its answer is not valid JSON") from None
            if not isinstance(whole, dict) or not whole.get("choices"):
                raise openai.APIError(
                    f"its answer has no choices: {whole}", response.http_request, body=whole
                )
            yield {"choices": [{"finish_reason": "stop"}]}
            yield whole

    def _learn(self, error: Exception, body: Body) -> bool:
        """Whether `error` refuses a part of `body` that the request can do without from now on."""
        if not isinstance(error, openai.APIStatusError) or _OVERFLOW.search(str(error)):
            return False
        reason = _reason(error)
        if _NO_SYSTEM_ROLE.search(reason) and len(body["messages"]) > 1:
            self._refused.add("system")
            return body["messages"][0]["role"] == "system"
        named = [name for name in _OPTIONAL.findall(f"{error.param} {reason}") if name in body]
        if error.status_code not in (400, 422) or not named:
            return False
        if named[0] == "max_completion_tokens" or (named[0] == "max_tokens" and _BAD_VALUE.search(reason)):
            return False
        takes_low = named[0] == "reasoning_effort" and body[named[0]] == "none" and "'low'" in reason
        self._refused.add("effort none" if takes_low else named[0])
        return True

    def _wait_after(self, error: Exception, failures: int, retries: int) -> float:
        """The seconds to wait before trying again. Raises where that can't help."""
        endpoint, reason = self._endpoint, _reason(error)
        details = f"{getattr(error, 'body', '')} {reason}"
        status = getattr(error, "status_code", None)
        if status == 402 or _NO_QUOTA.search(details):
            raise ModelError(
                f"The quota at {endpoint.address} is used up: {endpoint.quote(reason)}. "
                "Add credit, then run again."
            ) from None
        if status == 413 or (status != 429 and _OVERFLOW.search(details)):
            raise ContextError(
                f"The prompt doesn't fit the server's context: {endpoint.quote(reason)}. {CONTEXT_REMEDY}"
            ) from None
        wait = FIRST_WAIT * 2**failures * random.uniform(0.75, 1)
        if not isinstance(error, openai.APIStatusError):
            if failures >= retries or isinstance(error, openai.APITimeoutError | httpx2.TimeoutException):
                raise endpoint.unreachable(error) from None
            return wait
        with suppress(ValueError):
            wait = max(0, float(error.response.headers.get("retry-after", "")))
        if (status not in (408, 409, 429) and error.status_code < 500) or failures >= retries:
            raise endpoint.refused(error.response, reason) from None
        if wait > _LONGEST_WAIT:
            raise ModelError(
                f"The server at {endpoint.address} asks for a wait of {wait:.0f} s. Run again later."
            ) from None
        return wait


def _reason(error: Exception) -> str:
    body = getattr(error, "body", None)
    if isinstance(body, dict):
        return str(body.get("message") or body.get("detail") or body)
    return str(body or error)
