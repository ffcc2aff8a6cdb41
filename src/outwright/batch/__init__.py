"""Outlining or writing a whole corpus, in a way that survives bad inputs and kills."""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outwright.batch.inputs import Selection, loaded, read_items
from outwright.batch.items import Item, Outcome, Task
from outwright.batch.job import Job, Runner, make_job
from outwright.batch.pool import Pool
from outwright.batch.results import Results, open_results
from outwright.batch.sizing import local_size
from outwright.errors import InputError, ModelError
from outwright.files import StrPath, check_output
from outwright.inputs import one_of
from outwright.models.hub import base_folder, model_folder
from outwright.progress import log, progress_bar
from outwright.rows import RowSource

__all__ = ["BatchSummary", "run_batch"]

MOST_WORKERS = 1024
_DOING = {"outline": "Outlining", "write": "Writing"}
_FAILURES_TO_STOP = 10
_OTHER_FORMATS = (".json", ".csv", ".tsv", ".xlsx", ".parquet", ".gz", ".xz", ".bz2", ".zst", ".zip")


@dataclass(frozen=True)
class BatchSummary:
    """How many inputs were done in this run, were kept from an earlier one, and failed."""

    done: int
    kept: int
    failed: int


def run_batch(
    task: Task,
    source: RowSource,
    output: StrPath,
    *,
    include: str | Sequence[str] = (),
    column: str | None = None,
    id_column: str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    **options: Any,
) -> BatchSummary:
    """Outline, or write from, every input, and put a line of JSON for each in `output`.

    A second call does only the inputs that are unfinished, failed or changed, or all if the options changed.

    Args:
        task: "outline" or "write".
        source: A folder, a file of rows, "-" for standard input, or an iterable of dicts.
        output: A JSON Lines file: new, or an earlier run's.
        include: Patterns such as "*.pdf", to take only some of a folder's files.
        column: The column that holds the document or outline. By default a usual one, such as text.
        id_column: The column that names each row. By default id, or else the row's number.
        workers: How many inputs to work on at once. By default one for each core, or 8 on a server.
        ray: A Ray cluster's address, to work there.
        options: Those of `outline` or `write`. With a loaded `model`, inputs are done here, in turn.
    """
    one_of("task", task, list(_DOING))
    if workers is not None and not (isinstance(workers, int) and 1 <= workers <= MOST_WORKERS):
        raise InputError(f"workers must be from 1 to {MOST_WORKERS:,}, not {workers!r}.")
    path = _output_path(output, source)
    job = make_job(task, options)
    if job.has_loaded_model and (ray or (workers or 1) > 1):
        raise InputError("A loaded model can't be sent to workers. Give its name.")
    chosen = Selection([include] if isinstance(include, str) else include, column, id_column)
    with open_results(path, task) as results:
        total, kept = results.plan(read_items(source, job, chosen, path))
        failed = 0
        if kept < total:
            if kept:
                log.info("Carrying on: %d of %d are done already.", kept, total)
            outcomes = _outcomes(job, map(loaded, results.waiting()), total - kept, workers, ray)
            with closing(outcomes), progress_bar(_DOING[task], total - kept, "inputs") as bar:
                failed = _record(outcomes, results, bar)
        results.finish()
    return BatchSummary(total - kept - failed, kept, failed)


def _output_path(output: StrPath, source: RowSource) -> Path:
    check_output(output, [source] if isinstance(source, str | os.PathLike) else [])
    path = Path(output)
    if str(path) == "-" or (path.exists() and not path.is_file()) or path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"A batch resumes from its output, so that must be a plain .jsonl file, not {path}.")
    return path.resolve()


def _outcomes(
    job: Job, items: Iterable[Item], count: int, workers: int | None, ray: str | None
) -> Generator[Outcome, None, None]:
    if job.has_loaded_model:
        yield from map(Runner(job), items)
    elif ray:
        from outwright.batch.cluster import run_on_ray

        yield from run_on_ray(job, items, ray, workers)
    else:
        if (name := job.options["model"]) and not job.server:
            # A wrong name fails once, here, and a download shows its progress.
            base_folder(model_folder(name))
        with closing(Pool(job, local_size(job, workers, count))) as pool:
            yield from pool.run(items)


def _record(outcomes: Iterable[Outcome], results: Results, bar: Any) -> int:
    """Save each outcome, and count the failures. Stops where no input can succeed."""
    failed = streak = 0
    for outcome in outcomes:
        error = outcome.fields.get("error")
        if outcome.blame == "options":
            raise InputError(error)
        # Inputs that failed before don't count, or a run of hard ones would block every later attempt.
        if outcome.blame == "model" and not results.was_tried(outcome):
            streak += 1
        elif outcome.blame is None:
            streak = 0
        results.add(outcome)
        for note in (*outcome.warnings, *([f"Failed: {error}"] if outcome.blame else [])):
            log.warning("%s: %s", outcome.id, note)
        failed += outcome.blame is not None
        bar.update()
        if streak == _FAILURES_TO_STOP:
            raise ModelError(
                f"The model failed on {streak} inputs in a row, so the batch stopped. {error} "
                "Finished work is kept, and the same command carries on."
            )
    return failed
