"""Data sets on the Hugging Face hub, through the optional `datasets` package."""

from typing import Any

from outwright.errors import InputError

HUB_PREFIX = "hf:"


def hub_rows(source: str) -> list[dict[str, Any]]:
    """The rows of "hf:NAME[:CONFIG[:SPLIT]]". With no split named, all of them, marked in `split`."""
    name, _, rest = source.removeprefix(HUB_PREFIX).partition(":")
    config, _, split = rest.partition(":")
    try:
        import datasets
    except ImportError as error:
        raise InputError("Hub data sets need another package: pip install datasets.") from error
    try:
        loaded = datasets.load_dataset(name, config or None, split=split or None)
        if split:
            return loaded.to_list()
        if len(loaded) == 1:
            return next(iter(loaded.values())).to_list()
        return [{"split": part, **row} for part, rows in loaded.items() for row in rows.to_list()]
    except Exception as error:  # The library raises its own errors, the hub client's, Arrow's and the disk's.
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"Can't load the data set {name}. Write it as hf:NAME[:CONFIG[:SPLIT]]. The cause: {cause}"
        ) from error
