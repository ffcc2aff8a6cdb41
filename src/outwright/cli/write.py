"""`outwright write`"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from outwright.cli.options import (
    check_outputs,
    chosen_format,
    emit,
    format_option,
    model_options,
    output_option,
)

_FORMATS = ("md", "json")


@click.command("write")
@click.argument("outline")
@click.option("--opening", metavar="TEXT", help="The text's first sentence.")
@click.option(
    "--kind",
    type=click.Choice(["story", "news", "article"]),
    help="By default, story or article, as the points suggest.",
)
@click.option("--words", type=click.IntRange(min=1), help="The length. By default about 120 for each point.")
@click.option(
    "--method",
    type=click.Choice(["guided", "direct", "oc", "dual", "oc+dual"]),
    default="guided",
    help="guided drafts and checks each point's part; the others are the paper's. "
    "A model from `train writer` uses its own.",
)
@format_option(_FORMATS)
@output_option
@model_options
def command(outline: str, form: Any, output: Path | None, **options: Any) -> None:
    """Write a text that follows OUTLINE. "-" reads standard input.

    The model invents the details between the points. If a run is interrupted, the same command resumes it.
    """
    from outwright import read_outline, write

    check_outputs([outline], output)
    form = chosen_format(form, output, _FORMATS)
    if form == "md" and output is None:
        with _printing_lines() as show:
            write(read_outline(outline), on_text=show, **options)
    else:
        emit(write(read_outline(outline), **options).render(form), output)


@contextmanager
def _printing_lines() -> Iterator[Callable[[str], None]]:
    """Print a growing text, ending each stretch's line at once so that the progress bar has its own."""
    from tqdm import tqdm

    owed = ""

    def show(chunk: str) -> None:
        nonlocal owed
        if sys.stdout.isatty():
            tqdm.write(chunk.removeprefix("\n").lstrip(" "))
        else:
            click.echo(chunk, nl=False)
            owed = "\n"

    try:
        yield show
    finally:
        click.echo(owed, nl=False)
