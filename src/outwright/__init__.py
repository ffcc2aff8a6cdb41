"""Outline any document, write from an outline, and check one against the other."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from outwright.batch import BatchSummary, run_batch
    from outwright.checking import Report, check
    from outwright.document import Document
    from outwright.errors import ContextError, InputError, ModelError, OutwrightError
    from outwright.outline_files import read_outline
    from outwright.outlines.bookmarks import write_bookmarks
    from outwright.outlines.tree import Node, Outline
    from outwright.outlining import Outliner, outline
    from outwright.prompts.attributes import Attribute
    from outwright.reading import read_document
    from outwright.training.folder import Training
    from outwright.training.losses import tkpo_loss
    from outwright.training.outliner import train_outliner
    from outwright.training.writer.run import train_writer
    from outwright.writing import Draft, write

__all__ = [
    "Attribute",
    "BatchSummary",
    "ContextError",
    "Document",
    "Draft",
    "InputError",
    "ModelError",
    "Node",
    "Outline",
    "Outliner",
    "OutwrightError",
    "Report",
    "Training",
    "check",
    "outline",
    "read_document",
    "read_outline",
    "run_batch",
    "tkpo_loss",
    "train_outliner",
    "train_writer",
    "write",
    "write_bookmarks",
]

# Each name is imported on first use, so that the command starts at once.
_HOMES = {
    "batch": ("BatchSummary", "run_batch"),
    "checking": ("Report", "check"),
    "document": ("Document",),
    "errors": ("ContextError", "InputError", "ModelError", "OutwrightError"),
    "outline_files": ("read_outline",),
    "outlines.bookmarks": ("write_bookmarks",),
    "outlines.tree": ("Node", "Outline"),
    "outlining": ("Outliner", "outline"),
    "prompts.attributes": ("Attribute",),
    "reading": ("read_document",),
    "training.folder": ("Training",),
    "training.losses": ("tkpo_loss",),
    "training.outliner": ("train_outliner",),
    "training.writer.run": ("train_writer",),
    "writing": ("Draft", "write"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"outwright.{module}"), name)
    raise AttributeError(f"module 'outwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
