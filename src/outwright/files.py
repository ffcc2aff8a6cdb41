"""Writing files so that nothing is lost: whole or not at all, and never over an input."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from outwright.errors import InputError

StrPath = str | os.PathLike[str]


def cache_folder() -> Path:
    """Where converted models and unfinished runs are kept."""
    return Path(os.environ.get("OUTWRIGHT_CACHE") or platformdirs.user_cache_dir("outwright"))


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse an output path that can't be written or is an input, before any work is spent."""
    target = Path(path)
    if len(os.fsencode(target.name)) > 255:
        raise InputError(f"The output's name is longer than a file system allows: {target.name[:40]}...")
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give a file name for the output.")
    if not target.parent.is_dir():
        raise InputError(f"Can't write {target}: the folder {target.parent} doesn't exist.")
    if target.exists() and any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{target} is an input, and would be overwritten. Give another name for the output.")


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():
        # Renaming over a device or a pipe would destroy it.
        yield Path(path)
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".{uuid.uuid4().hex}{target.suffix}")
    try:
        yield scratch
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror or error}.") from error
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: StrPath, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)
