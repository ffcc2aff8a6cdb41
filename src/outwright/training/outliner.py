"""Training an outliner, from rows to a folder that `outline` can run."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from outwright.errors import InputError
from outwright.files import StrPath, write_file
from outwright.models.hub import model_folder
from outwright.models.pretrained import loading, require_causal
from outwright.progress import log
from outwright.prompts.attributes import Attribute, with_own
from outwright.prompts.recipe import Recipe, read_recipe
from outwright.rows import RowSource
from outwright.training.card import outliner_card
from outwright.training.examples import Tokens, make_examples
from outwright.training.folder import RunFolder, Training
from outwright.training.hardware import start_accelerator
from outwright.training.objectives import Example
from outwright.training.plots import save_plots
from outwright.training.runs import (
    ready_splits,
    report_rows,
    run_identity,
    speaking_once,
    spoken_languages,
    without_values,
)
from outwright.training.samples import Sample, read_samples
from outwright.training.settings import Settings, make_settings
from outwright.training.splits import hold_out
from outwright.training.stages import History, Splits, Stages
from outwright.training.weights import lasting_name

_PASSAGES_IN_A_BATCH = 8


def train_outliner(
    data: RowSource,
    model: StrPath,
    output: StrPath,
    *,
    dev: RowSource | None = None,
    attributes: Mapping[str, Attribute | Mapping[str, str]] | None = None,
    **options: Any,
) -> Training:
    """Fine-tune a causal language model to outline. The same call resumes a run that was stopped.

    Args:
        data: Rows of article, outline, detail and style; of passage, heading and style; or Alpaca rows.
        model: A hub id or a folder. A folder made by this function is trained further.
        output: The folder for the result.
        dev: Rows for the dev loss. By default, those of `data` whose split is dev, or a few of its documents.
        attributes: Your own, by name, beside the paper's five.
        options: Those of `outwright train outliner`, such as `objective`, `full` and `epochs`.
    """
    settings = make_settings(options, Settings)
    accelerator = start_accelerator(settings.precision)
    with speaking_once(accelerator):
        base = lasting_name(os.fspath(model))
        recipe = _starting_recipe(base, attributes or {}, settings)
        dropped: Counter[str] = Counter()
        samples = _samples(data, dev, recipe, settings, dropped)
        if settings.batch_size is None:
            is_short = settings.objective == "fudge" or all(each.method == "anchored" for each in samples)
            settings = replace(settings, batch_size=_PASSAGES_IN_A_BATCH if is_short else 1)
        folder = RunFolder(
            Path(output), run_identity(base, samples, recipe, settings, accelerator), accelerator
        )
        if training := folder.finished():
            log.info("%s holds this run, finished.", output)
            return training
        with loading(base):
            require_causal(model_folder(base))
            tokens = Tokens(model_folder(base))
        examples = _examples(samples, tokens, recipe, settings, dropped)
        rows = report_rows(examples, dropped)
        stages, history = Stages(folder, accelerator, tokens.tokenizer), History()
        with folder.claimed():
            start, seen = base, list(examples["train"])
            if share := settings.supervised_share:
                first = replace(settings, objective="sft", sft_share=None, seed=(settings.seed + 1) % 2**32)
                # Rows without a partner are of use here.
                unpaired = _examples(samples, tokens, recipe, first, Counter())
                history += stages.tune(base, unpaired, first, folder.work / "supervised", share)
                start, seen = str(folder.work / "supervised"), list(unpaired["train"])
            if settings.objective == "fudge":
                kinds = {name: attribute.kind for name, attribute in recipe.attributes.items()}
                history += stages.classifier(examples, settings, kinds)
            elif settings.objective == "dexperts":
                history += stages.experts(base, examples, settings)
            else:
                history += stages.tune(start, examples, settings, folder.result, 1 - share)
            training = Training(folder.path, rows, dict(dropped), without_values(history))
            if accelerator.is_main_process:
                used = [row for group in seen for row in group]
                recipe = replace(recipe, trained=_trained(recipe, used, samples))
                recipe.save(folder.result)
                save_plots(history, folder.result)
                languages = spoken_languages(tokens.languages, [samples[row.number].language for row in used])
                card = outliner_card(training, base, settings, recipe, languages)
                write_file(folder.result / "README.md", card)
                folder.finish(training)
    return training


def _starting_recipe(base: str, own: Mapping[str, Any], settings: Settings) -> Recipe:
    """A model that is trained further keeps its prompts and attributes."""
    recipe = read_recipe(Path(base) if Path(base).is_dir() else model_folder(base)) or Recipe()
    if recipe.guide:
        raise InputError(f"{base} holds a {recipe.guide} guide, not a model. Train {recipe.base} instead.")
    recipe = replace(recipe, attributes=with_own(recipe.attributes, own))
    if settings.objective in ("fudge", "dexperts"):
        return replace(recipe, guide=settings.objective, base=base)
    return replace(recipe, control_tokens=recipe.control_tokens or settings.objective == "cpo")


def _samples(
    data: RowSource, dev: RowSource | None, recipe: Recipe, settings: Settings, dropped: Counter[str]
) -> list[Sample]:
    samples = read_samples(data, recipe.attributes, dropped)
    if dev is not None:
        samples += [replace(each, split="dev") for each in read_samples(dev, recipe.attributes, dropped)]
    wanted = [each for each in samples if settings.method in (None, each.method)]
    if len(wanted) < len(samples):
        dropped[f"not for the {settings.method} method"] += len(samples) - len(wanted)
    return hold_out(wanted, settings.dev_size, settings.seed)


def _examples(
    samples: Sequence[Sample], tokens: Tokens, recipe: Recipe, settings: Settings, dropped: Counter[str]
) -> Splits:
    groups = ready_splits(
        make_examples(samples, tokens, recipe, settings, dropped), settings.dev_size, dropped
    )
    if settings.objective == "fudge" and len({row.attributes for g in groups["train"] for row in g}) < 2:
        raise InputError("fudge learns to tell attributes apart, so it needs rows of at least two.")
    return groups


def _trained(recipe: Recipe, used: Sequence[Example], samples: Sequence[Sample]) -> dict[str, dict[str, int]]:
    trained = {method: dict(longest) for method, longest in recipe.trained.items()}
    for row in used:
        longest = trained.setdefault(samples[row.number].method, {})
        for name in row.attributes or [""]:
            longest[name] = max(longest.get(name, 0), len(row.answer))
    return trained
