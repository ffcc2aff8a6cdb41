"""Converting a BERT-like encoder, and checking that its vectors still point the same way."""

import json
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import torch
import transformers

from outwright.models.conversion.export import UnsupportedError, export
from outwright.models.conversion.samples import CHECK

LEAST_COSINE = 0.97


@torch.no_grad()
def convert_encoder(source: Path, target: Path) -> dict[str, Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    samples = [tokenizer(message.content)["input_ids"] for message in CHECK]
    for precision in ("int8", "float32"):
        model = transformers.AutoModel.from_pretrained(source, dtype=torch.float32)
        positions = model.config.max_position_embeddings
        wanted = [model(torch.tensor([ids])).last_hidden_state[0].mean(0).numpy() for ids in samples]
        export(model, source, target, precision)
        engine = ctranslate2.Encoder(str(target))
        found = [np.asarray(engine.forward_batch([ids]).last_hidden_state)[0].mean(0) for ids in samples]
        cosine = min(
            float(a @ b / np.linalg.norm(a) / np.linalg.norm(b)) for a, b in zip(wanted, found, strict=True)
        )
        if cosine >= LEAST_COSINE:
            tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))
            return {"precision": precision, "cosine": cosine, "window": _window(source, positions)}
    raise UnsupportedError(f"its vectors on the engine have a cosine of {cosine:.2f} with the true ones")


def _window(source: Path, positions: int) -> int:
    """The longest input that the model was trained on. RoBERTa keeps two positions for itself."""
    settings = source / "sentence_bert_config.json"
    return json.loads(settings.read_bytes())["max_seq_length"] if settings.is_file() else positions - 2
