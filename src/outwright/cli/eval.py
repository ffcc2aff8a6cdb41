"""`outwright eval`."""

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
from outwright.progress import log

_FORMATS = ("table", "json")


@click.command("eval")
@click.argument("rows")
@click.option("--metrics", multiple=True, metavar="NAMES", help="[default: those that need no model]")
@click.option("--by", multiple=True, metavar="COLUMNS", help="Also score each group, as in detail,style.")
@click.option("--against", metavar="ROWS", help="Another system's rows, to compare with in a paired test.")
@format_option(_FORMATS)
@click.option("--plot", type=click.Path(path_type=Path), help="Also draw the scores, as PNG, SVG or PDF.")
@output_option
@click.option("--language", metavar="CODE", help="The rows' language, such as en or zh.  [default: detected]")
@click.option(
    "--resamples", type=click.IntRange(100, 1_000_000), default=2000, help="For intervals and tests."
)
@click.option("--bertscore-model", metavar="NAME", help="[default: roberta-large for English]")
@click.option(
    "--bertscore-layer", type=click.IntRange(min=1), metavar="N", help="[default: the model's best]"
)
@click.option("--ote-model", metavar="NAME", help="The untrained base model that OTE is measured under.")
@click.option("--nli", metavar="NAME", help="The entailment model that judges coverage and order.")
@model_options
def command(rows: str, form: str | None, plot: Path | None, output: Path | None, **options: Any) -> None:
    """Score the predictions in ROWS: a JSONL, JSON, CSV or Parquet file, or - for standard input.

    \b
    Metric                           Needs, beside `prediction`
    rouge, bleu, bertscore, wn, hn   reference
    distinct                         nothing more
    ote                              article
    dv, pd, cd, coverage, order      outline
    copy_rate                        outline
    length_score                     target_words, or else reference
    pk, windowdiff, boundary_f1      predicted_starts, reference_starts, length

    The names outlining, writing and sections each stand for that task's metrics. --model and --base-url
    choose the model that summarises texts for cd.
    """
    from outwright.metrics import evaluate

    check_outputs((rows, options["against"]), output, plot=plot)
    evaluation = evaluate(rows, **options)
    emit(evaluation.render(chosen_format(form, output, _FORMATS)), output)
    if plot:
        evaluation.plot(plot)
    for note in evaluation.notes:
        log.info("Note: %s", note)
