"""Prompts that turn an outline into a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from outwright.models.protocol import Message
from outwright.text.language import language_name

Kind = Literal["story", "news", "article"]
_NOUNS = {"story": "story", "news": "news report", "article": "article"}


@dataclass(frozen=True)
class Task:
    """What is to be written, as the prompts speak of it."""

    points: tuple[str, ...]
    words: int
    kind: Kind
    language: str
    opening: str | None = None
    title: str | None = None

    @property
    def noun(self) -> str:
        return _NOUNS[self.kind]

    @property
    def a_noun(self) -> str:
        return f"{'an' if self.kind == 'article' else 'a'} {self.noun}"

    @property
    def system(self) -> str:
        role = {"story": "novelist", "news": "reporter", "article": "writer of non-fiction"}[self.kind]
        language = "" if self.language == "en" else f" You write in {language_name(self.language)}."
        return f"You are a skilled {role}. You answer in plain prose.{language}"

    def length(self, words: int) -> str:
        return f"{words} {'characters' if self.language in ('zh', 'ja') else 'words'}"


# The steps of Li et al. (EACL 2024), Appendix A.


def whole_text(task: Task) -> str:
    return f"Write {task.a_noun} of {task.length(task.words)} that follows the outline.{_materials(task)}"


def first_part(task: Task, words: int) -> str:
    return (
        f"We will write {task.a_noun} of {task.length(task.words)} in {len(task.points)} parts.{_opening(task)}"
        f"\nWrite the first part, of {task.length(words)}, on this point: {task.points[0]}"
    )


def next_part(task: Task, point: str, words: int) -> str:
    return f"Carry the {task.noun} on with a part of {task.length(words)}, on this point: {point}"


def join_parts(task: Task) -> str:
    return (
        f"Now join all your parts and polish them into one {task.noun} of {task.length(task.words)} "
        f"that follows the outline.{_materials(task)}"
    )


def summarise(task: Task) -> str:
    return f"Sum that up as an outline of {len(task.points)} points, each of one sentence."


def compare(task: Task) -> str:
    return (
        f"Compare your outline with the true one, and say how the {task.noun} could follow it better."
        f"\nTrue outline:\n{_numbered(task.points)}"
    )


def regenerate(task: Task) -> str:
    return f"With what you have learned, write it again. {whole_text(task)}"


def refine(task: Task) -> str:
    return f"Refine that into {task.a_noun} of {task.length(task.words)}."


def _materials(task: Task) -> str:
    title = f"\nTitle: {task.title}" if task.title else ""
    return f"{title}{_opening(task)}\nOutline:\n{_numbered(task.points)}"


def _opening(task: Task) -> str:
    return f"\nIts first sentence is: {task.opening}" if task.opening else ""


def _numbered(points: Sequence[str]) -> str:
    return "\n".join(f"{number}. {point}" for number, point in enumerate(points, 1))


# Ours: one part at a time, with only what that part needs.


@dataclass(frozen=True)
class Scene:
    """One part of the text, and what is known around it."""

    point: str
    words: int
    under: tuple[str, ...] = ()
    earlier_points: tuple[str, ...] = ()
    later_points: tuple[str, ...] = ()
    text_before: str = ""
    model_text: str = ""
    """Earlier text that shows the voice: `text_before` if that is written yet, or else the text's start."""
    names: tuple[str, ...] = ()
    is_topic: bool = False
    in_past: bool = False
    is_begun: bool = False
    """Whether `text_before` already tells the point, so that this part only develops it."""
    ends_text: bool = False


def closing_point(task: Task, number: int) -> str:
    """What an item such as "Summary" stands for: a sample of the points before it, or else of those after."""
    others = task.points[:number] or task.points[1:]
    sample = "; ".join(point.rstrip(".。") for point in others[:: len(others) // 8 + 1]) or task.title
    return f"{task.points[number]}: {sample}." if sample else task.points[number]


def part_for_large_model(task: Task, scene: Scene) -> str:
    facts = {
        "Title": task.title,
        "It begins": scene.model_text if not scene.text_before else task.opening,
        "Names to keep to": ", ".join(scene.names),
        "Already told": " / ".join(scene.earlier_points),
        "To be told later, not now": " / ".join(scene.later_points),
        "The text so far ends": scene.text_before,
        "Section": " > ".join(scene.under),
        "The point for this part": scene.point,
    }
    aim = (
        "Develop that point further, repeating nothing"
        if scene.is_begun
        else "Tell all of that point, in your own words"
    )
    close = f" Bring the {task.noun} to its close." if scene.ends_text else " Don't sum up or conclude."
    return (
        f"You are writing {task.a_noun}, one part at a time.\n\n{_listed(facts)}\n\n"
        f"Write the next {task.length(scene.words)}. {aim}. Keep the voice and tense.{close} "
        "Give only the new text, with no heading."
    )


def part_for_small_model(task: Task, scene: Scene) -> tuple[Message, ...]:
    """Short, since a small model retells whatever it is shown, and a CPU pays for each token at each step.

    Earlier text comes as a finished turn: there it sets the voice without being told again.
    """
    subject = ": ".join(filter(None, (task.title, *scene.under[-2:])))
    noun = task.a_noun + (f' on "{subject}"' if subject else "")
    voice = " You use past-tense verbs." if scene.in_past else ""
    turns = [Message("system", task.system + voice)]
    if scene.is_begun:
        # Asked for only what is wanted, the model would wind up at once.
        return (*turns, Message("user", f"Write 800 words of {noun}, on this alone:\n{scene.point}"))
    wanted = f"a paragraph of {noun}"
    if scene.model_text:
        turns += [Message("user", f"Write {wanted}."), Message("assistant", scene.model_text)]
        wanted = f"the next paragraph of the {task.noun}"
    ask = f"Write {wanted} on this topic" if scene.is_topic else f"Turn this into {wanted}"
    return (*turns, Message("user", f"{ask}:\n{scene.point}"))


def _listed(facts: dict[str, str | None]) -> str:
    return "\n".join(f"{label}: {fact}" for label, fact in facts.items() if fact)
