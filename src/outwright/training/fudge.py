"""The loss of FUDGE's classifier: every prefix of an answer should tell the answer's attributes."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from outwright.outlining.attribute_classifier import AttributeClassifier
from outwright.training.objectives import Batch


class PrefixLoss(nn.Module):
    def __init__(self, vocabulary: int, kinds: Mapping[str, str], seed: int) -> None:
        super().__init__()
        torch.manual_seed(seed)
        self.classifier = AttributeClassifier(vocabulary, kinds)

    def forward(self, batch: Batch, seed: int) -> dict[str, Tensor]:
        rows = [row for group in batch for row in group]
        tokens = nn.utils.rnn.pad_sequence([torch.tensor(list(row.answer)) for row in rows], batch_first=True)
        log_probs, _ = self.classifier(tokens.to(self.classifier.embedding.weight.device))
        losses = []
        for row, own in zip(rows, log_probs, strict=True):
            wanted = [self.classifier.names.index(name) for name in row.attributes]
            losses.append(-own[: len(row.answer), wanted].mean())
        return {"loss": torch.stack(losses)}
