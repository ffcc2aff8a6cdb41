"""An OpenAI-compatible server on loopback, whose replies a test scripts.

    with MockServer(["first answer", Reply(status=429), lambda call: call.prompt.upper()]) as server:
        ServerGenerator(None, server.url).generate(...)
        server.calls[0].body

A reply is a string, a `Reply`, or a function from a `Call` to either. The last reply of a list repeats.
"""

import json
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    content: str | None = "An answer."
    reasoning: str | None = None
    reasoning_field: str = "reasoning_content"
    finish_reason: str = "stop"
    prompt_tokens: int | None = None
    """By default, a token for every four bytes of the prompt."""
    status: int = 200
    error: str | dict = "Something went wrong"
    headers: dict = field(default_factory=dict)
    raw: str | None = None
    """A body to send as it is."""
    drop: bool = False
    """Hang up: at once, or halfway through a stream."""
    delay: float = 0
    pieces: list[str] | None = None
    """How a stream divides the content. By default, into words."""


@dataclass
class Call:
    body: dict
    headers: dict
    in_flight: int
    """How many calls were open when this one came, itself included."""

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def max_tokens(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")


class MockServer:
    """`pages` maps paths to the JSON, or the `Reply`, that a GET returns."""

    def __init__(
        self, replies: str | Reply | Callable | list = "An answer.", *, models=("mock",), pages=None
    ):
        self.replies = replies if isinstance(replies, list) else [replies]
        self.pages = {"/v1/models": {"data": [{"id": name} for name in models]}} | (pages or {})
        self.calls: list[Call] = []
        self.gets: list[tuple[str, dict]] = []
        self.in_flight = 0
        self.lock = threading.Lock()
        self.closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.mock = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._http.shutdown()
        self._http.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        # Clients hang up on purpose.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        mock = self.server.mock
        mock.gets.append((self.path, self._headers()))
        page = mock.pages.get(self.path, Reply(status=404))
        self._send(page if isinstance(page, Reply) else Reply(raw=json.dumps(page)))

    def do_POST(self):
        mock = self.server.mock
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.partition("?")[0] != "/v1/chat/completions":
            self._send(Reply(status=404))
            return
        with mock.lock:
            mock.in_flight += 1
            call = Call(body, self._headers(), mock.in_flight)
            reply = mock.replies[min(len(mock.calls), len(mock.replies) - 1)]
            mock.calls.append(call)
        try:
            reply = reply(call) if callable(reply) else reply
            reply = Reply(reply) if isinstance(reply, str) else reply
            mock.closed.wait(reply.delay)
        finally:
            with mock.lock:
                mock.in_flight -= 1
        if reply.status != 200 or reply.raw is not None:
            self._send(reply)
        elif body.get("stream"):
            self._stream(reply, call)
        elif not reply.drop:
            message = {"role": "assistant", "content": reply.content, reply.reasoning_field: reply.reasoning}
            choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
            self._send(Reply(raw=json.dumps({"choices": [choice], "usage": _usage(reply, call)})))

    def _headers(self):
        return {name.lower(): value for name, value in self.headers.items()}

    def _start(self, reply, content_type):
        self.send_response(reply.status)
        for name, value in {"Content-Type": content_type, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, reply):
        error = reply.error if isinstance(reply.error, dict) else {"message": reply.error}
        self._start(reply, "application/json")
        self.wfile.write((json.dumps({"error": error}) if reply.raw is None else reply.raw).encode())

    def _stream(self, reply, call):
        deltas = [{reply.reasoning_field: reply.reasoning}] if reply.reasoning else []
        deltas += [
            {"content": piece} for piece in reply.pieces or re.findall(r"\s*\S+|\s+", reply.content or "")
        ]
        events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        if reply.drop:
            events = events[: len(events) // 2]
        else:
            events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish_reason}]})
            if call.body.get("stream_options", {}).get("include_usage"):
                events.append({"choices": [], "usage": _usage(reply, call)})
        self._start(reply, "text/event-stream")
        for event in events:
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
        if not reply.drop:
            self.wfile.write(b"data: [DONE]\n\n")


def _usage(reply, call):
    read = len(call.prompt.encode()) // 4 + 1 if reply.prompt_tokens is None else reply.prompt_tokens
    written = len(f"{reply.content or ''}{reply.reasoning or ''}".encode()) // 4 + 1
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
