"""Converting an entailment classifier, and checking that it still gives the same answers."""

from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import torch
import transformers

from outwright.models.conversion.export import UnsupportedError, export
from outwright.models.conversion.samples import PAIRS
from outwright.models.entailment import HEAD, LABELS, classify

MOST_DRIFT, MOST_PAIR_DRIFT = 0.06, 0.35
"""The share of probability that may move from one label to another: on average, and for any one pair."""
_FAMILIES = {"roberta", "xlm-roberta", "camembert"}


def convert_classifier(source: Path, target: Path) -> dict[str, Any]:
    config = transformers.AutoConfig.from_pretrained(source)
    rows = {label.lower(): row for row, label in config.id2label.items()}
    if config.model_type not in _FAMILIES or set(rows) != set(LABELS):
        raise UnsupportedError(
            f"it must be a RoBERTa or XLM-R classifier with the labels {', '.join(LABELS)}"
        )
    order = [rows[label] for label in LABELS]
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    samples = [tokenizer(*pair)["input_ids"] for pair in PAIRS]
    wanted = None
    for precision in ("int8", "float32"):
        model = transformers.AutoModelForSequenceClassification.from_pretrained(source, dtype=torch.float32)
        model.requires_grad_(False)
        if wanted is None:
            wanted = torch.cat([model(torch.tensor([ids])).logits for ids in samples])[:, order].softmax(1)
        # The engine runs the encoder; the two small layers above it stay in float.
        head = {
            "dense": model.classifier.dense.weight.numpy(),
            "dense_bias": model.classifier.dense.bias.numpy(),
            "out": model.classifier.out_proj.weight[order].numpy(),
            "out_bias": model.classifier.out_proj.bias[order].numpy(),
        }
        # Of XLM-R, its converter takes only the whole classifier; of the others, only the encoder.
        export(model if config.model_type == "xlm-roberta" else model.base_model, source, target, precision)
        engine = ctranslate2.Encoder(str(target))
        states = np.array(
            [np.asarray(engine.forward_batch([ids]).last_hidden_state)[0, 0].copy() for ids in samples]
        )
        drifts = np.abs(classify(states, head) - wanted.numpy()).sum(1) / 2
        drift = float(drifts.mean())
        if drift <= MOST_DRIFT and drifts.max() <= MOST_PAIR_DRIFT:
            np.savez(target / HEAD, **head)
            tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))
            return {"precision": precision, "drift": drift, "window": config.max_position_embeddings - 2}
    raise UnsupportedError(f"its probabilities on the engine are up to {drifts.max():.2f} from the true ones")
