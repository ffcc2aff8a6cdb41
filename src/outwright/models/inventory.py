"""What Outwright keeps on disk for its models: listing it, and clearing the converted copies."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from outwright.errors import InputError, ModelError
from outwright.models.hub import local_folder, our_downloads
from outwright.models.store import (
    MANIFEST,
    Converted,
    conversions_folder,
    model_key,
    origins,
    parts_of,
    remove_conversion,
)
from outwright.progress import log

State = Literal["ready", "unfinished", "unused", "unsupported"]
_ENTRY = re.compile(r"([A-Za-z0-9.-]*-[0-9a-f]{12})(?:\.lock|(?:~\d+)?\.partial)?")


@dataclass(frozen=True)
class Stored:
    name: str
    """The hub id, or a folder that it was made from."""
    form: Literal["converted", "download"]
    state: State
    """A copy is unused if every folder that it was made from has changed or gone."""
    size: int
    """In bytes."""
    folder: Path


def stored_models() -> list[Stored]:
    """The converted copies, then the downloads that Outwright made."""
    converted = [_describe(folder) for folder in _conversions() if parts_of(folder)]
    downloads = [
        Stored(name, "download", "ready" if local_folder(name) else "unfinished", _size([folder]), folder)
        for name, folder in our_downloads().items()
    ]
    return sorted(converted, key=lambda stored: stored.name.casefold()) + downloads


def clear_models(*names: str, unused: bool = False) -> list[Stored]:
    """Delete the converted copies of `names`, or all of them, and return those deleted. Downloads stay.

    With `unused`, only copies that are unused or unfinished go.
    """
    folders = _conversions()
    if names:
        folders = list(dict.fromkeys(folder for name in names for folder in _matching(name, folders)))
    cleared = []
    for stored in map(_describe, folders):
        if unused and stored.state not in ("unused", "unfinished"):
            continue
        # A failed conversion leaves only its lock, which is not worth a mention.
        is_there = bool(parts_of(stored.folder))
        try:
            if not remove_conversion(stored.folder):
                log.warning("%s is left, since another run is preparing it.", stored.name)
            elif is_there:
                cleared.append(stored)
        except OSError as error:
            raise ModelError(f"Can't delete {stored.folder}: {error.strerror or error}.") from error
    return cleared


def _conversions() -> list[Path]:
    """Only what has a name of our making, since OUTWRIGHT_CACHE may be a folder with other uses."""
    entries = (_ENTRY.fullmatch(path.name) for path in conversions_folder().glob("*"))
    folders = sorted({conversions_folder() / entry[1] for entry in entries if entry})
    return [folder for folder in folders if _is_ours(folder)]


def _is_ours(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or Path(f"{folder}.lock").exists() or not folder.exists()


def _matching(name: str, folders: list[Path]) -> list[Path]:
    wanted = {name.casefold(), os.path.realpath(name).casefold()}

    def known_as(folder: Path) -> set[str]:
        sources = [origin.name for origin in origins(folder)] or [_readable(folder)]
        return {each.casefold() for each in (folder.name, *sources, *(Path(s).name for s in sources))}

    if not (found := [folder for folder in folders if parts_of(folder) and wanted & known_as(folder)]):
        raise InputError(f"There is no converted copy of {name}. `outwright models` lists them.")
    return found


def _readable(folder: Path) -> str:
    return folder.name.rpartition("-")[0]


def _describe(folder: Path) -> Stored:
    users, current = origins(folder), []
    for user in users:
        with suppress(ModelError):
            current += [user] * (model_key(*user) == folder.name)
    state: State = "ready" if current or not users else "unused"
    try:
        if Converted(folder, json.loads((folder / MANIFEST).read_bytes())).unsupported:
            state = "unsupported"
    except (OSError, ValueError):
        state = "unfinished"
    return Stored(
        (current or users)[0].name if users else _readable(folder),
        "converted",
        state,
        _size(parts_of(folder)),
        folder,
    )


def _size(folders: Iterable[Path]) -> int:
    """A download's files are links to its blobs, so each is counted once."""
    sizes = {}
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(OSError):
            if path.is_file():
                sizes[path.resolve()] = path.stat().st_size
    return sum(sizes.values())
