"""`outwright serve`"""

import os
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from outwright.cli.options import model_options
from outwright.progress import log


@click.command("serve")
@click.option("--port", type=click.IntRange(0, 65535), default=8642, help="0 is any free port.")
@click.option("--host", default="127.0.0.1", help="Any address but loopback requires a token.")
@click.option("--open", "opens", is_flag=True, help="Open the page in a browser.")
@model_options
@click.option("--outliner", metavar="NAME", help="A model for outlining only.")
@click.option("--writer", metavar="NAME", help="A model for writing only.")
@click.option("--nli", metavar="NAME", help="Another entailment model to check with.")
@click.option("--rate", metavar="ROWS", help="A file of systems' outputs to offer for rating.")
@click.option(
    "--ratings",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The SQLite file that keeps ratings.  [default: in your data folder]",
)
@click.option("--max-upload", type=click.IntRange(1, 500), default=64, metavar="MB", help="For one request.")
@click.option(
    "--max-queue", type=click.IntRange(min=1), default=8, metavar="N", help="Requests that may run or wait."
)
def command(port: int, host: str, opens: bool, rate: str | None, max_upload: int, **options: Any) -> None:
    """Serve a page for outlining, writing, checking and rating, and a JSON API.

    A token is read from OUTWRIGHT_TOKEN, or made and printed. Each draft is new, unless --seed is given.
    """
    from outwright.ratings import RatingStore, read_study
    from outwright.web import Server, Settings

    if click.get_current_context().get_parameter_source("seed") is ParameterSource.DEFAULT:
        options["seed"] = None
    settings = Settings(token=os.environ.get("OUTWRIGHT_TOKEN"), max_upload=max_upload * 10**6, **options)
    store = RatingStore(settings.ratings)
    if rate:
        store.add(read_study(rate, Path(rate).name))
    if rate or settings.ratings:
        store.studies()  # A file that can't be used is named now, and not at the first rating.
        log.info("Ratings are kept in %s.", store.path)
    server = Server(settings, host, port)
    click.echo(server.link)
    log.info("Open that address in a browser. The API is described at %s/docs. Ctrl-C stops.", server.url)
    if opens:
        click.launch(server.link)
    server.run()
