"""What passes between a batch and its workers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from outwright.outlines.tree import Outline

Task = Literal["outline", "write"]


@dataclass(frozen=True)
class Item:
    """One input."""

    id: str
    key: str = ""
    """A digest of all that decides the result."""
    content: Path | bytes | Outline = b""
    """A document's file is read only as it is sent to a worker."""
    name: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    """Those that its own row sets."""
    error: str | None = None
    """Why it can't be read."""

    def failed(self, error: str, blame: "Blame" = "input") -> "Outcome":
        return Outcome(self.id, self.key, {"error": error}, blame)


Blame = Literal["input", "model", "options"]


@dataclass(frozen=True)
class Outcome:
    id: str
    key: str
    fields: dict[str, Any]
    """The single command's JSON, or `error` alone."""
    blame: Blame | None = None
    """None unless it failed."""
    warnings: tuple[str, ...] = ()
