"""A training run's options. This one list gives the flags, the config file's keys and the Python keywords."""

import difflib
import math
import tomllib
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin

from outwright.errors import InputError
from outwright.files import StrPath

PAIRED = ("dpo", "simpo", "orpo", "cpo", "tdpo")
"""The objectives that need the same article's outline under the opposite attribute."""


def _option(default: Any, help: str, least: float | None = None, below: float = math.inf) -> Any:
    """A number must be positive, unless `least` says otherwise."""
    return field(default=default, metadata={"help": help, "least": least, "below": below})


@dataclass(frozen=True, kw_only=True)
class LoopSettings:
    """What any kind of model is trained with."""

    full: bool = _option(False, "Train all the weights, not a LoRA adapter.")
    rank: int = _option(16, "The LoRA adapter's rank.")
    epochs: float = _option(1.0, "Passes over the rows. A fraction will do.")
    steps: int | None = _option(None, "Take this many optimiser steps, whatever --epochs says.")
    learning_rate: float | None = _option(None, "The peak rate. The default suits the objective and --full.")
    warmup: float = _option(0.1, "The share of steps before the cosine decay.", 0, 1)
    weight_decay: float = _option(0.0, "AdamW's weight decay.", 0)
    batch_size: int | None = _option(
        None, "Texts in a forward pass, with all their rows: 1 article, 8 passages."
    )
    accumulate: int = _option(1, "Forward passes in a step, in each process.")
    max_length: int | None = _option(None, "Leave out rows of more tokens. By default, the model's context.")
    precision: Literal["auto", "fp32", "bf16", "fp16"] = _option("auto", "Mixed where the hardware gains.")
    checkpointing: bool = _option(False, "Recompute activations: far less memory, a third more time.")
    dev_size: int = _option(32, "The most texts that the dev loss is measured on.", 0)
    eval_every: int | None = _option(None, "Steps between dev losses. By default, a quarter of the run.")
    save_every: float = _option(2.0, "Minutes between checkpoints.", 0)
    seed: int = _option(0, "Seeds the adapter, the order of rows and all sampling.", 0, 2**32)

    def __post_init__(self) -> None:
        faults = [fault for option in fields(self) if (fault := _fault(option, getattr(self, option.name)))]
        if faults:
            raise InputError(" ".join(faults))


