"""How a trained writer is to be asked. It is saved with the model, so that our layout can change."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, get_origin

from outwright.prompts.saved import load_recipe, save_recipe

WRITER_FILE = "outwright_writer.json"
SUMMARISER_FOLDER = "summariser"
VERSION = 1
SHORTEST_CONTEXT = 32


@dataclass(frozen=True)
class WriterRecipe:
    method: str
    encoder_decoder: bool
    context: int
    """The most tokens that the model read at once."""
    start: list[int]
    """The tokens that the decoder's input opens with."""
    end: int
    source_start: list[int]
    """This and `source_end` go round the encoder's input."""
    source_end: list[int]
    longest: int = 0
    """The tokens of the longest snippet trained on, or without outline control, of the longest text."""
    outline_prompt: str = "Outline:\n$outline\n\nText:"
    point_prompt: str = "\n\n[Next: $point]"
    summary_prompt: str = "Text:$text\n\nSummary:\n"
    snippet_mark: str = " ||"
    """An encoder-decoder has none of the prompts above. This shows its decoder where the snippet starts."""

    @property
    def by_point(self) -> bool:
        """Whether the model was trained with outline control."""
        return self.method in ("oc", "oc+dual")

    @property
    def cue_opening(self) -> str:
        """What a model writes when it takes the next point's cue upon itself."""
        return (self.snippet_mark if self.encoder_decoder else self.point_prompt.partition("$")[0]).strip()

    def save(self, folder: Path) -> None:
        save_recipe(self, folder / WRITER_FILE, VERSION)


def read_writer_recipe(folder: Path | None) -> WriterRecipe | None:
    """The recipe in a model's folder, if it was trained as a writer."""
    return load_recipe(folder, WRITER_FILE, VERSION, _checked)


def _checked(value: dict[str, Any]) -> WriterRecipe:
    recipe = WriterRecipe(**value)
    for field in fields(recipe):
        if type(getattr(recipe, field.name)) is not (get_origin(field.type) or field.type):
            raise TypeError(field.name)
    tokens = [*recipe.start, recipe.end, *recipe.source_start, *recipe.source_end]
    if recipe.context < SHORTEST_CONTEXT or not all(type(each) is int and each >= 0 for each in tokens):
        raise ValueError("context or tokens")
    return recipe
