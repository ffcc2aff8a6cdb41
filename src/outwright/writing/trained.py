"""Writing a brief with a model from `train writer`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from outwright.errors import InputError
from outwright.models.hub import local_folder
from outwright.models.local import LocalGenerator
from outwright.models.protocol import Completion, Generator, Request, Sampling
from outwright.prompts.frames import Framer
from outwright.prompts.writer_recipe import read_writer_recipe
from outwright.writing.brief import Brief
from outwright.writing.continuing import Job, write_answers
from outwright.writing.conversations import share_out, word_counter
from outwright.writing.draft import Manuscript
from outwright.writing.journal import Journal
from outwright.writing.prose import Line, all_lines, joined

_UNREPEATED_TOKENS = 7
"""A small model that has said a sentence twice goes on saying it."""


def trained_framer(model: Generator) -> Framer | None:
    """How `model` reads, if it was trained as a writer."""
    if isinstance(model, LocalGenerator) and (recipe := read_writer_recipe(local_folder(model.name))):
        return Framer(recipe, model.encode)
    return None


def check_method(framer: Framer, name: str, method: str, keeps: bool) -> None:
    """A trained writer has one way of writing, and "guided", the default, leaves the choice to it."""
    own = framer.recipe.method
    if method not in ("guided", "direct" if own == "baseline" else own):
        raise InputError(f"{name} writes as it was trained, by the {own} method. Leave out --method.")
    if keeps and not framer.recipe.by_point:
        raise InputError(f"{name} writes a whole text. To keep parts, use a model trained with oc.")


def write_trained(
    brief: Brief, framer: Framer, journal: Journal, manuscript: Manuscript, bar: Any, to_length: bool
) -> None:
    task, opening = brief.task, brief.task.opening or ""
    given = [Line(opening, True)] if opening else []

    def add(number: int, answer: str) -> None:
        lines = ([] if number else given) + all_lines(answer, task.language)
        if not framer.recipe.by_point:
            share_out(lines, brief, manuscript)
        else:
            kept = brief.points[number].kept
            part = joined(lines, task.language) if kept is None else kept
            manuscript.add(number, part, runs_on=bool(lines) and not lines[0].opens_paragraph)
            if manuscript.on_part:
                manuscript.on_part(number, part, True)

    def generate(requests: Sequence[Request], sampling: Sampling) -> list[Completion]:
        counted = [replace(each, on_text=word_counter(bar)) for each in requests]
        return journal.generate(counted, replace(sampling, unrepeated=_UNREPEATED_TOKENS))

    kept = [None if p.kept is None else f"\n\n{p.kept.removeprefix(opening).strip()}" for p in brief.points]
    words = [point.words for point in brief.points] if to_length else None
    write_answers([Job(task.points, opening, task.language, words, kept, add)], framer, generate)