@dataclass(frozen=True, kw_only=True)
class Settings(LoopSettings):
    """What an outliner is trained with."""

    objective: Literal["tkpo", "sft", "dpo", "simpo", "orpo", "cpo", "tdpo", "fudge", "dexperts"] = _option(
        "tkpo", "The loss. fudge and dexperts train guides for decoding, and leave the model as it is."
    )
    method: Literal["anchored", "direct"] | None = _option(None, "Use only the rows for this method.")
    contrast: Literal["detail", "style"] | None = _option(
        None, "Which of a row's two attributes is turned into its opposite. By default, any that varies."
    )
    weight: float | None = _option(None, "Lambda. tkpo: 0.5 for detail, 0.1 for style. orpo: 0.1.", 0)
    tau: float = _option(0.15, "tkpo's temperature.")
    k: int = _option(50, "tkpo's rejected tokens at each position.")
    sampling: Literal["multinomial", "top-k"] = _option("multinomial", "How rejected tokens are chosen.")
    reduction: Literal["mean-of-logs", "log-of-mean"] = _option(
        "mean-of-logs", "tkpo's Eq. 7, or its listing."
    )
    beta: float | None = _option(None, "The scale of rewards: 0.1 for dpo, cpo and tdpo, 2 for simpo.")
    gamma: float = _option(0.5, "simpo's margin.", 0)
    sft_share: float | None = _option(
        None, "The share of the run spent first on sft: 0.5 for cpo, otherwise none.", 0, 1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.objective in ("fudge", "dexperts") and (self.full or self.sft_share):
            raise InputError(
                f"{self.objective} leaves the model as it is, so full and sft_share don't apply. "
                "Train the model with sft first, and give that folder as the model."
            )
        if self.objective == "sft" and self.sft_share:
            raise InputError("sft_share is the part of another objective's run that is spent on sft.")

    @property
    def supervised_share(self) -> float:
        return 0.5 * (self.objective == "cpo") if self.sft_share is None else self.sft_share

    @property
    def peak_rate(self) -> float:
        if self.objective == "fudge":
            return self.learning_rate or 3e-3
        # Without a cross-entropy term to hold it, a model drifts from the language at the usual rate.
        gentle = self.objective in PAIRED and self.objective != "orpo"
        return self.learning_rate or (1e-5 if self.full else 5e-4) / (10 if gentle else 1)


@dataclass(frozen=True, kw_only=True)
class WriterSettings(LoopSettings):
    """What a writer is trained with."""

    method: Literal["baseline", "oc", "dual", "oc+dual"] = _option(
        "oc", "baseline reads the whole outline, oc one point at a time. dual trains a summariser too."
    )
    partition: Literal["optimal", "greedy", "average"] = _option(
        "optimal", "How oc cuts a text into a snippet for each point."
    )
    dual_weight: float = _option(1.0, "The weight of the term that ties writer and summariser.", 0)
    marginal_model: str | None = _option(
        None, "dual's frozen language model. By default --model itself, or gpt2 for an encoder-decoder."
    )
    learning_rate: float | None = _option(None, "The peak rate: 5e-4, or 5e-5 with --full.")
    batch_size: int = _option(2, "Texts in a forward pass.")
    max_length: int | None = _option(
        None, "The most tokens read at once; in a longer text the context moves. By default, the model's."
    )

    @property
    def is_dual(self) -> bool:
        return self.method in ("dual", "oc+dual")

    @property
    def peak_rate(self) -> float:
        return self.learning_rate or (5e-5 if self.full else 5e-4)


AnySettings = TypeVar("AnySettings", bound=LoopSettings)


def value_type(option: Field[Any]) -> Any:
    """The option's type, or its tuple of choices."""
    kind: Any = option.type
    if NoneType in get_args(kind):
        kind = get_args(kind)[0]
    return get_args(kind) if get_origin(kind) is Literal else kind


def _fault(option: Field[Any], value: Any) -> str | None:
    kind, least, below = value_type(option), option.metadata["least"], option.metadata["below"]
    if value is None and option.default is None:
        return None
    if isinstance(kind, tuple):
        fits, wanted = value in kind, f"one of {', '.join(kind)}"
    elif kind is bool:
        fits, wanted = isinstance(value, bool), "true or false"
    elif kind is str:
        fits, wanted = isinstance(value, str) and bool(value), "text"
    else:
        fits = isinstance(value, kind | int) and not isinstance(value, bool)
        fits = fits and (value > 0 if least is None else value >= least) and value < below
        wanted = (
            f"a {'whole ' if kind is int else ''}number {'above 0' if least is None else f'from {least}'}"
        )
        wanted += f", below {below}" if below < math.inf else ""
    return None if fits else f"{option.name} must be {wanted}, not {value!r}."


def make_settings(options: Mapping[str, Any], kind: type[AnySettings]) -> AnySettings:
    names = [option.name for option in fields(kind)]
    faults = []
    for name in sorted(options.keys() - set(names)):
        close = difflib.get_close_matches(name, names, 1)
        faults.append(f"There is no option {name}." + (f" Did you mean {close[0]}?" if close else ""))
    if faults:
        raise InputError(" ".join(faults))
    return kind(**options)


def read_toml(path: StrPath) -> dict[str, Any]:
    from outwright.reading.source import decode, read_bytes

    try:
        return tomllib.loads(decode(read_bytes(path), str(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} must be TOML, with lines such as epochs = 3. {error}.") from error


def read_config(path: StrPath) -> dict[str, Any]:
    """A TOML file's options, as keywords for training. Keys may be spelled as the flags are."""
    options = {key.lower().replace("-", "_"): value for key, value in read_toml(path).items()}
    return {"weight" if key == "lambda" else key: value for key, value in options.items()}
