"""Prompts that turn a text into an outline, or a passage into a heading."""

from typing import Literal

from outwright.models.protocol import Message
from outwright.text.language import language_name

REQUIREMENTS = {
    "concise": "Keep it brief: only the three to eight main headings.",
    "moderate": "Use two levels: main headings, each with its subheadings.",
    "comprehensive": "Be thorough: main headings, subheadings, and one sentence under each subheading.",
    "objective": "Word the headings plainly and factually.",
    "literary": "Word the headings in a literary, poetic way.",
}
"""What each of the paper's attributes asks for."""


def direct_messages(article: str, requirement: str, language: str = "en") -> tuple[Message, ...]:
    """The paper's single prompt. The requirement follows the article, so that training reads that once."""
    return (
        Message("system", "You are a magazine editor."),
        Message(
            "user",
            f"Article:\n{article}\n\nWrite a structured outline of the article above, in Markdown."
            f"{_in_language(language)} {requirement}",
        ),
    )


Naming = Literal["objective", "literary", "point"]

_TASKS: dict[Naming, tuple[str, str]] = {
    "objective": ("Give each passage a plain heading of two to seven words that names its topic.", "Topic:"),
    "literary": ("Give each passage a vivid, figurative title of three to seven words.", "Title:"),
    "point": ("State the main point of each passage in one short sentence. Add nothing.", "Point:"),
}

EXAMPLES: tuple[tuple[str, dict[Naming, str]], ...] = (
    (
        "The town's first bridge was of timber, and floods carried it away twice. In 1821 the council "
        "borrowed money to rebuild it in stone.",
        {
            "objective": "Rebuilding the bridge in stone",
            "literary": "A bridge the river could not swallow",
            "point": "After floods twice destroyed the timber bridge, the council rebuilt it in stone.",
        },
    ),
    (
        "Water seedlings in the morning, and only when the soil is dry. Roots that sit in wet soil soon rot.",
        {
            "objective": "When to water seedlings",
            "literary": "Drowning roots with kindness",
            "point": "Seedlings need water only when the soil is dry, or their roots rot.",
        },
    ),
    (
        "Critics praised the album's lyrics but found it too long. It sold poorly at first.",
        {
            "objective": "Mixed reviews and poor sales",
            "literary": "Warm words, empty tills",
            "point": "The album had mixed reviews and sold poorly.",
        },
    ),
)


def answer_label(naming: Naming) -> str:
    """The word that an answer opens with. Given it, a small model stops copying the passage."""
    return _TASKS[naming][1]


def naming_messages(digest: str, naming: Naming, language: str = "en") -> tuple[Message, ...]:
    """Ask for one section's heading or point, after worked examples."""
    task, label = _TASKS[naming]
    messages = [Message("system", task + _in_language(language))]
    for passage, answers in EXAMPLES:
        messages += [Message("user", passage), Message("assistant", f"{label} {answers[naming]}")]
    return (*messages, Message("user", digest))


def _in_language(language: str) -> str:
    return "" if language == "en" else f" Answer in {language_name(language)}."
