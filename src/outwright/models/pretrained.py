"""Loading a language model with transformers, and describing it so that it can run without."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub import ModelCard
from safetensors import SafetensorError

from outwright.errors import ModelError
from outwright.models.hub import adapter_base, base_folder, model_folder


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


@contextmanager
def loading(name: str, purpose: str = "as a language model") -> Iterator[None]:
    """Turn the libraries' complaints about a model's files into ours."""
    try:
        yield
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"Can't load {name} {purpose}: {str(error)[:300]}") from error


def is_encoder_decoder(folder: Path) -> bool:
    return bool(transformers.AutoConfig.from_pretrained(base_folder(folder)).is_encoder_decoder)


def require_causal(folder: Path) -> None:
    if is_encoder_decoder(folder):
        raise ModelError(f"The model in {folder} is an encoder-decoder. This needs a decoder-only one.")


def load_causal_model(folder: Path, dtype: Any) -> Any:
    require_causal(folder)
    return load_model(folder, dtype)


def load_model(folder: Path, dtype: Any) -> Any:
    """A whole language model of either kind, or a PEFT adapter merged into its base."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if base_folder(folder) == folder:
        kind = "AutoModelForSeq2SeqLM" if is_encoder_decoder(folder) else "AutoModelForCausalLM"
        return getattr(transformers, kind).from_pretrained(folder, dtype=dtype).eval()
    from peft import PeftModel

    base = load_model(model_folder(str(adapter_base(folder))), dtype)
    return PeftModel.from_pretrained(base, folder).merge_and_unload().eval()


def load_tokenizer(folder: Path) -> Any:
    """An adapter with no tokenizer of its own uses its base's."""
    has_own = (folder / "tokenizer_config.json").is_file()
    return transformers.AutoTokenizer.from_pretrained(folder if has_own else base_folder(folder))


def describe(folder: Path, model: Any, tokenizer: Any) -> dict[str, Any]:
    """What prompting and stopping need to know, as JSON values."""
    return _description(folder, model.config, model.generation_config, tokenizer)


def describe_unloaded(folder: Path, tokenizer: Any) -> dict[str, Any]:
    """As `describe`, without reading the weights."""
    base = base_folder(folder)
    config = transformers.AutoConfig.from_pretrained(base)
    if (base / "generation_config.json").is_file():
        generation = transformers.GenerationConfig.from_pretrained(base)
    else:
        generation = transformers.GenerationConfig.from_model_config(config)
    return _description(folder, config, generation, tokenizer)


def _description(folder: Path, config: Any, generation: Any, tokenizer: Any) -> dict[str, Any]:
    has_encoder = bool(config.is_encoder_decoder)
    config = config.get_text_config()
    ends = generation.eos_token_id
    ends = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
    return {
        "template": tokenizer.get_chat_template() if tokenizer.chat_template else None,
        "special_tokens": {k: v for k, v in tokenizer.special_tokens_map.items() if isinstance(v, str)},
        "end_ids": sorted({end for end in ends if end is not None}),
        "context": getattr(config, "max_position_embeddings", None),
        "languages": _languages(folder, config),
        "encoder_decoder": has_encoder,
    }


def _languages(folder: Path, config: Any) -> list[str] | None:
    """The languages that the model speaks, or None for all of them."""
    # Model cards are no guide on their own: Qwen's say "en". But a vocabulary this large is only
    # built for many languages, and a small one with no card is nearly always English.
    if config.vocab_size >= 100_000:
        return None
    card = folder / "README.md"
    named = ModelCard.load(card, ignore_metadata_errors=True).data.get("language") if card.is_file() else None
    languages = [named] if isinstance(named, str) else named or ["en"]
    return None if "multilingual" in languages else [str(code).split("-")[0] for code in languages]
