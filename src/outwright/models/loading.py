"""Choosing where a model runs, and loading each one once."""

import os
from functools import cache, lru_cache
from importlib.metadata import version

from outwright.errors import InputError
from outwright.files import StrPath
from outwright.models.protocol import Embedder, Generator
from outwright.progress import log

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_MODEL = "Qwen/Qwen2.5-1.5B-Instruct"

ModelChoice = StrPath | Generator | None
"""A hub id, a folder, a server's model name, a loaded model, or None for the task's default."""


def server_url(base_url: str | None) -> str | None:
    """The server that the user named for Outwright. Other programs' variables never count."""
    return base_url or os.environ.get("OUTWRIGHT_BASE_URL") or None


def load_generator(model: ModelChoice = None, base_url: str | None = None, default: str = "") -> Generator:
    """The model on the named server if there is one, and otherwise on this machine."""
    if model is not None and not isinstance(model, str | os.PathLike):
        return model
    name = os.fspath(model) if model else None
    if url := server_url(base_url):
        from outwright.models.server import ServerGenerator

        return ServerGenerator(name, url)
    if not (name := name or default):
        raise InputError("Name a model with --model, or a server with --base-url.")
    backend = os.environ.get("OUTWRIGHT_BACKEND") or ("transformers" if _has_gpu() else "engine")
    if backend not in ("engine", "transformers"):
        raise InputError(f"OUTWRIGHT_BACKEND is {backend!r}. It must be engine or transformers.")
    from outwright.models.store import model_key

    return _local_generator(name, backend, model_key(name, "generator"))


@lru_cache(maxsize=2)
def _local_generator(name: str, backend: str, _contents: str) -> Generator:
    if backend == "engine":
        from outwright.models.engine import EngineGenerator
        from outwright.models.seq2seq_engine import Seq2SeqEngineGenerator
        from outwright.models.store import converted

        model = converted(name, "generator")
        if not model.unsupported:
            has_encoder = model.manifest.get("encoder_decoder")
            return (Seq2SeqEngineGenerator if has_encoder else EngineGenerator)(name, model)
        log.info("%s runs on transformers, which is slower: %s.", name, model.unsupported)
    from outwright.models.torch_backend import TransformersGenerator

    return TransformersGenerator(name)


def _has_gpu() -> bool:
    from outwright.models.runtime import ctranslate2

    # torch is imported only where there is a card for it to use.
    if ctranslate2.get_cuda_device_count() == 0 or version("torch").endswith("+cpu"):
        return False
    import torch

    return torch.cuda.is_available()


def load_embedder(language: str = "en") -> Embedder:
    """The sentence embedder for `language`. It always runs on this machine."""
    return _embedder(embedder_name(language))


def embedder_name(language: str) -> str:
    return ENGLISH_EMBEDDER if language == "en" else MULTILINGUAL_EMBEDDER


@cache
def _embedder(name: str) -> Embedder:
    from outwright.models.encoder import EngineEmbedder

    return EngineEmbedder(name)
