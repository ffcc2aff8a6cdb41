"""Dual learning's P(outline) and P(text), from a frozen language model."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import torch

from outwright.models.hub import model_folder
from outwright.models.pretrained import load_causal_model, loading
from outwright.models.store import model_key
from outwright.prompts.frames import Frame, Framer
from outwright.training.hardware import frozen_dtype
from outwright.training.writer.memo import remembered
from outwright.training.writer.passes import Laid, lay
from outwright.training.writer.scorer import Scorer
from outwright.training.writer.vocabulary import Vocabulary

ENGLISH_MODEL = "openai-community/gpt2"
_TEXTS_IN_A_PASS = 2


class Pairs(NamedTuple):
    opening: str
    outlines: Sequence[str]
    texts: Sequence[str]


def marginals(name: str, rows: Sequence[Pairs], accelerator: Any) -> list[list[float]]:
    """For each row's pairs, log P(outline) - log P(text). Like the writer, the model sees the text before."""
    dtype = frozen_dtype(accelerator)

    @cache
    def loaded() -> tuple[Scorer, Framer]:
        with loading(name):
            model = load_causal_model(model_folder(name), dtype).to(accelerator.device)
        vocabulary = Vocabulary(name)
        return Scorer(model), Framer(vocabulary.recipe("baseline"), vocabulary.encode)

    @torch.no_grad()
    def compute(batch: Sequence[Pairs]) -> list[list[float]]:
        scorer, framer = loaded()
        totals = scorer.totals([laid for row in batch for laid in _laid(framer, row)])
        sides = [each.chunk(2) for each in totals.split([2 * len(row.texts) for row in batch])]
        return [(outlines - texts).tolist() for outlines, texts in sides]

    version = f"{model_key(name, 'generator')} {dtype}"
    found = remembered("Marginals", version, rows, compute, _TEXTS_IN_A_PASS, accelerator)
    loaded.cache_clear()
    accelerator.free_memory()
    return [values.tolist() for values in found]


def _laid(framer: Framer, row: Pairs) -> tuple[Laid, Laid]:
    context, start = framer.recipe.context, framer.recipe.start
    texts = [framer.encode(text) for text in row.texts]
    earlier = accumulate(texts[:-1], initial=framer.opening(row.opening))
    return (
        lay((Frame(context, start), framer.encode(outline)) for outline in row.outlines),
        lay((Frame(context, start, before), text) for before, text in zip(earlier, texts, strict=True)),
    )
