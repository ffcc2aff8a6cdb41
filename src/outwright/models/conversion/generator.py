"""Converting a language model, and checking that the result still predicts as the original does."""

from pathlib import Path
from typing import Any

import ctranslate2
import torch

from outwright.models.chat import ChatFormat
from outwright.models.conversion.export import UnsupportedError, export
from outwright.models.conversion.samples import CALIBRATION, CHECK
from outwright.models.conversion.smoothing import smooth
from outwright.models.hub import base_folder
from outwright.models.pretrained import describe, load_causal_model, load_tokenizer

LOSS_TOLERANCE = 0.1


@torch.no_grad()
def convert_generator(source: Path, target: Path) -> dict[str, Any]:
    model, tokenizer = load_causal_model(source, torch.float32), load_tokenizer(source)
    description = describe(source, model, tokenizer)
    chat = ChatFormat(tokenizer.backend_tokenizer, description)
    check = chat.encode(CHECK)[: description["context"]]
    float_loss = float(model(torch.tensor([check]), labels=torch.tensor([check])).loss)
    smooth(model, chat.encode(CALIBRATION)[: description["context"]])
    for precision in ("int8", "float32"):
        if precision == "float32":
            model = load_causal_model(source, torch.float32)
        export(model, base_folder(source), target, precision)
        del model
        scores = ctranslate2.Generator(str(target)).score_batch([chat.tokens(check)])[0].log_probs
        loss = -sum(scores) / len(scores)
        if abs(loss - float_loss) <= LOSS_TOLERANCE:
            tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))
            note = None if precision == "int8" else "int8 changed its predictions, so it runs in float."
            return description | {
                "precision": precision,
                "loss": loss,
                "float_loss": float_loss,
                "note": note,
            }
    raise UnsupportedError(f"its loss on the engine is {loss:.2f}, against {float_loss:.2f} in transformers")
