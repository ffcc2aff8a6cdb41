"""FUDGE's classifier: given the start of an answer, which attributes will the whole of it have?"""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

_FILE = "classifier.safetensors"
_WIDTH = 64


class AttributeClassifier(nn.Module):
    """Recurrent, so that trying a candidate token costs one step."""

    def __init__(self, vocabulary: int, kinds: Mapping[str, str]) -> None:
        """`kinds` gives each attribute's kind. Attributes of one kind exclude each other."""
        super().__init__()
        self.kinds, self.names = dict(kinds), list(kinds)
        self.embedding = nn.Embedding(vocabulary, _WIDTH)
        # A token that training never saw should say nothing.
        nn.init.normal_(self.embedding.weight, std=0.02)
        self.memory = nn.GRU(_WIDTH, 2 * _WIDTH, batch_first=True)
        self.scores = nn.Linear(2 * _WIDTH, len(kinds))

    def forward(self, tokens: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Log-probabilities [rows, positions, attributes] after each of `tokens`, and the last state."""
        # Some models predict more ids than their tokenizers have.
        states, state = self.memory(
            self.embedding(tokens.clamp_max(self.embedding.num_embeddings - 1)), state
        )
        scores, kinds = self.scores(states).float(), self.kinds.values()
        rivals = torch.tensor([[kind == other for other in kinds] for kind in kinds], device=tokens.device)
        return scores - scores[..., None, :].where(rivals, -torch.inf).logsumexp(-1), state

    def save(self, weights: Mapping[str, Tensor], folder: Path) -> None:
        own = {name: weight.clone() for name, weight in weights.items()}
        save_file(own, folder / _FILE, {"kinds": json.dumps(self.kinds)})


def load_classifier(folder: Path) -> AttributeClassifier:
    weights = load_file(folder / _FILE)
    with safe_open(folder / _FILE, "pt") as file:
        classifier = AttributeClassifier(
            len(weights["embedding.weight"]), json.loads(file.metadata()["kinds"])
        )
    classifier.load_state_dict(weights)
    return classifier.eval()
