"""What a batch does to each input. The same code runs in a worker process and on a Ray node."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from outwright import outlining, writing
from outwright.batch.items import Item, Outcome, Task
from outwright.errors import ContextError, InputError, ModelError, OutwrightError
from outwright.inputs import one_of
from outwright.models.loading import server_url
from outwright.models.store import model_key
from outwright.outlines.tree import Outline
from outwright.prompts.writing import Kind
from outwright.reading import read_document

_NOT_FOR_BATCHES = ("document", "outline", "keep", "on_text", "on_part")


@dataclass(frozen=True)
class Job:
    task: Task
    options: dict[str, Any]
    """Keywords for `outline` or `write`."""
    identity: str
    """All but the input that decides a result."""
    version: str

    @property
    def server(self) -> str | None:
        return self.options["base_url"]

    @property
    def default_model(self) -> str:
        if self.task == "write":
            return writing.DEFAULT_MODEL
        return outlining.DIRECT_MODEL if self.options["method"] == "direct" else outlining.DEFAULT_MODEL

    @property
    def has_loaded_model(self) -> bool:
        return not isinstance(self.options["model"], str | None)


def make_job(task: Task, given: Mapping[str, Any]) -> Job:
    parameters = inspect.signature(outlining.outline if task == "outline" else writing.write).parameters
    options = {name: each.default for name, each in parameters.items() if name not in _NOT_FOR_BATCHES}
    for name in given:
        one_of("An option", name, list(options))
    options |= given
    if task == "write":
        one_of("method", options["method"], get_args(writing.Method))
        if options["kind"] is not None:
            one_of("kind", options["kind"], get_args(Kind))
    options["base_url"] = url = server_url(options["base_url"])
    model = options["model"]
    if not isinstance(model, str | os.PathLike | None):
        known_as = model.name
    elif url:
        from outwright.models.server import ServerGenerator

        options["model"] = known_as = ServerGenerator(os.fspath(model) if model else None, url).name
    else:
        name = os.fspath(model or "")
        options["model"] = (str(Path(name).resolve()) if Path(name).is_dir() else name) if name else None
        known_as = model_key(name or Job(task, options, "", "").default_model, "generator")
    settings = sorted((options | {"model": (known_as, bool(model or url))}).items())
    return Job(task, options, ascii((task, version("outwright"), settings)), version("outwright"))


class Runner:
    """Does a job's items. On a server, it may be called from several threads."""

    def __init__(self, job: Job, requests: int | None = None) -> None:
        """`requests` is the most that all of its items together send to a server at once."""
        self._job = job
        self._server = None
        # A name that is also a folder brings its recipe, which a loaded server doesn't carry.
        if job.server and requests and not Path(job.options["model"]).is_dir():
            from outwright.models.server import ServerGenerator

            self._server = ServerGenerator(job.options["model"], job.server, concurrency=requests)

    def __call__(self, item: Item) -> Outcome:
        if item.error:
            return item.failed(item.error)
        try:
            return Outcome(item.id, item.key, self._fields(item))
        except _OptionError as error:
            return item.failed(str(error), "options")
        except OutwrightError as error:
            is_models = isinstance(error, ModelError) and not isinstance(error, ContextError)
            return item.failed(str(error), "model" if is_models else "input")
        except Exception as error:  # A fault that one input sets off must not stop the others.
            return item.failed(f"Outwright failed unexpectedly, with {type(error).__name__}: {error}")

    def _fields(self, item: Item) -> dict[str, Any]:
        options = self._job.options | item.options
        if self._server:
            options["model"] = self._server.fork()
        if isinstance(item.content, Outline):
            return writing.write(item.content, **options).to_dict()
        document = read_document(item.content, name=item.name)
        try:
            return outlining.outline(document, **options).to_dict()
        except InputError as error:
            try:
                outlining.outline(replace(document, sentences=(), headings=()), **options)
            except InputError as other:
                # What is said even of a document with nothing in it is about the options.
                if str(other) == str(error):
                    raise _OptionError(error) from error
            raise


class _OptionError(InputError):
    pass
