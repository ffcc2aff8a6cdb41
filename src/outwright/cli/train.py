"""`outwright train`"""

import os
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from outwright.cli.options import Command
from outwright.errors import InputError
from outwright.training.settings import Settings, make_settings, read_config, value_type

_INPUTS = ("data", "model", "output", "dev", "attributes")


def _settings_options(command: Command) -> Command:
    options = sorted(fields(Settings), key=lambda option: option.name != "objective")
    for option in reversed(options):
        kind, flag = value_type(option), option.name.replace("_", "-")
        names = [f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}"]
        names += ["--lambda"] * (option.name == "weight")
        command = click.option(
            *names,
            option.name,
            type=click.Choice(kind) if isinstance(kind, tuple) else kind,
            default=option.default,
            help=option.metadata["help"],
        )(command)
    return command


@click.group("train")
def command() -> None:
    """Fine-tune a model on your own rows."""


@command.command()
@click.option("--data", metavar="ROWS", help="A file of rows, or a folder made by `outwright data`.")
@click.option("--model", metavar="NAME", help="A hub id or a model folder to start from.")
@click.option("-o", "--output", metavar="DIR", help="The folder for the result. Run again to resume.")
@click.option("--dev", metavar="ROWS", help="Rows for the dev loss. By default, some of --data.")
@click.option("--config", type=Path, help="A TOML file of these options, and your own attributes. Flags win.")
@_settings_options
@click.pass_context
def outliner(context: click.Context, /, config: Path | None, **flags: Any) -> None:
    """Train a model that `outwright outline --model DIR` runs."""
    default = click.core.ParameterSource.DEFAULT
    given = {name: value for name, value in flags.items() if context.get_parameter_source(name) != default}
    options = (read_config(config) if config else {}) | given
    inputs = {name: options.pop(name) for name in _INPUTS if name in options}
    if missing := [
        f"--{name}" for name in _INPUTS[:3] if not (inputs.get(name) and isinstance(inputs[name], str))
    ]:
        raise InputError(f"Give {' and '.join(missing)}, as flags or as text in the --config file.")
    # A wrong option should fail before torch takes its seconds to load.
    make_settings(options)
    from outwright import train_outliner

    training = train_outliner(**inputs, **options)
    if os.environ.get("RANK", "0") == "0":
        click.echo(
            f"Saved in {training.folder}. Try: outwright outline FILE --model {training.folder}", err=True
        )
