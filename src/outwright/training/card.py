"""The model card of a trained outliner."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import ModelCardData

from outwright.outlines.markdown import escape_inline
from outwright.prompts.recipe import RECIPE_FILE, Recipe
from outwright.training.folder import Training
from outwright.training.settings import Settings


def model_card(
    training: Training, base: str, settings: Settings, recipe: Recipe, languages: Sequence[str] | None
) -> str:
    """`languages` is None for a model that speaks them all. `outline` reads them from here."""
    is_local = Path(base).is_dir()
    header = ModelCardData(
        base_model=None if is_local else base,
        language=list(languages or ["multilingual"]),
        library_name=None if recipe.guide else "transformers" if settings.full else "peft",
        pipeline_tag="text-generation",
        tags=["outwright", "outlining", settings.objective],
    )
    what = "A guide for" if recipe.guide else "All the weights of" if settings.full else "A LoRA adapter for"
    name = training.folder.resolve().name
    lines = [
        f"---\n{header.to_yaml()}\n---\n\n# {escape_inline(name)}\n",
        f"{what} {escape_inline(Path(base).name if is_local else base)}, trained with Outwright to outline "
        f"documents, by the {settings.objective} objective. "
        f"The training set had {training.rows['train']:,} rows.\n",
        f"    outwright outline FILE --model {name}\n",
        "## Attributes\n\n| method | attribute | instruction | opposite |\n| --- | --- | --- | --- |",
    ]
    for method, names in recipe.trained.items():
        for each in filter(None, names):
            attribute = recipe.attributes[each]
            instruction = escape_inline(attribute.instruction).replace("|", "\\|")
            lines.append(f"| {method} | {each} | {instruction} | {attribute.opposite} |")
    lines.append(f"\nThe prompts are in `{RECIPE_FILE}`; every option and step is in `training.json`.\n")
    lines.append(
        "## Training\n\n| stage | steps | minutes | dev loss before | after |\n" + "| --- " * 5 + "|"
    )
    for stage in dict.fromkeys(record["stage"] for record in training.history):
        records = [record for record in training.history if record["stage"] == stage]
        dev = [f"{record['loss']:.3f}" for record in records if record["split"] == "dev"] or ["not measured"]
        minutes = sum(record.get("seconds", 0) for record in records) / 60
        lines.append(f"| {stage} | {records[-1]['step']:,} | {minutes:.1f} | {dev[0]} | {dev[-1]} |")
    lines.append(
        "\n![Loss curves](loss.png)\n\n## Limits\n\nNothing was measured but the loss. Its headings can "
        "misstate a text, and it may repeat what it was trained on. The licences of the base model and of "
        "the rows apply."
    )
    return "\n".join(lines) + "\n"
