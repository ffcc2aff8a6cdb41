"""Options and output that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from outwright.files import write_file

Command = TypeVar("Command", bound=Callable[..., Any])

output_option = click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="Write to this file, not to standard output."
)


def model_options(command: Command) -> Command:
    """Adds `model`, `base_url` and `seed`."""
    for option in (
        click.option("--seed", type=click.IntRange(min=0), default=0, help="Makes sampling repeatable."),
        click.option(
            "--base-url",
            metavar="URL",
            help="An OpenAI-compatible server to send the text to. Also read from OUTWRIGHT_BASE_URL.",
        ),
        click.option("--model", metavar="NAME", help="A hub id, a model folder, or a server's model name."),
    ):
        command = option(command)
    return command


def emit(text: str, output: Path | None) -> None:
    """Put a result in `output`, or on standard output."""
    text = text if text.endswith("\n") else f"{text}\n"
    if output is None or str(output) == "-":
        click.echo(text, nl=False)
    else:
        write_file(output, text)
