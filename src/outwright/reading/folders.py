"""The files that a user means by naming a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

_SYSTEM_FILES = ("thumbs.db", "desktop.ini", "__macosx")


def visible_files(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, str | None]]:
    """Each visible file below `folder`, in no set order. What can't be opened or listed comes with the reason."""
    if folder.resolve() in above:
        return
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                path = folder / entry.name
                # Word keeps a "~$" file beside each document that is open.
                if entry.name.startswith((".", "~$")) or entry.name.lower() in _SYSTEM_FILES:
                    continue
                if os.path.isdir(path):  # noqa: PTH112 (Path raises on a link that can't be followed)
                    yield from visible_files(path, (*above, folder.resolve()))
                elif os.path.isfile(path):  # noqa: PTH113
                    yield path, None
                else:
                    yield path, f"{path} is a broken link, a pipe or a device."
    except OSError as error:
        yield folder, f"Can't list {folder}: {error.strerror}."
