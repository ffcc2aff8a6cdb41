"""From a document to its outline."""

from outwright.inputs import DocumentInput
from outwright.models.loading import ModelChoice
from outwright.outlines.tree import Detail, Outline, Style
from outwright.outlining.outliner import DEFAULT_MODEL, DIRECT_MODEL, Outliner
from outwright.outlining.trained import Decoding, Method

__all__ = ["DEFAULT_MODEL", "DIRECT_MODEL", "Outliner", "outline"]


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
    outliner = Outliner(
        document,
        ignore_headings=ignore_headings,
        model=model,
        base_url=base_url,
        seed=seed,
        decoding=decoding,
        strength=strength,
    )
    return outliner.outline(detail, style, method)
