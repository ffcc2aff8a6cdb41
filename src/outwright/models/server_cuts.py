"""Noticing that a server cut a prompt and answered anyway.

The only sign is a low count of prompt tokens, which a thrifty tokenizer or a cache gives too. So a low count
is tested: the prompt is sent again with a few words in front, and the count has to rise.
"""

import math
import threading
import uuid
from collections.abc import Callable

from outwright.errors import ContextError
from outwright.models.server_endpoint import CONTEXT_REMEDY

_PADDING = 64
_SMALLEST_WINDOW = 500

Messages = list[dict[str, str]]


def estimate_tokens(text: str) -> int:
    """A quarter of a token for an ASCII character, one for a CJK character, and a half for any other."""
    return math.ceil(sum(0.25 if c < "\x80" else 0.5 if c < "\u2e80" else 1 for c in text))


def estimate_prompt(messages: Messages) -> int:
    return sum(estimate_tokens(message["content"]) + 4 for message in messages)


class CutDetector:
    def __init__(self) -> None:
        self.known_to_fit = _SMALLEST_WINDOW
        """The largest estimate of a prompt that was read whole."""
        self._ratio = 1.0
        """The server's count for each estimated token."""
        self._lock = threading.Lock()

    def check(
        self, messages: Messages, reported: int, context: int | None, count: Callable[[Messages], int | None]
    ) -> None:
        """Raise `ContextError` if `messages` were cut. `count` asks the server to count other messages."""
        estimate = estimate_prompt(messages)
        with self._lock:
            if estimate <= _SMALLEST_WINDOW:
                return
            window = context or 2 ** round(math.log2(reported))
            at_window = window >= _SMALLEST_WINDOW and any(
                -2 <= edge - reported <= 16 for edge in (window, window // 2)
            )
            if at_window or (estimate > self.known_to_fit and reported < 0.8 * self._ratio * estimate):
                self._ratio = min(1, _whole_count(messages, reported, count) / estimate)
            self.known_to_fit = max(self.known_to_fit, estimate)


def _whole_count(messages: Messages, reported: int, count: Callable[[Messages], int | None]) -> int:
    before = reported
    try:
        after = count(_padded(messages, _PADDING))
        if after and after > before + 2 * _PADDING:
            # The first count left out a cached part, so compare two counts that no cache can help.
            before, after = after, count(_padded(messages, 2 * _PADDING))
    except ContextError:
        # A server that refuses long prompts doesn't cut them.
        return before
    if after and after >= _SMALLEST_WINDOW // 2 and after < before + _PADDING // 2:
        raise ContextError(
            f"The server cut the prompt: it read {before:,} of about {estimate_prompt(messages):,} tokens. "
            f"{CONTEXT_REMEDY}"
        )
    return before


def _padded(messages: Messages, words: int) -> Messages:
    # Servers drop the oldest turns first, but keep the system message.
    first = next((index for index, message in enumerate(messages) if message["role"] != "system"), 0)
    padding = f"{uuid.uuid4().hex[:8]}{' note' * words}\n"
    padded = {**messages[first], "content": padding + messages[first]["content"]}
    return [*messages[:first], padded, *messages[first + 1 :]]
