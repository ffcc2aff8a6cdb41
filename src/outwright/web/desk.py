"""From what a request asks to the library's calls, keeping the work that the next request may share."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, Generic, TypeVar

from outwright.checking import Report, check
from outwright.document import Document
from outwright.errors import InputError
from outwright.inputs import as_outline
from outwright.models.loading import server_url
from outwright.outlines.bookmarks import write_bookmarks
from outwright.outlines.formats import check_format
from outwright.outlines.parsing import parse_outline
from outwright.outlines.tree import Outline
from outwright.outlining import Outliner
from outwright.reading import parse_text, read_document
from outwright.web import asks
from outwright.web.jobs import Job, Lane
from outwright.web.replies import Rendered, Result
from outwright.web.settings import Settings
from outwright.writing import write

Value = TypeVar("Value")
_KEPT = 4


class _Recent(Generic[Value]):
    """The last few values, known by a digest of what they were made from."""

    def __init__(self) -> None:
        self._values: dict[tuple[object, ...], Value] = {}

    def get(self, content: str | bytes, options: object, make: Callable[[], Value]) -> Value:
        data = content.encode() if isinstance(content, str) else content
        key = type(content), hashlib.sha256(data).digest(), options
        self._values[key] = self._values.pop(key) if key in self._values else make()
        if len(self._values) > _KEPT:
            del self._values[next(iter(self._values))]
        return self._values[key]


class Desk:
    """The methods that use a model are run only on the `models` lane."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.models = Lane(settings.max_queue)
        self.files = Lane(4 * settings.max_queue)
        """For reading and converting, which shouldn't wait for a long draft."""
        self._outliners: _Recent[tuple[Outliner, list[str]]] = _Recent()
        """Each with the warnings from reading its document, which every later request gets too."""
        self._reports: _Recent[Report] = _Recent()

    def outline(self, content: str | bytes, ask: asks.OutlineText | asks.OutlineFile, job: Job) -> Result:
        name, settings = getattr(ask, "name", None), self.settings

        def begin() -> Outliner:
            return Outliner(
                document_of(content, name),
                ignore_headings=ask.ignore_headings,
                model=settings.outliner or settings.model,
                base_url=settings.base_url,
                seed=settings.seed or 0,
            )

        key = name, ask.ignore_headings
        outliner, job.notes[:] = self._outliners.get(content, key, lambda: (begin(), job.notes.copy()))
        if ask.format != "pdf":
            check_format(outliner.document.source, ask.format)
            return rendered(outliner.outline(ask.detail, ask.style, ask.method), ask.format)
        if isinstance(content, str) or not outliner.document.source.page_starts:
            raise InputError("Bookmarks need a PDF, and this document is not one.")
        with _scratch("bookmarks.pdf") as path:
            write_bookmarks(outliner.outline(ask.detail, ask.style, ask.method), content, path)
            return Rendered(path.read_bytes(), "pdf")

    def write(self, ask: asks.Write, job: Job) -> Result:
        def tell_part(number: int, text: str, final: bool) -> None:
            job.tell("part", number, number=number, text=text, final=final)

        settings, stretches = self.settings, count()
        draft = write(
            outline_of(ask.outline),
            **ask.model_dump(include={"opening", "kind", "words", "method", "keep"}, exclude_none=True),
            model=settings.writer or settings.model,
            base_url=settings.base_url,
            seed=settings.seed if ask.seed is None else ask.seed,
            on_text=(lambda text: job.tell("text", next(stretches), text=text)) if ask.stream else None,
            on_part=tell_part if ask.stream else None,
        )
        return rendered(draft, ask.format)

    def check(self, ask: asks.Check) -> Result:
        def judge() -> Report:
            return check(outline_of(ask.outline), parse_text(ask.text), **self._judge())

        report = self._reports.get(ascii((ask.outline, ask.text)), None, judge)
        if ask.format != "png":
            return rendered(report, ask.format)
        with _scratch("map.png") as path:
            report.plot(path)
            return Rendered(path.read_bytes(), "png")

    def _judge(self) -> dict[str, Any]:
        """A small local chat model judges worse than the entailment model, so only a server's takes its place."""
        settings = self.settings
        if settings.nli or not server_url(settings.base_url):
            return {"nli": settings.nli}
        model = settings.model or settings.writer or settings.outliner
        return {"model": model, "base_url": settings.base_url, "seed": settings.seed or 0}


def rendered(result: Any, format: str) -> Result:
    return result.to_dict() if format == "json" else Rendered(result.render(format), format)


def document_of(content: str | bytes, name: str | None) -> Document:
    """Text is parsed here, since the library would look on the disk for one that resembles a file's name."""
    return parse_text(content) if isinstance(content, str) else read_document(content, name=name or None)


def outline_of(given: asks.TypedOutline) -> Outline:
    if isinstance(given, list):
        return as_outline(given)
    return parse_outline(given if isinstance(given, str) else json.dumps(given))


@contextmanager
def _scratch(name: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / name
