"""`outwright check`"""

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

_FORMATS = ("text", "json", "html")


@click.command("check")
@click.argument("outline")
@click.argument("text")
@format_option(_FORMATS)
@click.option("--plot", type=click.Path(path_type=Path), metavar="OUT.png", help="Also save the heat map.")
@click.option("--nli", metavar="NAME", help="Another entailment model to judge with.")
@model_options
@output_option
def command(
    outline: str, text: str, form: str | None, plot: Path | None, output: Path | None, **options: Any
) -> None:
    """Check that TEXT tells each point of OUTLINE, once and in order.

    Exits with 1 if a point is missing, contradicted, out of order or repeated. An entailment model on this
    machine judges, unless --model or --base-url names a chat model. Either file may be - for standard input.
    """
    from outwright import check, read_document, read_outline

    if outline == text == "-":
        raise InputError("Only one of OUTLINE and TEXT can come from standard input.")
    check_outputs((outline, text), output, plot=plot)
    report = check(read_outline(outline), read_document(text), **options)
    emit(report.render(chosen_format(form, output, _FORMATS)), output)
    if plot:
        report.plot(plot)
    if report.has_findings:
        raise click.exceptions.Exit(1)
