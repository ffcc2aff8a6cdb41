"""Outlining one document, at any number of details and styles."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from outwright.document import Document
from outwright.errors import InputError
from outwright.inputs import DocumentInput, as_document
from outwright.models.loading import MULTILINGUAL_MODEL, ModelChoice, load_generator, server_url
from outwright.models.protocol import Generator
from outwright.outlines.tree import DETAILS, STYLES, Detail, Node, Outline, Style
from outwright.outlining.asking import Answers, Asker
from outwright.outlining.direct import direct_sections
from outwright.outlining.naming import give_headings
from outwright.outlining.passages import Passages
from outwright.outlining.points import give_points
from outwright.outlining.sections import Section, find_sections
from outwright.outlining.trained import Decoding, Method, Order, make_order, open_model
from outwright.prompts.recipe import read_recipe
from outwright.text.language import language_name
from outwright.text.words import HAN

DEFAULT_MODEL = str(Path(__file__).with_name("default_model"))
"""Our adapter, which names sections."""
DIRECT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


class Outliner:
    """Keeps a document's embeddings, sections and headings, so that another detail or style redoes none.

    The arguments are those of `outline`.
    """

    def __init__(
        self,
        document: DocumentInput,
        *,
        ignore_headings: bool = False,
        model: ModelChoice = None,
        base_url: str | None = None,
        seed: int = 0,
        decoding: Decoding | None = None,
        strength: float | None = None,
    ) -> None:
        self.document = as_document(document)
        self._model, self._recipe = open_model(model, base_url, DEFAULT_MODEL, decoding, strength)
        self._base_url, self._seed, self._ignore_headings = base_url, seed, ignore_headings
        self._is_default = self._model is None and not server_url(base_url)
        self._passages = Passages(self.document)
        self._trees: dict[Detail, list[Section]] = {}
        self._answers: Answers = {}

    def outline(
        self,
        detail: Detail | str | None = None,
        style: Style | str | None = None,
        method: Method | None = None,
    ) -> Outline:
        source, order = self.document, make_order(method, detail, style, self._recipe)
        is_direct = order.method == "direct"
        if not source.sentences and (self._ignore_headings or is_direct or not source.headings):
            raise InputError("The document has no text to outline, apart from its title or headings.")
        sections = self._direct(order) if is_direct else self._anchored(order)
        sections[0].start = 0
        nodes = _nodes(sections, len(source.text))
        attributes = _standard(order.detail, DETAILS), _standard(order.style, STYLES)
        return Outline(nodes, source.title, *attributes, source.text, source.source)

    def _direct(self, order: Order) -> list[Section]:
        article = _without_headings(self.document) if self._ignore_headings else self.document.text
        speaker = self._required("The direct method", DIRECT_MODEL)
        return direct_sections(self._passages, speaker, order, article)

    def _anchored(self, order: Order) -> list[Section]:
        @cache
        def load_speaker() -> Generator | None:
            if order.style == "objective":
                return self._speaker(DEFAULT_MODEL)
            return self._required(f"The {order.style} style", DEFAULT_MODEL)

        if not self._is_default or order.style != "objective":
            # A wrong name should fail now, not after a book has been embedded.
            load_speaker()
        detail = _standard(order.detail, DETAILS)
        if detail not in self._trees:
            self._trees[detail] = find_sections(self._passages, detail, not self._ignore_headings)
        sections = deepcopy(self._trees[detail])
        recipe = read_recipe(Path(DEFAULT_MODEL)) if self._is_default else order.recipe
        asker = Asker(self._passages, load_speaker, recipe, self._answers)
        give_headings(sections, order.style, self._passages, asker)
        if detail == "comprehensive":
            give_points(sections, self._passages, asker)
        return sections

    def _speaker(self, default: str) -> Generator | None:
        """The model, if it speaks the document's language."""
        language = self.document.language
        if self._is_default and language != "en":
            return None
        generator = load_generator(self._model, self._base_url, default)
        generator.reseed(self._seed)
        return generator if generator.speaks(language) else None

    def _required(self, purpose: str, default: str) -> Generator:
        if (speaker := self._speaker(default)) is None:
            raise InputError(
                f"{purpose} needs a model that speaks {language_name(self.document.language)}, and this one "
                f"doesn't. Use --model {MULTILINGUAL_MODEL}, or a server with --base-url."
            )
        return speaker


def _standard(name: str, known: Sequence[str]) -> Any:
    """The outline formats know only the paper's attributes, so a user's own is recorded as None."""
    return name if name in known else None


def _without_headings(document: Document) -> str:
    return "".join(("\n\n" if s.opens_paragraph else " ") + s.plain for s in document.sentences).strip()


def _numbered(section: Section) -> str:
    if not section.number:
        return section.heading or ""
    colon = "：" if HAN.search(section.number) else ": "
    return f"{section.number.rstrip('.:、')}{colon}{section.heading}"


def _nodes(sections: Sequence[Section], end: int) -> tuple[Node, ...]:
    ends = [*(section.start for section in sections[1:]), end]
    return tuple(
        Node(
            _numbered(section),
            section.point,
            section.start,
            stop,
            _nodes(section.children, stop),
            is_label=True,
        )
        for section, stop in zip(sections, ends, strict=False)
    )
