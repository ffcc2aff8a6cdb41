"""The `outwright` command. Each subcommand is a module with a `command`, which only calls the library."""

import importlib
import io
import logging
import sys
from typing import Any

import click

from outwright.errors import OutwrightError

_COMMANDS = {
    "outline": "Outline a document.",
    "write": "Write a text that follows an outline.",
    "check": "Check a text against an outline.",
    "serve": "Serve a page for writers, and a JSON API.",
    "eval": "Score predictions, with intervals.",
    "data": "Build training rows from documents.",
    "train": "Fine-tune a model on your own rows.",
    "batch": "Outline or write a whole corpus.",
    "models": "List and clear the models kept on disk.",
}


class _LazyGroup(click.Group):
    """Imports only the subcommand that is run, and turns our errors into a message and exit status 2."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"outwright.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OutwrightError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(130)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        tqdm.write(self.format(record), file=sys.stderr)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="outwright")
def main() -> None:
    """Outline any document, write from an outline, and check one against the other."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    log = logging.getLogger("outwright")
    log.handlers = [_Notes()]
    log.setLevel(logging.INFO)
