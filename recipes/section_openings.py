"""Train the model of section openings: python recipes/section_openings.py DATA_FOLDER

It learns from the places where authors put their own headings, in the train split of `sections_en`.
"""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
import torch

from outwright.models.loading import load_embedder
from outwright.outlining import openings
from outwright.reading import parse_text
from outwright.text.words import count_words

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from common import load_rows

WIKIPEDIA_ARTICLES, OTHER_ARTICLES, MOST_WORDS = 650, 200, 2200
HIDDEN, EPOCHS, BATCH = 96, 6, 128


def examples(data: Path) -> tuple[np.ndarray, np.ndarray]:
    rows = [
        row for row in load_rows(data, "sections_en", "train") if len(row["markdown"].split()) < MOST_WORDS
    ]
    chosen = [row for row in rows if row["source"] == "wikipedia"][:WIKIPEDIA_ARTICLES]
    chosen += [row for row in rows if row["source"] != "wikipedia"][:OTHER_ARTICLES]
    features, labels = [], []
    for row in chosen:
        document = parse_text(row["markdown"])
        texts = [sentence.plain for sentence in document.sentences]
        words = np.array([count_words(text) for text in texts], dtype=np.float32)
        firsts = np.searchsorted([s.start for s in document.sentences], [h.start for h in document.headings])
        features.append(openings.opening_features(load_embedder().embed(texts), words)[1:])
        labels.append(np.isin(np.arange(1, len(texts)), firsts))
    return np.vstack(features), np.concatenate(labels)


def train(features: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    inputs, targets = torch.from_numpy(features), torch.from_numpy(labels).float()
    hidden, output = torch.nn.Linear(inputs.shape[1], HIDDEN), torch.nn.Linear(HIDDEN, 1)
    model = torch.nn.Sequential(torch.nn.Dropout(0.2), hidden, torch.nn.ReLU(), torch.nn.Dropout(0.4), output)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    steps = EPOCHS * math.ceil(len(inputs) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2e-3, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(inputs)).split(BATCH):
            torch.nn.functional.binary_cross_entropy_with_logits(
                model(inputs[batch])[:, 0], targets[batch]
            ).backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    weights = {
        "hidden": hidden.weight.T,
        "hidden_bias": hidden.bias,
        "output": output.weight[0],
        "output_bias": output.bias - targets.mean().logit(),
    }
    return {name: value.detach().numpy().astype(np.float16) for name, value in weights.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    trained = train(*examples(parser.parse_args().data))
    np.savez_compressed(Path(openings.__file__).with_suffix(".npz"), **trained)
