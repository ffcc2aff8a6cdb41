"""Lengths in the tokens that the paper counts."""

from functools import cache
from pathlib import Path

from tokenizers import Tokenizer

from outwright.errors import ModelError

PAPER_TOKENIZER = "facebook/bart-base"


def count_tokens(text: str, tokenizer: str = PAPER_TOKENIZER) -> int:
    """With the start and end tokens, which take up room in a model too."""
    return len(_load(tokenizer).encode(text))


@cache
def _load(name: str) -> Tokenizer:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    file = "tokenizer.json"
    try:
        path = Path(name, file) if Path(name).is_dir() else try_to_load_from_cache(name, file)
        tokenizer = Tokenizer.from_file(
            str(path if isinstance(path, str | Path) else hf_hub_download(name, file))
        )
    except Exception as error:  # Both libraries raise plain exceptions.
        cause = " ".join(str(error).split())[:200]
        raise ModelError(
            f"Can't load the tokenizer of {name}. Give --tokenizer one with a {file}. The cause: {cause}"
        ) from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer
