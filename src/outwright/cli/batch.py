"""`outwright batch`"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from outwright.cli import outline, write

_SINGLE_ONLY = ("form", "bookmarks", "output")
_HELP = """{}

INPUT is a folder, or a file of rows: JSON Lines, JSON, CSV or Parquet. "-" reads rows from standard input.
The same command carries on after a kill, and redoes what has failed or changed.
"""


@click.group("batch")
def command() -> None:
    """Outline, or write from, every file in a folder or every row in a table."""


def _add(task: Any, single: click.Command, summary: str, column: str) -> None:
    @command.command(task, help=_HELP.format(summary), short_help=summary)
    @click.argument("source", metavar="INPUT")
    @click.option(
        "-o",
        "--output",
        type=click.Path(path_type=Path),
        required=True,
        help="The JSON Lines file of results.",
    )
    @click.option(
        "--include", metavar="PATTERN", multiple=True, help="Only files like this, such as '*.pdf'."
    )
    @click.option("--column", metavar="NAME", help=f"The column to work on.  [default: {column}]")
    @click.option("--id-column", metavar="NAME", help="The column that names each row.  [default: id]")
    @click.option(
        "--workers",
        type=click.IntRange(min=1),
        help="Inputs to work on at once.  [default: one for each core, or 8 on a server]",
    )
    @click.option("--ray", metavar="ADDRESS", help="Work on the Ray cluster at HOST:PORT, or auto.")
    def run(source: str, output: Path, **options: Any) -> None:
        from outwright import run_batch

        with redirect_stdout(sys.stderr):  # Ray prints its notes.
            summary = run_batch(task, source, output, **options)
        counts = f"{summary.done:,} done, {summary.kept:,} kept from before, {summary.failed:,} failed"
        click.echo(f"{counts}. The results are in {output}.", err=True)
        click.get_current_context().exit(1 if summary.failed else 0)

    run.params += [p for p in single.params if isinstance(p, click.Option) and p.name not in _SINGLE_ONLY]


_add("outline", outline.command, "Outline every document in INPUT.", "text, article or the like")
_add("write", write.command, "Write a text for every outline in INPUT.", "outline")
