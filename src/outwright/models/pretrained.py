"""Loading a language model with transformers, and describing it so that it can run without."""

from pathlib import Path
from typing import Any

import transformers
from huggingface_hub import ModelCard


def load_causal_model(folder: Path, dtype: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).eval()


def describe(folder: Path, model: Any, tokenizer: Any) -> dict[str, Any]:
    """What prompting and stopping need to know, as JSON values."""
    config = model.config.get_text_config()
    ends = model.generation_config.eos_token_id
    ends = [*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id]
    return {
        "template": tokenizer.get_chat_template() if tokenizer.chat_template else None,
        "special_tokens": {k: v for k, v in tokenizer.special_tokens_map.items() if isinstance(v, str)},
        "end_ids": sorted({end for end in ends if end is not None}),
        "context": getattr(config, "max_position_embeddings", None),
        "languages": _languages(folder, config),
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
