"""What the rest of Outwright asks of a model, wherever it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from outwright.vectors import Vectors


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    max_tokens: int
    """The most tokens of answer wanted. Hidden reasoning doesn't count."""
    prefill: str = ""
    """Words that the answer carries on from, for models whose `prefills` is true. Not part of the result."""
    stop: Callable[[str], bool] | None = None
    """Given the answer so far, whether that is enough. It saves time: the answer may still run past it."""
    on_text: Callable[[str], None] | None = None
    """Called with the whole answer so far as it grows, perhaps from another thread."""
    reword: str = ""
    """Lines, of each of which a local model may quote no more than about half at a stretch."""


@dataclass(frozen=True, slots=True)
class TokenRequest(Request):
    """For a local model that was trained on a layout of its own: it reads `tokens`, not the messages."""

    tokens: Sequence[int] = ()
    source: Sequence[int] = ()
    """The encoder's input, if the model has one."""


@dataclass(frozen=True, slots=True)
class Sampling:
    """How tokens are chosen. Temperature 0 is greedy."""

    temperature: float = 0.0
    top_p: float = 1.0
    repetition_penalty: float = 1.0
    """This and the fields below are for local models only."""
    unrepeated: int = 0
    """If set, no run of this many tokens comes twice in an answer."""
    endless: bool = False
    """Never end the answer: only `stop` or the token limit does."""
    forbid: Callable[[str], bool] | None = None
    """Given the text of a token, whether it must never be chosen."""
    beams: int = 1
    """Search for this many of the likeliest answers. They end only by themselves or at the token limit."""


GREEDY = Sampling()


@dataclass(frozen=True, slots=True)
class Completion:
    text: str
    truncated: bool
    """Whether the token limit ended the answer."""
    prompt_tokens: int
    completion_tokens: int
    alternatives: tuple["Completion", ...] = ()
    """The other answers of a search with beams, likeliest first."""


class Generator(Protocol):
    """A model that answers chat requests."""

    name: str
    prefills: bool

    @property
    def context(self) -> int | None:
        """The most tokens of prompt and answer together, if known."""

    def speaks(self, language: str) -> bool: ...

    def count_tokens(self, text: str) -> int:
        """Exact for a local model; an estimate for a server."""

    def reseed(self, seed: int) -> None:
        """Make the calls that follow repeatable."""

    def generate(
        self,
        requests: Sequence[Request],
        sampling: Sampling = GREEDY,
        on_done: Callable[[int, Completion], None] | None = None,
    ) -> list[Completion]:
        """Answer `requests` together, in order.

        `on_done` gets each index and answer as it is finished, so that work survives a later failure.
        A prompt that leaves no room for `max_tokens` raises `ContextError`; it is never cut.
        """


class Embedder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Vectors:
        """One unit vector for each text. A long text is read whole, in windows."""
