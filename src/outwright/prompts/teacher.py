"""Prompts that label training data, and those that CD and OTE are measured with."""

from outwright.models.protocol import Message, Request
from outwright.prompts.outlining import REQUIREMENTS, direct_messages
from outwright.text.language import language_name

PROMPT_VERSION = 1
"""Part of a score's signature. Raise it when the wording of CD's or OTE's prompt changes."""

_OUTLINE_TOKENS = {"concise": 400, "moderate": 1200, "comprehensive": 3000}
_SHAPES = {
    "concise": "Start each heading with ##.",
    "moderate": "Start each main heading with ## and each subheading with ###.",
    "comprehensive": "Start each main heading with ## and each subheading with ###.",
}
_POINT_TOKENS = 70


def plain_outline_messages(article: str) -> tuple[Message, ...]:
    """The outliner's prompt with no attribute, so that every style is measured under the same one."""
    return direct_messages(article, "")


def outline_request(article: str, detail: str, language: str) -> Request:
    """The outliner's own prompt for an objective outline, with the form of the answer spelt out."""
    requirement = (
        f"{REQUIREMENTS[detail]} {REQUIREMENTS['objective']} {_SHAPES[detail]} "
        "Follow the article's order, add nothing to what it says, and give only the outline."
    )
    return Request(direct_messages(article, requirement, language), _OUTLINE_TOKENS[detail])


def summary_request(text: str, count: int, language: str) -> Request:
    tongue = "" if language == "en" else f" Answer in {language_name(language)}."
    prompt = (
        f"Text:\n{text}\n\nSum up the text above as a numbered list of exactly {count} "
        f"sentence{'s' * (count > 1)}, in your own words and in order, from its beginning to its end. "
        f"Give only the list.{tongue}"
    )
    return Request((Message("user", prompt),), _POINT_TOKENS * (count + 1) * (1 if language == "en" else 2))
