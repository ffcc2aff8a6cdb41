"""Answering a request: at once, when its job is done, or as a stream of the job's news."""

import asyncio
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from outwright.errors import ContextError, InputError, ModelError, OutwrightError
from outwright.progress import log
from outwright.web.jobs import Event, Job, Lane

LINES = "application/x-ndjson"
_MEDIA_TYPES = {
    "md": "text/markdown",
    "html": "text/html",
    "opml": "text/x-opml",
    "pageindex": "application/json",
    "chunks": LINES,
    "jsonl": LINES,
    "pdf": "application/pdf",
    "png": "image/png",
}


@dataclass(frozen=True)
class Rendered:
    """A result in a format other than our JSON."""

    content: str | bytes
    format: str

    def response(self) -> Response:
        content = self.content.encode(errors="replace") if isinstance(self.content, str) else self.content
        return Response(content, media_type=_MEDIA_TYPES.get(self.format, "text/plain"))


Result = dict[str, Any] | Rendered


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(_encoded(value), status, headers, "application/json")


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_response({"error": message}, status, headers)


def describe(error: BaseException) -> tuple[int, str]:
    """The status and the message for a failure."""
    if isinstance(error, InputError | ContextError):
        return 422, str(error)
    if isinstance(error, OutwrightError):
        return 502 if isinstance(error, ModelError) else 503, str(error)
    log.error("A request failed.", exc_info=error)
    return 500, "Outwright failed unexpectedly. The terminal that runs it has the details."


class JobResponse(Response):
    """Queues `work`, and withdraws it if the client leaves."""

    def __init__(self, lane: Lane, work: Callable[[Job], Result], stream: bool = False) -> None:
        super().__init__()
        self._lane, self._work, self._streams = lane, work, stream

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        job = Job(self._work)
        self._lane.submit(job)
        answering = _stream(job, send) if self._streams else _answer(job, scope, receive, send)
        tasks = [asyncio.create_task(answering), asyncio.create_task(_departure(receive))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            self._lane.withdraw(job)
            for task in tasks:
                task.cancel()


async def _departure(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _answer(job: Job, scope: Scope, receive: Receive, send: Send) -> None:
    await job.finished.wait()
    if job.error:
        response = refusal(*describe(job.error))
    elif isinstance(job.result, Rendered):
        response = job.result.response()
    else:
        response = json_response(_noted(job))
    await response(scope, receive, send)


async def _stream(job: Job, send: Send) -> None:
    headers = [(b"content-type", LINES.encode()), (b"x-accel-buffering", b"no")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    is_over = False
    while not is_over:
        events = await job.news()
        if is_over := job.finished.is_set():
            events.append(_ending(job))
        if events:
            body = b"".join(_encoded(event) + b"\n" for event in events)
            await send({"type": "http.response.body", "body": body, "more_body": not is_over})


def _ending(job: Job) -> Event:
    if job.error:
        status, message = describe(job.error)
        return {"event": "error", "status": status, "error": message}
    return {
        "event": "result",
        "result": job.result.content if isinstance(job.result, Rendered) else _noted(job),
    }


def _noted(job: Job) -> dict[str, Any]:
    return {**job.result, "notes": [*job.result.get("notes", ()), *job.notes]}


def _encoded(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace")
