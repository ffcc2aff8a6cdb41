"""`outwright train`"""

import os
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

import outwright
from outwright.cli.options import Command
from outwright.errors import InputError
from outwright.training.settings import (
    LoopSettings,
    Settings,
    WriterSettings,
    make_settings,
    read_config,
    value_type,
)

_REQUIRED = ("data", "model", "output")
_INPUT_OPTIONS = (
    click.option("--data", metavar="ROWS", help="A file of rows, or a folder made by `outwright data`."),
    click.option("--model", metavar="NAME", help="A hub id or a model folder to start from."),
    click.option("-o", "--output", metavar="DIR", help="The folder for the result. Run again to resume."),
    click.option("--dev", metavar="ROWS", help="Rows for the dev loss. By default, some of --data."),
)


def _options(
    settings: type[LoopSettings], first: tuple[str, ...], config: str
) -> Callable[[Command], Command]:
    """A flag for each input and setting, with those named in `first` at the top of the settings."""
    flags = [
        *_INPUT_OPTIONS,
        click.option("--config", type=Path, help=f"A TOML file of {config}. Flags win."),
    ]
    for option in sorted(fields(settings), key=lambda option: option.name not in first):
        kind, flag = value_type(option), option.name.replace("_", "-")
        names = [f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}"]
        names += ["--lambda"] * (option.name == "weight")
        kind = click.Choice(kind) if isinstance(kind, tuple) else kind
        flags.append(
            click.option(*names, option.name, type=kind, default=option.default, help=option.metadata["help"])
        )

    def decorate(command: Command) -> Command:
        for flag in reversed(flags):
            command = flag(command)
        return command

    return decorate


@click.group("train")
def command() -> None:
    """Fine-tune a model on your own rows."""


@command.command()
@_options(Settings, ("objective",), "these options, and your own attributes")
def outliner(**flags: Any) -> None:
    """Train a model that `outwright outline --model DIR` runs."""
    options = _gathered(flags, Settings, "attributes")
    _announce(outwright.train_outliner(**options).folder, "outline FILE")


@command.command()
@_options(WriterSettings, ("method", "partition", "dual_weight", "marginal_model"), "these options")
def writer(**flags: Any) -> None:
    """Train a model that `outwright write --model DIR` runs.

    Rows have an outline, a text and, if wanted, an opening.
    """
    options = _gathered(flags, WriterSettings)
    _announce(outwright.train_writer(**options).folder, "write OUTLINE")


def _gathered(flags: dict[str, Any], settings: type[LoopSettings], *others: str) -> dict[str, Any]:
    """The config file's options and the flags that were typed."""
    source, config = click.get_current_context().get_parameter_source, flags.pop("config")
    typed = {
        name: value for name, value in flags.items() if source(name) != click.core.ParameterSource.DEFAULT
    }
    options = (read_config(config) if config else {}) | typed
    inputs = {name: options.pop(name) for name in (*_REQUIRED, "dev", *others) if name in options}
    if missing := [
        f"--{name}" for name in _REQUIRED if not (inputs.get(name) and isinstance(inputs[name], str))
    ]:
        raise InputError(f"Give {' and '.join(missing)}, as flags or as text in the --config file.")
    # A wrong option should fail before torch takes its seconds to load.
    make_settings(options, settings)
    return inputs | options


def _announce(folder: Path, use: str) -> None:
    if os.environ.get("RANK", "0") == "0":
        click.echo(f"Saved in {folder}. Try: outwright {use} --model {folder}", err=True)
