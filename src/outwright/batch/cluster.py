"""Running items on a Ray cluster. Each Ray task hands its item to a worker process, as on one machine."""

import logging
import pickle
import socket
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from outwright.batch.items import Item, Outcome
from outwright.batch.job import Job
from outwright.batch.pool import Pool
from outwright.batch.sizing import SERVER_WORKERS, Size, worker_bytes
from outwright.errors import InputError, ModelError

_WAVE_ITEMS_PER_WORKER, _WAVE_BYTES = 100, 256_000_000
"""Inputs go to the cluster in waves, so that memory here stays bounded."""


def run_on_ray(
    job: Job, items: Iterable[Item], address: str, workers: int | None
) -> Generator[Outcome, None, None]:
    with _connected(address) as ray:
        # A worker that asked for more than any node has would wait for ever.
        memory = min(worker_bytes(job), max(node["Resources"].get("memory", 0) for node in ray.nodes()))
        workers = workers or (SERVER_WORKERS if job.server else None)
        width = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        for wave in _waves(items, width * _WAVE_ITEMS_PER_WORKER):
            rows = ray.data.from_items(wave, override_num_blocks=len(wave))
            rows.context.enable_progress_bars = rows.context.print_on_execution_start = False
            done = rows.map(
                _attempt,
                fn_args=[pickle.dumps(job)],
                compute=ray.data.TaskPoolStrategy(size=workers),
                num_cpus=1,
                memory=memory,
            )
            for block in done.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
                yield from map(pickle.loads, block["outcome"].to_pylist())


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise InputError("--ray needs another package: pip install 'ray[data]'.") from error
    is_ours = not ray.is_initialized()
    notes = logging.getLogger("ray.data")
    level = notes.level
    try:
        if is_ours:
            _check_address(address)
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        notes.setLevel(logging.ERROR)
        yield ray
    except (ray.exceptions.RayError, ConnectionError, RuntimeError) as error:
        cause = str(error).strip().rpartition("\n")[2][:300]
        raise ModelError(
            f"Ray at {address} failed: {cause} Check that every node has this version of Outwright and of Ray. "
            "Finished work is kept."
        ) from error
    finally:
        notes.setLevel(level)
        if is_ours:
            ray.shutdown()


def _check_address(address: str) -> None:
    """Ray itself would try a wrong address for minutes, and would start a cluster if told "local"."""
    if address == "auto":
        return
    host, _, port = address.rpartition(":")
    if "/" in host or not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"--ray takes a running cluster's HOST:PORT, or auto, not {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"No Ray cluster answers at {address}: {error}. Check `ray status`.") from error


def _waves(items: Iterable[Item], most: int) -> Iterator[list[dict[str, bytes]]]:
    wave: list[dict[str, bytes]] = []
    size = 0
    for item in items:
        wave.append({"item": pickle.dumps(item)})
        size += len(wave[-1]["item"])
        if len(wave) == most or size > _WAVE_BYTES:
            yield wave
            wave, size = [], 0
    if wave:
        yield wave


def _attempt(row: dict[str, bytes], job: bytes) -> dict[str, bytes]:
    (outcome,) = _pool(job).run([pickle.loads(row["item"])])
    return {"outcome": pickle.dumps(outcome)}


@lru_cache(maxsize=1)
def _pool(pickled: bytes) -> Pool:
    """Ray reuses its processes, so each loads the models once."""
    job = pickle.loads(pickled)
    if job.version != version("outwright"):
        raise RuntimeError(f"a node has Outwright {version('outwright')}, not {job.version}.")
    return Pool(job, Size(processes=1, items_each=1, threads=1))
