"""Handing a model that is already in memory to CTranslate2's converter."""

from pathlib import Path
from typing import Any

from ctranslate2.converters import TransformersConverter


class UnsupportedError(Exception):
    """The engine can't run this model faithfully."""


class _LoadedConverter(TransformersConverter):
    def __init__(self, source: Path, model: Any) -> None:
        super().__init__(str(source))
        self._loaded = model

    def load_model(self, model_class: Any, *_: Any, **__: Any) -> Any:
        if not isinstance(self._loaded, model_class):
            raise UnsupportedError(f"the engine lacks the architecture {type(self._loaded).__name__}")
        return self._loaded


def export(model: Any, source: Path, target: Path, precision: str) -> None:
    """Write `model` to `target` in the engine's format. The converter empties `model` as it goes."""
    if model.config.model_type == "bart":
        # The converter reads this, though transformers no longer defines it.
        model.config.normalize_before = False
    try:
        _LoadedConverter(source, model).convert(str(target), quantization=precision, force=True)
    except (ValueError, NotImplementedError, AttributeError, KeyError) as error:
        raise UnsupportedError(f"the engine lacks the architecture {type(model).__name__}") from error
