"""From a document to its outline."""

from collections.abc import Sequence
from typing import Any, get_args

from outwright.document import Document
from outwright.errors import InputError
from outwright.inputs import DocumentInput, as_document
from outwright.models.loading import MULTILINGUAL_MODEL, ModelChoice, load_generator, server_url
from outwright.models.protocol import Generator
from outwright.outlines.tree import Detail, Node, Outline, Style
from outwright.outlining.direct import direct_sections
from outwright.outlining.naming import Namer
from outwright.outlining.passages import Passages
from outwright.outlining.sections import Section, find_sections
from outwright.outlining.trained import Decoding, Method, make_order, open_model
from outwright.text.language import language_name

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


def outline(
    document: DocumentInput,
    *,
    detail: Detail | str | None = None,
    style: Style | str | None = None,
    method: Method | None = None,
    ignore_headings: bool = False,
    model: ModelChoice = None,
    base_url: str | None = None,
    seed: int = 0,
    decoding: Decoding | None = None,
    strength: float | None = None,
) -> Outline:
    """Outline a document, with every heading tied to its passage.

    The defaults are a moderate, objective outline by the anchored method. A model made by `train_outliner`
    brings its own, and may know further details and styles.

    Args:
        document: The text itself, a file's `Path` or bytes, or a `Document`.
        detail: "concise" is the top level, "moderate" adds subheadings, "comprehensive" a point to each leaf.
        style: "objective" keeps the author's headings; "literary" rewords them too.
        method: "anchored" finds sections and has the model name them; "direct" asks for all of it at once.
        ignore_headings: Find sections afresh, whatever headings the author gave.
        model: A hub id, a folder, a server's model name, or a loaded model.
        base_url: An OpenAI-compatible server. Without it, or OUTWRIGHT_BASE_URL, the text stays here.
        seed: Makes any sampling repeatable.
        decoding: Steer a local model towards the attributes. A guide's folder implies its own kind.
        strength: How hard to steer: by default 2 for "preadd", and 1 for the others.
    """
    source = as_document(document)
    model, recipe = open_model(model, base_url, DEFAULT_MODEL, decoding, strength)
    order = make_order(method, detail, style, recipe)
    if not source.sentences and (ignore_headings or order.method == "direct" or not source.headings):
        raise InputError("The document has no text to outline, apart from its title or headings.")
    passages = Passages(source)

    def load_speaker() -> Generator | None:
        if model is None and source.language != "en" and not server_url(base_url):
            return None
        generator = load_generator(model, base_url, DEFAULT_MODEL)
        generator.reseed(seed)
        return generator if generator.speaks(source.language) else None

    if order.method == "direct":
        speaker = _required(load_speaker(), "The direct method", source)
        article = _without_headings(source) if ignore_headings else source.text
        sections = direct_sections(passages, speaker, order, article)
    else:
        if model is not None or server_url(base_url) or order.style != "objective":
            # A wrong name should fail now, not after a book has been embedded.
            chosen = (
                _required(load_speaker(), f"The {order.style} style", source)
                if order.style != "objective"
                else load_speaker()
            )
            namer = Namer(passages, lambda: chosen, order.recipe)
        else:
            namer = Namer(passages, load_speaker)
        sections = find_sections(passages, _standard(order.detail, Detail), use_headings=not ignore_headings)
        namer.give_headings(sections, order.style)
        if order.detail == "comprehensive":
            namer.give_points(sections)
    sections[0].start = 0
    attributes = _standard(order.detail, Detail), _standard(order.style, Style)
    return Outline(_nodes(sections, len(source.text)), source.title, *attributes, source.text, source.source)


def _standard(name: str, kind: Any) -> Any:
    """The outline formats know only the paper's attributes, so a user's own is recorded as None."""
    return name if name in get_args(kind) else None


def _required(speaker: Generator | None, purpose: str, document: Document) -> Generator:
    if speaker is None:
        raise InputError(
            f"{purpose} needs a model that speaks {language_name(document.language)}, and this one doesn't. "
            f"Use --model {MULTILINGUAL_MODEL}, or a server with --base-url."
        )
    return speaker


def _without_headings(document: Document) -> str:
    return "".join(("\n\n" if s.opens_paragraph else " ") + s.plain for s in document.sentences).strip()


def _nodes(sections: Sequence[Section], end: int) -> tuple[Node, ...]:
    ends = [*(section.start for section in sections[1:]), end]
    return tuple(
        Node(
            section.heading or "",
            section.point,
            section.start,
            stop,
            _nodes(section.children, stop),
            is_label=True,
        )
        for section, stop in zip(sections, ends, strict=False)
    )
