"""Giving each leaf its point: the model's sentence where the passage bears it out, or else its own."""

from collections.abc import Sequence

from outwright.checking.judge import default_nli
from outwright.outlining.asking import Asker
from outwright.outlining.digest import digest
from outwright.outlining.passages import Passages
from outwright.outlining.phrases import key_sentence
from outwright.outlining.rules import Rules
from outwright.outlining.sections import Section, walk
from outwright.progress import progress_bar

_LEAST_ENTAILMENT = 0.7


def give_points(sections: Sequence[Section], passages: Passages, asker: Asker) -> None:
    leaves = [section for section in walk(sections) if section.span and not section.children]
    if not leaves:
        return
    passages.prepare([leaf.span for leaf in leaves])
    # A model that was trained on headings alone would answer with one.
    can_sum_up = not asker.recipe or "point" in asker.recipe.trained.get("anchored", ["point"])
    answers, rules = asker.ask(leaves, "point") if can_sum_up else {}, Rules(passages)
    # A server's model sums up more freely than a small entailment model can follow.
    is_checked = bool(answers) and passages.language == "en" and bool(asker.model and asker.model.prefills)
    with progress_bar("Checking", len(leaves), "points") as bar:
        for leaf in leaves:
            points = filter(None, (rules.point(answer.text, leaf.span) for answer in answers.get(leaf, ())))
            sound = (point for point in points if not is_checked or _follows(point, passages, leaf.span))
            leaf.point = next(sound, None) or key_sentence(passages, leaf.span)
            bar.update()


def _follows(point: str, passages: Passages, span: range) -> bool:
    from outwright.models.entailment import load_entailer

    entailer = load_entailer(default_nli("en", fast=True))
    return float(entailer.probabilities([(digest(passages, span), point)])[0, 0]) >= _LEAST_ENTAILMENT
