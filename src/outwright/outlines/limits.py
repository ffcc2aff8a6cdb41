"""How large an outline may be."""

from outwright.errors import InputError

MAX_DEPTH = 32
MAX_ITEMS = 50_000
MAX_POINTS = 2_000
"""Of an outline to write from, check against or train on."""


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"The outline is nested more than {MAX_DEPTH} levels deep. Flatten it.")


def check_count(count: int) -> None:
    if count > MAX_ITEMS:
        raise InputError(f"The outline has more than {MAX_ITEMS:,} items. Split it into parts.")


def check_lines(count: int) -> None:
    """Refuse early. A point takes a line of its own, and a wrapped item several."""
    check_count(count // 4)
