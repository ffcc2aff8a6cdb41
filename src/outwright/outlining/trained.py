"""Finding how a trained model is to be asked: its method, its attributes, and any guide for decoding."""

import math
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, get_args

from outwright.errors import InputError
from outwright.inputs import one_of
from outwright.models.hub import local_folder, model_folder
from outwright.models.loading import ModelChoice, load_generator, server_url
from outwright.models.protocol import Generator
from outwright.outlines.tree import DETAILS
from outwright.progress import log
from outwright.prompts.recipe import Recipe, read_recipe

Method = Literal["anchored", "direct"]
Decoding = Literal["preadd", "fudge", "dexperts"]
_USUAL = {"detail": "moderate", "style": "objective"}


def open_model(
    model: ModelChoice, base_url: str | None, default: str, decoding: Decoding | None, strength: float | None
) -> tuple[ModelChoice, Recipe | None]:
    """`model`, loaded if it is steered or its files are needed, and its recipe if it has one."""
    if decoding is not None:
        one_of("decoding", decoding, get_args(Decoding))
    if strength is not None and not (isinstance(strength, int | float) and math.isfinite(strength)):
        raise InputError(f"strength must be a number, not {strength!r}.")
    is_loaded = model is not None and not isinstance(model, str | os.PathLike)
    name = os.fspath(model) if isinstance(model, str | os.PathLike) else ""
    recipe = read_recipe(Path(name)) if name and Path(name).is_dir() else None
    guide = recipe.guide if recipe else None
    if steering := decoding or guide:
        if is_loaded or server_url(base_url):
            raise InputError(
                f"{steering} changes the model's logits, so it needs a model's name and no server."
            )
        if guide and steering != guide:
            raise InputError(f"{name} holds a {guide} guide, so it can't decode by {steering}.")
        if steering not in (guide, "preadd"):
            raise InputError(
                f"{steering} needs a guide. Make one with `outwright train outliner --objective {steering}`, "
                "and give its folder as the model."
            )
        from outwright.models.store import model_key

        name = name or default
        model = _steered(name, steering, strength, model_key(name, "generator"))
    elif strength is not None:
        raise InputError("strength is for steered decoding. Add --decoding preadd, or give a guide's folder.")
    elif name and not Path(name).is_dir() and not server_url(base_url):
        model = load_generator(name)
    if model is not None and not isinstance(model, str | os.PathLike) and model.prefills:
        recipe = getattr(model, "recipe", None) or read_recipe(local_folder(model.name))
    return model, recipe


@lru_cache(maxsize=1)
def _steered(name: str, decoding: str, strength: float | None, _contents: str) -> Generator:
    from outwright.outlining.steering import load_steered

    recipe = read_recipe(local_folder(name) or model_folder(name))
    return load_steered(name, recipe or Recipe(), decoding, strength)


@dataclass(frozen=True)
class Order:
    """What is to be made."""

    method: str
    detail: str
    style: str
    attributes: tuple[str, ...]
    """Those that the prompt names."""
    recipe: Recipe | None
    """None where the model is asked as any untrained one is."""


def make_order(method: str | None, detail: str | None, style: str | None, recipe: Recipe | None) -> Order:
    """Fill what the caller left open with what the model was trained for."""
    known = recipe or Recipe()
    if method is None:
        method = "direct" if list(known.trained) == ["direct"] else "anchored"
    one_of("method", method, get_args(Method))
    trained = known.trained.get(method, {})
    if known.trained and not trained:
        log.warning("The model wasn't trained for the %s method.", method)
    chosen, named = {}, []
    for kind, asked in (("detail", detail), ("style", style)):
        choices = [name for name, each in known.attributes.items() if each.kind == kind and name != "point"]
        learnt = [name for name in choices if name in trained]
        is_computed = kind == "detail" and method == "anchored"
        if asked is None:
            chosen[kind] = learnt[0] if learnt and _USUAL[kind] not in learnt else _USUAL[kind]
        else:
            chosen[kind] = asked.casefold() if isinstance(asked, str) else asked
            one_of(kind, chosen[kind], DETAILS if is_computed else choices)
        if not is_computed and (asked or learnt or not trained):
            named.append(chosen[kind])
            if trained and chosen[kind] not in trained:
                log.warning("The model wasn't trained on the %s %s.", kind, chosen[kind])
    keeps_recipe = trained or known.guide or not known.trained
    return Order(method, chosen["detail"], chosen["style"], tuple(named), recipe if keeps_recipe else None)
