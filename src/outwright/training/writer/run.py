"""Training a writer, from rows to a folder that `write` can run."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from outwright.errors import ContextError, InputError
from outwright.files import StrPath, write_file
from outwright.models.hub import model_folder
from outwright.progress import log, progress_bar
from outwright.prompts.frames import Framer
from outwright.prompts.writer_recipe import SUMMARISER_FOLDER, WriterRecipe
from outwright.rows import RowSource
from outwright.training.card import writer_card
from outwright.training.folder import RunFolder, Training
from outwright.training.hardware import start_accelerator
from outwright.training.loop import Plan
from outwright.training.plots import save_plots
from outwright.training.runs import (
    ready_splits,
    report_rows,
    run_identity,
    speaking_once,
    spoken_languages,
    without_values,
)
from outwright.training.settings import WriterSettings, make_settings
from outwright.training.stages import Learner, Stages
from outwright.training.weights import lasting_name
from outwright.training.writer.marginals import ENGLISH_MODEL, Pairs, marginals
from outwright.training.writer.objective import Example, WriterObjective
from outwright.training.writer.passes import lay_summaries, lay_writing
from outwright.training.writer.snippets import cut
from outwright.training.writer.texts import Text, read_texts
from outwright.training.writer.vocabulary import Vocabulary


class _Row(NamedTuple):
    text: Text
    pairs: Pairs
    example: Example


def train_writer(
    data: RowSource, model: StrPath, output: StrPath, *, dev: RowSource | None = None, **options: Any
) -> Training:
    """Fine-tune a model to write from outlines. The same call resumes a run that was stopped.

    Args:
        data: Rows of outline, text and, if wanted, opening.
        model: A hub id or a folder, decoder-only or encoder-decoder. One made here is trained further.
        output: The folder for the result.
        dev: Rows for the dev loss. By default, those of `data` whose split is dev, or a few of the others.
        options: Those of `outwright train writer`, such as `method`, `partition`, `full` and `epochs`.
    """
    settings = make_settings(options, WriterSettings)
    accelerator = start_accelerator(settings.precision)
    with speaking_once(accelerator):
        base, dropped = lasting_name(os.fspath(model)), Counter[str]()
        texts = read_texts(data, dev, settings.dev_size, settings.seed, dropped)
        vocabulary = Vocabulary(base)
        recipe = vocabulary.recipe(settings.method, settings.max_length)
        folder = RunFolder(
            Path(output), run_identity(base, texts, recipe, settings, accelerator), accelerator
        )
        if training := folder.finished():
            log.info("%s holds this run, finished.", output)
            return training
        texts = [text for split in _by_split(texts, settings, dropped).values() for text in split]
        marginal_model = _marginal_model(base, recipe, settings, texts)
        rows = _rows(texts, Framer(recipe, vocabulary.encode), settings, accelerator, dropped)
        splits = {name: [[row] for row in rows if row.text.split == name] for name in ("train", "dev")}
        counts = report_rows(ready_splits(splits, settings.dev_size, dropped), dropped)
        with folder.claimed():
            learners = [Learner(base, folder.result, "writer.reader.model.")]
            if marginal_model:
                rows = _with_marginals(rows, marginal_model, accelerator)
                target = folder.result / SUMMARISER_FOLDER
                learners.append(Learner(_summariser(base), target, "summariser.reader.model."))
            train, held = ([[row.example] for row in rows if row.text.split == name] for name in splits)
            history = Stages(folder, accelerator, vocabulary.tokenizer).learn(
                Plan(settings.method, train, held, settings, settings.peak_rate),
                learners,
                partial(WriterObjective, dual_weight=settings.dual_weight),
            )
            training = Training(folder.path, counts, dict(dropped), without_values(history))
            if accelerator.is_main_process:
                longest = max(recipe.longest, *(max(example.writing.lengths) for [example] in train))
                replace(recipe, longest=longest).save(folder.result)
                save_plots(history, folder.result)
                languages = spoken_languages(vocabulary.languages, [row.text.language for row in rows])
                write_file(folder.result / "README.md", writer_card(training, base, settings, languages))
                folder.finish(training)
    return training


def _by_split(
    texts: Sequence[Text], settings: WriterSettings, dropped: Counter[str]
) -> dict[str, list[Text]]:
    splits = {name: [text for text in texts if text.split == name] for name in ("train", "dev")}
    return ready_splits(splits, settings.dev_size, dropped)


def _rows(
    texts: Sequence[Text], framer: Framer, settings: WriterSettings, accelerator: Any, dropped: Counter[str]
) -> list[_Row]:
    by_point, rows, partly_read = framer.recipe.by_point, [], 0
    cuts = cut(texts, settings.partition, accelerator) if by_point else [[0]] * len(texts)
    with progress_bar("Tokenizing", len(texts), "texts") as bar:
        for text, starts in zip(texts, cuts, strict=True):
            bar.update()
            outlines = text.points if by_point else (framer.outline(text.points),)
            pairs, summaries = Pairs(text.opening, outlines, text.answers(starts)), None
            try:
                writing = lay_writing(framer, text.opening, text.points, pairs.texts)
            except ContextError:
                dropped[f"{'a point' if by_point else 'an outline'} too long for the context"] += 1
                continue
            if settings.is_dual:
                summaries, is_whole = lay_summaries(framer, text.snippets(starts), outlines)
                partly_read += not is_whole
            rows.append(_Row(text, pairs, Example(writing, summaries)))
    if partly_read:
        log.warning("In %d of the texts, the summariser reads only what its context holds.", partly_read)
    return rows


def _marginal_model(
    base: str, recipe: WriterRecipe, settings: WriterSettings, texts: Sequence[Text]
) -> str | None:
    if not settings.is_dual:
        return None
    if settings.marginal_model or not recipe.encoder_decoder:
        return settings.marginal_model or base
    if 2 * sum(text.language == "en" for text in texts) < len(texts):
        raise InputError("Name a decoder-only model that speaks the rows' language with --marginal-model.")
    return ENGLISH_MODEL


def _with_marginals(rows: Sequence[_Row], model: str, accelerator: Any) -> list[_Row]:
    found = marginals(model, [row.pairs for row in rows], accelerator)
    return [
        row._replace(example=replace(row.example, marginals=values))
        for row, values in zip(rows, found, strict=True)
    ]


def _summariser(base: str) -> str:
    """A writer that is trained further brings its own, if it has one."""
    own = model_folder(base) / SUMMARISER_FOLDER
    return str(own) if own.is_dir() else base
