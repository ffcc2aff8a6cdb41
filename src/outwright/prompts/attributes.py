"""What an outline can be asked to be: each attribute is an instruction and its opposite."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from outwright.errors import InputError
from outwright.prompts.outlining import REQUIREMENTS


@dataclass(frozen=True, slots=True)
class Attribute:
    instruction: str
    opposite: str
    """Another attribute's name, or an instruction."""
    kind: Literal["detail", "style"] = "style"
    """The option of `outline` that asks for it."""


ATTRIBUTES = {
    "concise": Attribute(REQUIREMENTS["concise"], "comprehensive", "detail"),
    "moderate": Attribute(REQUIREMENTS["moderate"], "concise", "detail"),
    "comprehensive": Attribute(REQUIREMENTS["comprehensive"], "concise", "detail"),
    "objective": Attribute(REQUIREMENTS["objective"], "literary"),
    "literary": Attribute(REQUIREMENTS["literary"], "objective"),
    "point": Attribute("State the main point in one sentence.", "objective"),
}
"""The paper's five, and the sentence that the anchored method puts under a heading."""

_NAME = re.compile(r"[\w-]+")


def with_own(known: Mapping[str, Attribute], own: Mapping[str, Any]) -> dict[str, Attribute]:
    """`known` and the user's `own`, with each opposite a name. A bare instruction becomes "not-NAME"."""
    if not isinstance(own, Mapping):
        raise InputError("attributes must be a table of names, each with an instruction and an opposite.")
    added = {str(name).casefold(): _checked(str(name), value) for name, value in own.items()}
    attributes = {**known, **added}
    names = {attribute.instruction: name for name, attribute in attributes.items()}
    for name, attribute in list(attributes.items()):
        opposite = names.get(attribute.opposite) or attribute.opposite.casefold()
        if opposite not in attributes:
            if opposite.isascii() and _NAME.fullmatch(opposite):
                raise InputError(
                    f"The opposite of {name} is {opposite!r}, which is neither a sentence nor one of "
                    f"{', '.join(attributes)}."
                )
            opposite = f"not-{name}"
            attributes[opposite] = Attribute(attribute.opposite, name, attribute.kind)
        if opposite == name or attributes[opposite].kind != attribute.kind:
            raise InputError(f'The opposite of {name} must be another attribute of kind "{attribute.kind}".')
        attributes[name] = Attribute(attribute.instruction, opposite, attribute.kind)
    return attributes


def _checked(name: str, value: Any) -> Attribute:
    if not _NAME.fullmatch(name):
        raise InputError(f"An attribute's name is one word, with hyphens if need be, not {name!r}.")
    try:
        attribute = value if isinstance(value, Attribute) else Attribute(**value)
        if (
            attribute.instruction.strip()
            and attribute.opposite.strip()
            and attribute.kind in ("detail", "style")
        ):
            return attribute
    except (TypeError, AttributeError):
        pass
    raise InputError(
        f"The attribute {name} needs an instruction and an opposite, and may have a kind: detail or style."
    )
