"""`outwright models`"""

import json
from dataclasses import asdict

import click


@click.group("models", invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List the models kept on this machine, or clear the converted copies."""
    if not context.invoked_subcommand:
        context.invoke(list_models)


@command.command("list")
@click.option(
    "--format", "form", type=click.Choice(["table", "json"]), default="table", help="What to print."
)
def list_models(form: str) -> None:
    """List converted models and downloads, with their sizes. This is the default."""
    from outwright.metrics.tables import aligned
    from outwright.models.inventory import stored_models

    stored = stored_models()
    if form == "json":
        click.echo(json.dumps({"models": [asdict(each) for each in stored]}, default=str, indent=2))
        return
    if not stored:
        click.echo("No models are kept yet.")
    for kind, title, remedy in (
        ("converted", "Converted", "`outwright models clear` deletes these."),
        ("download", "Downloaded", "Other programs may share these. `hf cache rm model/NAME` deletes one."),
    ):
        if some := [each for each in stored if each.form == kind]:
            rows = [(each.name, each.state, _megabytes(each.size)) for each in some]
            total = ("total", "", _megabytes(sum(each.size for each in some)))
            click.echo(f"{title}, in {some[0].folder.parent}\n{remedy}\n")
            click.echo(aligned([("model", "state", "size"), *rows, total], left=2))


@command.command("clear")
@click.argument("names", nargs=-1, metavar="[MODEL]...")
@click.option("--unused", is_flag=True, help="Only copies that are unused or unfinished.")
def clear(names: tuple[str, ...], unused: bool) -> None:
    """Delete the converted copy of each MODEL, or of all. One is made again when next needed."""
    from outwright.models.inventory import clear_models

    cleared = clear_models(*names, unused=unused)
    for each in cleared:
        click.echo(f"Deleted the converted copy of {each.name}.")
    click.echo(f"Freed {_megabytes(sum(each.size for each in cleared))}." if cleared else "Nothing to clear.")


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"
