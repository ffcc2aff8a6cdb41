"""From an outline to a text that follows it."""

from collections.abc import Callable, Mapping
from typing import Literal, get_args

from outwright.checking import judge_parts
from outwright.errors import InputError, ModelError
from outwright.inputs import OutlineInput, as_outline, one_of
from outwright.models.loading import MULTILINGUAL_MODEL, ModelChoice, load_generator, server_url
from outwright.progress import log, progress_bar
from outwright.prompts.writing import Kind
from outwright.text.language import language_name
from outwright.text.words import count_words
from outwright.writing.brief import make_brief
from outwright.writing.conversations import METHODS, Conversation, lay_out
from outwright.writing.draft import Draft, Manuscript, PartWatcher
from outwright.writing.journal import Journal
from outwright.writing.trained import check_method, trained_framer, write_trained

__all__ = ["Draft", "write"]

Method = Literal["guided", "direct", "oc", "dual", "oc+dual"]
DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def write(
    outline: OutlineInput,
    *,
    opening: str | None = None,
    kind: Kind | None = None,
    words: int | None = None,
    method: Method = "guided",
    model: ModelChoice = None,
    base_url: str | None = None,
    seed: int | None = 0,
    keep: Mapping[int, str] | None = None,
    on_text: Callable[[str], None] | None = None,
    on_part: PartWatcher | None = None,
) -> Draft:
    """Write a text that covers an outline's points in order. The model invents the details between them.

    Args:
        outline: The outline as typed, a file's `Path`, a list of points, or an `Outline`.
        opening: The text's first sentence.
        kind: "story", "news" or "article". By default, story or article, as the points suggest.
        words: The length, headings included. By default about 120 for each point, or a trained writer's own.
        method: "guided" drafts and checks each point's part; the others are the paper's.
            A model from `train_writer` writes by the method that it was trained with.
        model: A hub id, a folder, a server's model name, or a loaded model.
        base_url: An OpenAI-compatible server. Without it, or OUTWRIGHT_BASE_URL, the text stays here.
        seed: The same seed gives the same text; another gives another. None spares reloading the engine.
        keep: Parts already written, by their point's number from 0. Only the others are written.
        on_text: Called with each new stretch of the final text, in order.
        on_part: Follows each part while the guided method drafts it, perhaps from another thread.
    """
    one_of("method", method, get_args(Method))
    if kind is not None:
        one_of("kind", kind, get_args(Kind))
    if keep and method != "guided":
        raise InputError(f"The {method} method writes a whole text. Use the guided method to keep parts.")
    brief = make_brief(as_outline(outline), opening, kind, words).keeping(keep or {})
    task = brief.task
    generator = load_generator(
        model, base_url, DEFAULT_MODEL if task.language == "en" else MULTILINGUAL_MODEL
    )
    if not generator.speaks(task.language):
        raise InputError(
            f"{generator.name} doesn't speak {language_name(task.language)}. "
            f"Use --model {MULTILINGUAL_MODEL}, or a server with --base-url."
        )
    if framer := trained_framer(generator):
        check_method(framer, generator.name, method, bool(keep))
        if kind is not None:
            log.warning(
                "%s writes the kind of text that it was trained on, whatever --kind says.", generator.name
            )
    elif kind is None:
        log.info(
            "Writing this as %s in %s; --kind changes the kind.", task.a_noun, language_name(task.language)
        )
    if seed is not None:
        generator.reseed(seed)
    journal = Journal(generator, (brief, words, method, seed, server_url(base_url)))
    manuscript = Manuscript(brief, on_text, on_part)
    with progress_bar("Writing", task.words, "words") as bar:
        if method == "guided" and not framer:
            from outwright.writing.guided import GuidedWriter

            met = GuidedWriter(brief, journal, manuscript, bar).write()
        else:
            if framer:
                write_trained(brief, framer, journal, manuscript, bar, to_length=words is not None)
            else:
                lay_out(METHODS[method](Conversation(brief, journal, bar)), brief, manuscript)
            judgements = judge_parts(list(zip(task.points, manuscript.parts(), strict=True)), task.language)
            rows = zip(brief.points, manuscript.parts(), judgements, strict=True)
            met = [
                found.verdict == "covered" or (point.sums_up and bool(part)) for point, part, found in rows
            ]
    journal.close()
    if sum(map(count_words, manuscript.parts())) <= count_words(task.opening or ""):
        raise ModelError(f"{generator.name} gave no whole sentence of prose. Try another model or seed.")
    draft = manuscript.finish(met, journal.usage)
    for point in draft.unmet:
        log.warning("This point may not be told: %s", point)
    has_length = not keep and (words is not None or not framer)
    if has_length and abs(draft.words - task.words) > 0.1 * task.words:
        log.warning("The text has %d words, where %d were asked for.", draft.words, task.words)
    return draft
