"""The model card of a trained outliner or writer."""

from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import ModelCardData

from outwright.outlines.markdown import escape_inline
from outwright.prompts.recipe import RECIPE_FILE, Recipe
from outwright.prompts.writer_recipe import SUMMARISER_FOLDER, WRITER_FILE
from outwright.training.folder import Training
from outwright.training.settings import LoopSettings, Settings, WriterSettings


def outliner_card(
    training: Training, base: str, settings: Settings, recipe: Recipe, languages: Sequence[str] | None
) -> str:
    """`languages` is None for a model that speaks them all. `outline` reads them from here."""
    library = None if recipe.guide else _library(settings)
    lines = _opening(training, base, library, languages, ["outlining", settings.objective])
    lines[-1] += f" to outline documents, by the {settings.objective} objective. {_size(training)}\n"
    lines += [
        f"    outwright outline FILE --model {training.folder.resolve().name}\n",
        "## Attributes\n\n| method | attribute | instruction | opposite |\n| --- | --- | --- | --- |",
    ]
    for method, names in recipe.trained.items():
        for each in filter(None, names):
            attribute = recipe.attributes[each]
            instruction = escape_inline(attribute.instruction).replace("|", "\\|")
            lines.append(f"| {method} | {each} | {instruction} | {attribute.opposite} |")
    lines.append("")
    return "\n".join(lines + _closing(training, RECIPE_FILE, "Its headings can misstate a text"))


def writer_card(
    training: Training, base: str, settings: WriterSettings, languages: Sequence[str] | None
) -> str:
    lines = _opening(training, base, _library(settings), languages, ["writing", settings.method])
    cuts = f" with the {settings.partition} partition" * settings.method.startswith("oc")
    lines[-1] += f" to write from outlines, by the {settings.method} method{cuts}. {_size(training)}\n"
    lines.append(f"    outwright write OUTLINE --model {training.folder.resolve().name}\n")
    if settings.is_dual:
        lines.append(f"The summariser that was trained with it is in `{SUMMARISER_FOLDER}`.\n")
    return "\n".join(lines + _closing(training, WRITER_FILE, "It invents names, numbers and quotations"))


def _library(settings: LoopSettings) -> str:
    return "transformers" if settings.full else "peft"


def _size(training: Training) -> str:
    return f"The training set had {training.rows['train']:,} rows."


def _opening(
    training: Training, base: str, library: str | None, languages: Sequence[str] | None, tags: list[str]
) -> list[str]:
    """The header, and the start of a first sentence."""
    is_local = Path(base).is_dir()
    header = ModelCardData(
        base_model=None if is_local else base,
        language=list(languages or ["multilingual"]),
        library_name=library,
        pipeline_tag="text-generation",
        tags=["outwright", *tags],
    )
    what = {None: "A guide for", "transformers": "All the weights of", "peft": "A LoRA adapter for"}[library]
    return [
        f"---\n{header.to_yaml()}\n---\n\n# {escape_inline(training.folder.resolve().name)}\n",
        f"{what} {escape_inline(Path(base).name if is_local else base)}, trained with Outwright",
    ]


def _closing(training: Training, recipe_file: str, fault: str) -> list[str]:
    lines = [
        f"The prompts are in `{recipe_file}`; every option and step is in `training.json`.\n",
        "## Training\n\n| stage | steps | minutes | dev loss before | after |\n" + "| --- " * 5 + "|",
    ]
    for stage in dict.fromkeys(record["stage"] for record in training.history):
        records = [record for record in training.history if record["stage"] == stage]
        dev = [f"{record['loss']:.3f}" for record in records if record["split"] == "dev"] or ["not measured"]
        minutes = sum(record.get("seconds", 0) for record in records) / 60
        lines.append(f"| {stage} | {records[-1]['step']:,} | {minutes:.1f} | {dev[0]} | {dev[-1]} |")
    lines.append(
        f"\n![Loss curves](loss.png)\n\n## Limits\n\nNothing was measured but the loss. {fault}, and it "
        "may repeat what it was trained on. The licences of the base model and of the rows apply.\n"
    )
    return lines
