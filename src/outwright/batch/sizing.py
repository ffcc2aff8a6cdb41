"""How many items to work on at once."""

import os
from dataclasses import dataclass

import psutil

from outwright.batch.job import Job
from outwright.models.hub import adapter_base, local_folder, model_files
from outwright.models.runtime import core_count, ctranslate2

SERVER_WORKERS = 8
_OVERHEAD_BYTES = 1_500_000_000
"""A worker's memory besides its weights: the embedder, the judge, and a batch's keys and values."""
_UNSEEN_WEIGHTS = {"outline": 700_000_000, "write": 3_400_000_000}


@dataclass(frozen=True)
class Size:
    processes: int
    items_each: int
    threads: int
    """For each process's engine."""


def local_size(job: Job, workers: int | None, waiting: int) -> Size:
    """A server's answers are waited for in one process. A local model runs fastest as a copy on each core."""
    cores = core_count()
    if job.server:
        return Size(1, workers or SERVER_WORKERS, cores)
    if not workers:
        on_gpu = ctranslate2.get_cuda_device_count() and os.environ.get("OUTWRIGHT_BACKEND") != "engine"
        workers = 1 if on_gpu else min(cores, psutil.virtual_memory().available // worker_bytes(job))
    processes = max(1, min(workers, waiting))
    return Size(processes, 1, max(1, cores // processes))


def worker_bytes(job: Job) -> int:
    """An estimate of one worker's memory."""
    if job.server:
        return _OVERHEAD_BYTES
    weights = _UNSEEN_WEIGHTS[job.task]
    folder = local_folder(job.options["model"] or job.default_model)
    if folder and (base := adapter_base(folder)):
        folder = local_folder(base)
    if folder:
        weights = sum(file.stat().st_size for file in model_files(folder))
    return _OVERHEAD_BYTES + weights
