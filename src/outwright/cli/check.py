from pathlib import Path

import click

from outwright.checking import check
from outwright.checking.report import FORMATS
from outwright.cli.options import emit, model_options, output_option
from outwright.errors import InputError
from outwright.files import check_output
from outwright.outline_files import read_outline
from outwright.reading import read_document


@click.command("check")
@click.argument("outline")
@click.argument("text")
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="By default a table, or what the name given to -o ends with.",
)
@click.option("--plot", type=click.Path(path_type=Path), metavar="OUT.png", help="Also save the heat map.")
@click.option("--nli", metavar="NAME", help="Another entailment model to judge with.")
@model_options
@output_option
def command(
    outline: str,
    text: str,
    format: str | None,
    plot: Path | None,
    nli: str | None,
    model: str | None,
    base_url: str | None,
    seed: int,
    output: Path | None,
) -> None:
    """Check that TEXT tells each point of OUTLINE, once and in order.

    Exits with 1 if a point is missing, contradicted, out of order or repeated. An entailment model on this
    machine judges, unless --model or --base-url names a chat model. Either file may be - for standard input.
    """
    if outline == text == "-":
        raise InputError("Only one of OUTLINE and TEXT can come from standard input.")
    if plot and output and plot.resolve() == output.resolve():
        raise InputError(f"--plot and -o both name {plot}. Give them different names.")
    for path in filter(None, (output, plot)):
        check_output(path, (outline, text))
    if plot:
        from outwright.checking.plot import plot_format

        plot_format(plot)
    report = check(
        read_outline(outline), read_document(text), nli=nli, model=model, base_url=base_url, seed=seed
    )
    ending = output.suffix.lower().removeprefix(".") if output else None
    emit(report.render(format or (ending if ending in FORMATS else "text")), output)
    if plot:
        report.plot(plot)
    if report.has_findings:
        raise click.exceptions.Exit(1)
