"""A grid of panels, saved as a picture."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.text import Text

from outwright.files import StrPath
from outwright.plots import fonts_for, save_figure


@contextmanager
def panels(path: StrPath, count: int, height: float, title: str, across: int = 3) -> Iterator[list[Any]]:
    """Yield `count` axes, each `height` inches tall, and save them to `path` afterwards."""
    across = min(across, count)
    down = -(-count // across)
    style = {"text.parse_math": False, "font.size": 9, "axes.spines.top": False, "axes.spines.right": False}
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(max(5, 3.8 * across), min(300, 0.7 + height * down)), layout="constrained")
        figure.suptitle(title)
        yield [figure.add_subplot(down, across, place + 1) for place in range(count)]
        # Groups and categories are the user's words, in any script.
        for text in figure.findobj(Text):
            if not text.get_text().isascii() and (families := fonts_for(text.get_text())[0]):
                text.set_fontfamily(families)
        save_figure(figure, path)
