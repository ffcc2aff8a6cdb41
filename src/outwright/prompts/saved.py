"""The versioned file in which a trained model keeps its recipe."""

import json
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

from outwright.errors import InputError, ModelError
from outwright.files import write_file

Saved = TypeVar("Saved")


def save_recipe(recipe: Any, path: Path, version: int) -> None:
    write_file(path, json.dumps({"version": version, **asdict(recipe)}, ensure_ascii=False, indent=2) + "\n")


def load_recipe(
    folder: Path | None, name: str, newest: int, build: Callable[[dict[str, Any]], Saved]
) -> Saved | None:
    """What `build` makes of the file's fields, or None if there is no such file."""
    if folder is None or not (path := folder / name).is_file():
        return None
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("version")) > newest:
            raise ModelError(
                f"{path} is version {version}, but only {newest} can be read. Upgrade Outwright."
            )
        return build(fields)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, InputError) as error:
        raise ModelError(f"{path} is damaged ({error!r:.200}). Restore it, or train again.") from error
