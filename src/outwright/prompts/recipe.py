"""How a trained outliner is to be asked. It is saved with the model, so that our prompts can change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import Template
from typing import Any

from outwright.models.protocol import Message, Request
from outwright.prompts.attributes import ATTRIBUTES, Attribute, with_own
from outwright.prompts.outlining import direct_messages
from outwright.prompts.saved import load_recipe, save_recipe
from outwright.text.language import language_name

RECIPE_FILE = "outwright_outliner.json"
VERSION = 1


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    user: str
    """Holds $text and, after it, $requirement."""


@dataclass(frozen=True, slots=True)
class AttributeRequest(Request):
    """A request that says which attributes it asks for, so that decoding can be steered towards them."""

    attributes: tuple[str, ...] = ()
    plain: tuple[Message, ...] = ()
    """The messages without them."""


def _default_prompts() -> dict[str, Prompt]:
    return {
        "anchored": Prompt("You are an editor.", "$text\n\n$requirement"),
        "direct": Prompt(*(message.content for message in direct_messages("$text", "$requirement"))),
    }


@dataclass(frozen=True)
class Recipe:
    trained: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """By method and attribute, the tokens of the longest answer seen. "" stands for no attribute."""
    prompts: Mapping[str, Prompt] = field(default_factory=_default_prompts)
    attributes: Mapping[str, Attribute] = field(default_factory=ATTRIBUTES.copy)
    language_note: str = "Answer in $language."
    control_tokens: bool = False
    """Whether each instruction follows a tag such as <style:literary>, as in Controllable PO."""
    digest_tokens: int = 100
    """A section's headings and its point share one digest, so that training reads it once."""
    guide: str | None = None
    """"fudge" or "dexperts", where the folder holds a guide for the model `base`."""
    base: str | None = None

    def messages(self, method: str, text: str, names: Sequence[str], language: str) -> tuple[Message, ...]:
        note = Template(self.language_note).safe_substitute(language=language_name(language))
        parts = [] if language == "en" else [note]
        for name in names:
            attribute = self.attributes[name]
            parts.append(f"<{attribute.kind}:{name}> " * self.control_tokens + attribute.instruction)
        prompt = self.prompts[method]
        user = Template(prompt.user).safe_substitute(text=text, requirement=" ".join(parts))
        return Message("system", prompt.system), Message("user", user.rstrip())

    def request(
        self,
        method: str,
        text: str,
        names: Sequence[str],
        language: str,
        limit: int,
        stop: Callable[[str], bool],
    ) -> AttributeRequest:
        asked, plain = (self.messages(method, text, each, language) for each in (names, ()))
        return AttributeRequest(asked, limit, stop=stop, attributes=tuple(names), plain=plain)

    def digest_room(self, language: str) -> int:
        """The tokens that a section's digest is fitted to. Other languages need more."""
        return self.digest_tokens * (1 if language == "en" else 2)

    def answer_tokens(self, method: str, names: Sequence[str]) -> int | None:
        """Room for an answer, judged by those trained on; None if there were none like it."""
        longest = [self.trained.get(method, {}).get(name, 0) for name in names or [""]]
        return min(longest) * 3 // 2 + 4 if all(longest) else None

    def save(self, folder: Path) -> None:
        save_recipe(self, folder / RECIPE_FILE, VERSION)


def read_recipe(folder: Path | None) -> Recipe | None:
    """The recipe in a model's folder, if it was trained as an outliner."""
    return load_recipe(folder, RECIPE_FILE, VERSION, _checked)


def _checked(value: dict[str, Any]) -> Recipe:
    value["prompts"] = {method: Prompt(**value["prompts"][method]) for method in ("anchored", "direct")}
    value["attributes"] = attributes = with_own({}, value["attributes"])
    recipe = Recipe(**value)
    for method, longest in recipe.trained.items():
        recipe.messages(method, "", [name for name in longest if name], "de")
        recipe.answer_tokens(method, list(attributes))
    return recipe
