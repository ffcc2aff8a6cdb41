"""The cache of models converted for the CPU engine."""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from outwright.errors import ModelError
from outwright.files import cache_folder
from outwright.models.hub import model_folder
from outwright.progress import log

Kind = Literal["generator", "encoder", "classifier"]
MANIFEST = "outwright.json"
_LAYOUT = 1
"""Raise this when a conversion's contents change, so that older ones are made again."""


@dataclass(frozen=True)
class Converted:
    folder: Path
    manifest: dict[str, Any]

    @property
    def unsupported(self) -> str | None:
        """Why the engine can't run this model, if it can't."""
        return self.manifest.get("unsupported")


def converted(name: str, kind: Kind) -> Converted:
    """The engine's copy of a hub model or folder, made on first use. Later uses need no network."""
    folder = cache_folder() / "models" / model_key(name, kind)
    try:
        if not (folder / MANIFEST).is_file():
            folder.parent.mkdir(parents=True, exist_ok=True)
            _convert_once(name, kind, folder)
        return Converted(folder, json.loads((folder / MANIFEST).read_bytes()))
    except OSError as error:
        raise ModelError(
            f"Can't keep {name} in {folder.parent}: {error.strerror or error}. "
            "Set OUTWRIGHT_CACHE to a folder with room."
        ) from error


def model_key(name: str, kind: Kind) -> str:
    """A name for the conversion, which changes when its source does."""
    identity: list[object] = [_LAYOUT, kind, name]
    if Path(name).is_dir():
        # A folder that is trained again must be converted again.
        source = Path(name).resolve()
        files = sorted(file for file in source.iterdir() if file.is_file())
        identity[2:] = [str(source), *((f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files)]
    readable = re.sub(r"[^A-Za-z0-9.-]+", "-", Path(name).name)[:60]
    return f"{readable}-{hashlib.sha256(repr(identity).encode()).hexdigest()[:12]}"


def _convert_once(name: str, kind: Kind, folder: Path) -> None:
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another run that is preparing %s.", name)
        lock.acquire()
    scratch = Path(f"{folder}.partial")
    try:
        if (folder / MANIFEST).is_file():
            return
        source = model_folder(name)
        log.info("Preparing %s for this machine's CPU. This happens once, and may take minutes.", name)
        for leftover in (scratch, folder):
            shutil.rmtree(leftover, ignore_errors=True)
        _run_converter(name, kind, source, scratch)
        scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        lock.release()


def _run_converter(name: str, kind: Kind, source: Path, target: Path) -> None:
    # A process of its own gives back the memory of torch and of the float weights when it ends.
    command = [sys.executable, "-P", "-m", "outwright.models.conversion", kind, str(source), str(target)]
    run = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace"
    )
    if run.returncode:
        killed = "it was killed, probably for lack of memory"
        cause = killed if run.returncode < 0 else run.stderr.strip().rpartition("\n")[2]
        raise ModelError(f"Can't prepare {name}: {cause}")
    if note := json.loads((target / MANIFEST).read_bytes()).get("note"):
        log.info("%s: %s", name, note)
