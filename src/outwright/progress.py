"""Notes and progress bars. The library is silent until the `outwright` logger is set to INFO."""

import logging
from typing import Any

from tqdm import tqdm

log = logging.getLogger("outwright")


def progress_bar(description: str, total: int, unit: str) -> Any:
    """A bar on standard error, shown if that is a terminal and the work lasts over a second."""
    shown = log.isEnabledFor(logging.INFO)
    return tqdm(
        desc=description, total=total, unit=f" {unit}", leave=False, delay=1, disable=None if shown else True
    )
