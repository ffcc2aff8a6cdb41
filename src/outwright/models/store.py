"""The cache of models converted for the CPU engine."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout

from outwright.errors import InputError, ModelError
from outwright.files import cache_folder, write_file
from outwright.models.hub import NO_ROOM, adapter_base, base_folder, model_files, model_folder
from outwright.progress import log

Kind = Literal["generator", "encoder", "classifier"]
MANIFEST = "outwright.json"
_LAYOUTS = {"generator": 2, "encoder": 1, "classifier": 2}
"""Raise one when a conversion's contents change, so that older ones are made again."""
_ORIGIN = "origin-{}.json"
_REHASHED_BYTES = 1_000_000
"""A file up to this size is hashed at every use."""


class Origin(NamedTuple):
    name: str
    """A hub id, or a folder's full path."""
    kind: Kind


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
    folder = conversions_folder() / model_key(name, kind)
    try:
        if not (folder / MANIFEST).is_file():
            _convert_once(name, kind, folder)
        _note_origin(folder, Origin(str(Path(name).resolve()) if Path(name).is_dir() else name, kind))
        return Converted(folder, json.loads((folder / MANIFEST).read_bytes()))
    except OSError as error:
        raise ModelError(_no_room(name, error.strerror or str(error))) from error
    except ValueError as error:
        raise ModelError(
            f"The converted copy of {name} is damaged. Remove it with `outwright models clear {folder.name}`."
        ) from error


def conversions_folder() -> Path:
    return cache_folder() / "models"


def model_key(name: str, kind: Kind) -> str:
    """A name for the conversion. A folder's depends on what it holds, not on where it is or its dates."""
    if Path(name).is_dir():
        readable, identity = "folder", _contents(Path(name))
    else:
        readable, identity = re.sub(r"[^A-Za-z0-9.-]+", "-", Path(name).name)[:60], name
    return f"{readable}-{_short_hash([_LAYOUTS[kind], kind, identity])}"


def origins(folder: Path) -> list[Origin]:
    """The models that the conversion in `folder` has served."""
    found = []
    for file in sorted(folder.glob(_ORIGIN.format("*"))):
        with suppress(OSError, ValueError, TypeError):
            found.append(Origin(*json.loads(file.read_bytes())))
    return found


def parts_of(folder: Path) -> list[Path]:
    """A conversion's folder, if it is there, and whatever attempts at it have left."""
    return [path for path in (folder, *folder.parent.glob(f"{folder.name}*.partial")) if path.is_dir()]


def remove_conversion(folder: Path) -> bool:
    """Delete a conversion, whole or begun. False if another run is making it now."""
    lock = FileLock(f"{folder}.lock")
    try:
        with lock.acquire(blocking=False):
            # Without its manifest, whatever an interruption leaves is not taken for a model.
            (folder / MANIFEST).unlink(missing_ok=True)
            for each in parts_of(folder):
                shutil.rmtree(each)
            with suppress(OSError):
                Path(lock.lock_file).unlink()
    except Timeout:
        return False
    return True


def _short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def _contents(folder: Path, above: tuple[Path, ...] = ()) -> object:
    """What decides the model in `folder`, including any folder beneath its adapter."""
    try:
        contents: list[object] = [(file.name, _file_digest(file)) for file in model_files(folder)]
    except OSError as error:
        raise ModelError(f"Can't read the model in {folder}: {error.strerror or error}.") from error
    if (base := adapter_base(folder)) and Path(base).is_dir() and folder.resolve() not in above:
        contents.append(_contents(Path(base), (*above, folder.resolve())))
    return contents


def _file_digest(file: Path) -> str:
    """Gigabytes of weights are read once, and then known by their place, size and dates."""
    status = file.stat()
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} "
    memo = cache_folder() / "digests" / _short_hash(str(file.resolve()))
    with suppress(OSError, ValueError):
        if (kept := memo.read_text("ascii")).startswith(stamp):
            return kept.removeprefix(stamp)
    with file.open("rb") as content:
        digest = hashlib.file_digest(content, "sha256").hexdigest()
    if status.st_size > _REHASHED_BYTES:
        with suppress(OSError, InputError):
            memo.parent.mkdir(parents=True, exist_ok=True)
            write_file(memo, stamp + digest)
    return digest


def _note_origin(folder: Path, origin: Origin) -> None:
    """Record who uses a conversion, and delete those that it has replaced for all of their users."""
    record = folder / _ORIGIN.format(_short_hash(origin.name))
    # A cache that is read-only still serves.
    with suppress(OSError, InputError, ModelError):
        if record.exists():
            return
        write_file(record, json.dumps(origin))
        for other in {path.parent for path in folder.parent.glob(f"*/{record.name}")} - {folder}:
            users = origins(other)
            if origin in users and all(model_key(*user) != other.name for user in users):
                remove_conversion(other)


def _no_room(name: str, cause: str) -> str:
    return (
        f"Can't keep {name} in {conversions_folder()}: {cause}. "
        "Make room (`outwright models` shows what is kept), or set OUTWRIGHT_CACHE to another folder."
    )


def _convert_once(name: str, kind: Kind, folder: Path) -> None:
    source = model_folder(name)
    # An adapter's base is downloaded here, where its progress and errors are seen.
    base_folder(source)
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another run that is preparing %s.", name)
        lock.acquire()
    # A killed run's converter may still be writing, so no two runs share a scratch folder.
    scratch = Path(f"{folder}~{os.getpid()}.partial")
    try:
        if (folder / MANIFEST).is_file():
            return
        log.info("Preparing %s for this machine's CPU. This happens once, and may take minutes.", name)
        for leftover in parts_of(folder):
            shutil.rmtree(leftover, ignore_errors=True)
        _run_converter(name, kind, source, scratch)
        # After a power cut, a renamed folder can hold files that never reached the disk.
        for file in scratch.iterdir():
            with file.open("r+b") as written:
                os.fsync(written.fileno())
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
        if full := NO_ROOM.search(cause):
            raise ModelError(_no_room(name, full[0]))
        raise ModelError(f"Can't prepare {name}: {cause}")
    if note := json.loads((target / MANIFEST).read_bytes()).get("note"):
        log.info("%s: %s", name, note)
