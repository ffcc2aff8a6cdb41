"""`outwright data`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from outwright.cli.options import (
    Command,
    check_outputs,
    chosen_format,
    emit,
    format_option,
    model_options,
    output_option,
)
from outwright.progress import log

if TYPE_CHECKING:
    from outwright.data import Dataset

_FORMATS = ("table", "json")
_SHARE = click.FloatRange(0, 1)
_TOKENIZER = "facebook/bart-base"

_task_option = click.option(
    "--task",
    type=click.Choice(["outline", "heading", "both"]),
    help="Whole-document rows, or passage-to-heading rows.  [default: outline; both for labelled trees]",
)
_outline_option = click.option("--outline-column", metavar="NAME", help="[default: outline or highlights]")
_tokenizer_option = click.option(
    "--tokenizer", default=_TOKENIZER, help="The model whose tokens are counted."
)


def _shared_options(command: Command) -> Command:
    options = (
        click.argument("source"),
        click.option(
            "-o", "--output", metavar="PATH", help="A file for all rows, or a folder for a file a split."
        ),
        click.option("--dev", type=_SHARE, help="The share of documents for dev.  [default: the paper's]"),
        click.option("--test", type=_SHARE, help="The share of documents for test.  [default: the paper's]"),
        click.option("--resplit", is_flag=True, help="Ignore the source's own split column."),
        click.option("--group-by", metavar="COLUMN", help="Keep documents with one value here in one split."),
        click.option(
            "--mask", is_flag=True, help="Hide e-mail addresses and phone numbers, from the teacher too."
        ),
        click.option("--text-column", metavar="NAME", help="[default: markdown, article, story, text, ...]"),
        click.option("--labelled-by", metavar="WHO", help="Who wrote the outlines that the source has."),
        click.option(
            "--limit", type=click.IntRange(min=1), help="Use a seeded sample of this many documents."
        ),
        click.option(
            "--concurrency", type=click.IntRange(1, 256), default=4, help="Server requests at once."
        ),
    )
    command = model_options(command)
    for option in reversed(options):
        command = option(command)
    return command


@click.group("data")
def command() -> None:
    """Build training rows, or describe them.

    SOURCE is a folder of documents; a JSONL, JSON, CSV or Parquet file, compressed or not; or a hub data set,
    as hf:NAME[:CONFIG[:SPLIT]]. --model or --base-url names the teacher. Its answers are kept, so an
    interrupted run goes on from where it stopped.
    """


@command.command()
@_shared_options
@_task_option
@click.option("--no-teacher", is_flag=True, help="Use the authors' headings even if a server is set.")
def detail(no_teacher: bool, **options: Any) -> None:
    """Three levels of detail for each article (C2O).

    They come from a teacher, or with none from the authors' own headings.
    """
    from outwright.data import build_detail

    _run(build_detail, teacher=not no_teacher, **options)


@command.command()
@_shared_options
@_task_option
def style(**options: Any) -> None:
    """Literary and objective outlines of each article (LO2).

    The author's headings are the literary outline, and a teacher writes the objective one.
    """
    from outwright.data import build_style

    _run(build_style, **options)


@command.command()
@_shared_options
@_outline_option
@click.option("--min-words", type=click.IntRange(min=0), default=64, help="Drop shorter texts.")
@click.option("--max-sentences", type=click.IntRange(min=1), default=40, help="Cut longer texts here.")
def news(**options: Any) -> None:
    """Articles with their highlights as the outline (CDM)."""
    from outwright.data import build_news

    _run(build_news, **options)


@command.command()
@_shared_options
@_outline_option
@click.option("--max-tokens", type=click.IntRange(min=1), default=1024, help="Drop longer stories.")
@_tokenizer_option
def stories(**options: Any) -> None:
    """Stories with their prompts and outlines (WPOG)."""
    from outwright.data import build_stories

    _run(build_stories, **options)


@command.command()
@click.argument("rows")
@click.option("--by", metavar="COLUMNS", help="[default: detail,style for outlines; split for texts]")
@format_option(_FORMATS)
@click.option("--plot", type=click.Path(path_type=Path), help="Also draw histograms, as PNG, SVG or PDF.")
@click.option("--ote", is_flag=True, help="Add outline token entropy, which runs a model on every article.")
@click.option("--ote-model", metavar="NAME", help="The base model that OTE is measured under.")
@_tokenizer_option
@output_option
def stats(
    rows: str, by: str | None, form: str | None, plot: Path | None, output: Path | None, **options: Any
) -> None:
    """The papers' statistics of a file or folder of rows."""
    from outwright.data import statistics

    check_outputs((rows, *Path(rows).glob("*.jsonl")), output, plot=plot)
    result = statistics(rows, by=by or (), **options)
    emit(result.render(chosen_format(form, output, _FORMATS)), output)
    if plot:
        result.plot(plot)


def _run(build: Callable[..., "Dataset"], source: str, output: str | None, **options: Any) -> None:
    from outwright.data.dataset import check_destination
    from outwright.data.sources import input_files
    from outwright.rows.output import json_lines

    if output and output != "-":
        check_destination(output, input_files(source))
    dataset = build(source, **options)
    if not output or output == "-":
        emit(json_lines(dataset.rows), None)
    else:
        dataset.save(output)
    log.info("%s", dataset.summary())
