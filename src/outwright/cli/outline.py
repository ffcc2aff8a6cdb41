"""`outwright outline`"""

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
from outwright.errors import InputError
from outwright.outlines.formats import FORMATS, check_format


@click.command("outline")
@click.argument("file")
@click.option(
    "--detail",
    metavar="[concise|moderate|comprehensive]",
    help="How far down to go. A trained model may know others.  [default: moderate]",
)
@click.option(
    "--style",
    metavar="[objective|literary]",
    help="The headings' voice. A trained model may know others.  [default: objective]",
)
@click.option(
    "--method",
    type=click.Choice(["anchored", "direct"]),
    help="Find sections and name each, or ask for the whole outline.  [default: anchored, or as trained]",
)
@click.option("--ignore-headings", is_flag=True, help="Find sections afresh, without the author's headings.")
@format_option(FORMATS)
@click.option(
    "--bookmarks", type=click.Path(path_type=Path), help="Also save a copy of a PDF with bookmarks."
)
@output_option
@model_options
@click.option(
    "--decoding",
    type=click.Choice(["preadd", "fudge", "dexperts"]),
    help="Steer a local model towards the detail and style. A guide's folder as --model implies its own.",
)
@click.option("--strength", type=float, help="How hard to steer.  [default: 2 for preadd, otherwise 1]")
def command(file: str, form: str | None, bookmarks: Path | None, output: Path | None, **options: Any) -> None:
    """Outline FILE: text, Markdown, HTML, PDF, DOCX, EPUB, SRT or VTT. "-" reads standard input."""
    from outwright import outline, read_document
    from outwright.reading.source import read_bytes

    check_outputs([file], output, bookmarks)
    form = chosen_format(form, output, FORMATS)
    data = read_bytes(file)
    document = read_document(data, name=None if file == "-" else Path(file).name)
    check_format(document.source, form)
    if bookmarks and not document.source.page_starts:
        raise InputError(f"--bookmarks needs a PDF, and {file} is not one.")
    result = outline(document, **options)
    emit(result.render(form), output)
    if bookmarks:
        from outwright import write_bookmarks

        write_bookmarks(result, data, bookmarks)
