"""What whoever starts the server decides. A request can change none of it."""

from dataclasses import dataclass, field

from outwright.files import StrPath
from outwright.models.loading import ModelChoice


@dataclass(frozen=True)
class Settings:
    model: ModelChoice = None
    """Outlines and writes, unless `outliner` or `writer` does. On a server, it also judges."""
    outliner: ModelChoice = None
    writer: ModelChoice = None
    nli: str | None = None
    base_url: str | None = field(default=None, repr=False)
    seed: int | None = None
    """Without one, each draft is new, and everything else takes 0."""
    ratings: StrPath | None = None
    token: str | None = field(default=None, repr=False)
    """Without one, only requests addressed to loopback are answered."""
    max_upload: int = 64_000_000
    """In bytes."""
    max_queue: int = 8
    """How many requests may run or wait at once."""
