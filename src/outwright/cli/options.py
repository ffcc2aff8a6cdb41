"""Options and output that several commands share."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

from outwright.errors import InputError
from outwright.files import StrPath, check_output, write_file
from outwright.plots import plot_format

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


def format_option(formats: Iterable[str]) -> Callable[[Command], Command]:
    """Adds `form`, for `chosen_format`."""
    usual, *_ = choices = list(formats)
    return click.option(
        "--format",
        "form",
        type=click.Choice(choices),
        help=f"What to print.  [default: {usual}, or what the name given to -o ends with]",
    )


def chosen_format(form: str | None, output: Path | None, formats: Collection[str]) -> str:
    """The format asked for, or else the one that the output's name ends with, or else the first."""
    ending = output.suffix.lower().removeprefix(".") if output else ""
    return form or (ending if ending in formats else next(iter(formats)))


def check_outputs(inputs: Iterable[StrPath | None], *outputs: Path | None, plot: Path | None = None) -> None:
    """Refuse, before any work is spent, files that can't be written or would overwrite an input or each other."""
    sources, targets = list(filter(None, inputs)), list(filter(None, (*outputs, plot)))
    for target in targets:
        check_output(target, sources)
    if len({target.resolve() for target in targets}) < len(targets):
        raise InputError(f"Two outputs name the same file, {targets[0]}. Give them different names.")
    if plot:
        plot_format(plot)


def emit(text: str, output: Path | None) -> None:
    """Put a result in `output`, or on standard output."""
    # A result may quote a file's name, which need not be valid Unicode.
    text = text.encode(errors="replace").decode() + "\n" * (not text.endswith("\n"))
    if output is None or str(output) == "-":
        click.echo(text, nl=False)
    else:
        write_file(output, text)
