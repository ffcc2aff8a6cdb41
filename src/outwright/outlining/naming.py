"""Giving sections their headings."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import regex

from outwright.models.protocol import Completion
from outwright.outlining.asking import Asker, nearest, wide_attempt
from outwright.outlining.passages import Passages
from outwright.outlining.phrases import key_phrase
from outwright.outlining.ranking import best_heading, shares_most_words
from outwright.outlining.rules import Rules
from outwright.outlining.sections import Section, walk
from outwright.progress import log
from outwright.text.words import stems
from outwright.vectors import Vectors

_ATTEMPTS = {"objective": 2, "literary": 4}
_LEAST_RELEVANCE = 0.2
_MOST_ECHO = 0.85
_STOCK_ENDING = regex.compile(r" and (?:its|their) \w+$")
"""A small model's way to fill out a heading, as in "The march and its aftermath"."""


def give_headings(sections: Sequence[Section], style: str, passages: Passages, asker: Asker) -> None:
    for section in walk(sections):
        if style == "objective" or not section.span:
            section.heading = section.authors_heading
    if unnamed := [section for section in walk(sections) if section.heading is None]:
        passages.prepare([section.span for section in unnamed])
        _Namer(style, passages, asker).name(sections, unnamed)


class _Namer:
    def __init__(self, style: str, passages: Passages, asker: Asker) -> None:
        self._style, self._passages, self._asker = style, passages, asker
        self._rules = Rules(passages)
        self._topics: dict[Section, Vectors] = {}
        """Of the sections that are being named, and of earlier levels' leaves."""
        self._given: dict[str, Vectors] = {}

    def name(self, sections: Sequence[Section], unnamed: Sequence[Section]) -> None:
        if any(section.authors_heading for section in sections):
            for heading in self._passages.document.headings:
                self._rules.take(heading.text)
        answers, stand_ins = self._asker.ask(unnamed, self._style), 0
        # Each level is settled before the next, so that a finer outline keeps a coarser one's headings.
        level = list(sections)
        while level:
            stand_ins += self._settle([section for section in level if section.heading is None], answers)
            self._topics = {section: topic for section, topic in self._topics.items() if not section.children}
            level = [child for section in level for child in section.children]
        if answers and stand_ins and (self._style != "objective" or 2 * stand_ins > len(unnamed)):
            log.warning(
                "The model gave no usable %s heading for %d of %d sections; they have the text's own words.",
                *(self._style, stand_ins, len(unnamed)),
            )

    def _settle(self, sections: list[Section], answers: Mapping[Section, Sequence[Completion]]) -> int:
        """Name one level, and say for how many sections the model had nothing usable."""
        self._topics |= {section: self._passages.topic(section.span) for section in sections}
        for attempt in range(_ATTEMPTS[nearest(self._style)] if answers else 0):
            if attempt:
                answers = self._asker.ask(sections, self._style, attempt)
            for section in sections:
                candidates = self._candidates(section, answers[section])
                if self._asker.recipe:
                    fresh = {
                        heading: each for heading, each in candidates.items() if self._is_fresh(heading, each)
                    }
                    candidates = fresh or (candidates if attempt >= wide_attempt(self._style) else {})
                if candidates:
                    self._choose(section, candidates)
            sections = [section for section in sections if section.heading is None]
        for section in sections:
            section.heading = section.authors_heading or key_phrase(self._passages, section.span, self._rules)
            self._rules.take(section.heading)
        return len(sections)

    def _candidates(self, section: Section, answers: Sequence[Completion]) -> dict[str, Vectors]:
        passage, language = self._passages.as_written(section.start, section.span), self._passages.language
        tidied = (self._rules.heading(answer.text, passage, answer.truncated) for answer in answers)
        headings = [heading for heading in dict.fromkeys(tidied) if heading]
        return {
            heading: vector
            for heading, vector in zip(headings, self._passages.embed(headings), strict=True)
            if self._style != "objective"
            or float(vector @ self._topics[section]) >= _LEAST_RELEVANCE
            or stems(heading, language) & stems(passage, language)
        }

    def _is_fresh(self, heading: str, vector: Vectors) -> bool:
        return not _STOCK_ENDING.search(heading) and not any(
            vector @ each >= _MOST_ECHO or shares_most_words(heading, other, self._passages.language)
            for other, each in self._given.items()
        )

    def _choose(self, section: Section, candidates: Mapping[str, Vectors]) -> None:
        headings, topic = list(candidates), self._topics[section]

        def table(vectors: Iterable[Vectors]) -> Vectors:
            return np.array(list(vectors), dtype=np.float32).reshape(-1, len(topic))

        best = 0
        if len(headings) > 1:
            rivals = table(topic for other, topic in self._topics.items() if other is not section)
            literary = self._style == "literary" and self._passages.language == "en"
            given = table(self._given.values())
            best = best_heading(table(candidates.values()), topic, rivals, given, literary)
        section.heading = headings[best]
        self._rules.take(headings[best])
        self._given[headings[best]] = candidates[headings[best]]
