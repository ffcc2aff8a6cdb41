"""Train the model of section openings: python recipes/section_openings.py DATA_FOLDER

It learns from the places where authors put their own headings, with and without their paragraph breaks, and
from the model-labelled sections of `outlines`. It takes about half an hour on one core.
"""

import argparse
import random
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from outwright.outlining import openings
from outwright.outlining.passages import Passages

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from section_cases import MAJOR, Case, captioned, make_case, split_rows, unbroken

LITERARY_TEXTS, CAPTIONED_TEXTS = 150, 250
WIDTH, STATE, WORD_SIZE, DROPOUT = 192, 96, 12, 0.25
EPOCHS, BATCH, LONGEST = 10, 16, 160
UNBROKEN_SHARE, EXCERPT_SHARE = 0.6, 0.2
"""An excerpt is like the text under an author's heading: it has no lead."""


@dataclass(frozen=True)
class Text:
    source: str
    vectors: np.ndarray
    signs: np.ndarray
    layouts: tuple[np.ndarray, np.ndarray]
    words: np.ndarray
    marks: np.ndarray


class Network(torch.nn.Module):
    """What `openings.opening_odds` computes."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.words = torch.nn.Embedding(openings.WORD_BUCKETS, WORD_SIZE)
        self.entry = torch.nn.Linear(inputs + 2 * WORD_SIZE, WIDTH)
        self.gru = torch.nn.GRU(WIDTH, STATE, openings.LAYERS, True, True, DROPOUT, bidirectional=True)
        self.exit = torch.nn.Linear(2 * STATE, 2)
        self.drop = torch.nn.Dropout(DROPOUT)
        torch.nn.init.normal_(self.words.weight, std=0.02)
        # A unit vector's parts are small.
        torch.nn.init.normal_(self.entry.weight, std=0.15)

    def forward(self, vectors: torch.Tensor, signs: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        inputs = torch.cat([self.drop(vectors), signs, self.drop(self.words(words).flatten(2))], 2)
        return self.exit(self.drop(self.gru(self.drop(self.entry(inputs).relu()))[0]))


def cases(data: Path) -> Iterator[Case]:
    for name, most in (("outlines", None), ("literary", LITERARY_TEXTS), ("sections_en", None)):
        found = [make_case(name, row) for row in split_rows(data, name, "train")[:most]]
        yield from found
    yield from map(captioned, found[:CAPTIONED_TEXTS])


def prepared(case: Case, vectors: np.ndarray) -> Text:
    signs = openings.topic_signs(case.sentences, vectors.astype(np.float32))
    layouts = openings.layout_signs(case.sentences), openings.layout_signs(unbroken(case).sentences)
    words = openings.first_words(case.sentences)
    return Text(case.source, vectors.astype(np.float16), signs, layouts, words, case.marks)


def batches(texts: list[Text], chance: random.Random) -> list[list[tuple[Text, slice]]]:
    """Stretches of equal length, so that none needs padding."""
    pieces = []
    for text in texts:
        count = len(text.marks)
        starts = [at for at in text.marks.nonzero()[0] if at < count - 12]
        start = chance.choice(starts) if starts and chance.random() < EXCERPT_SHARE else 0
        firsts = [start, *range(start + LONGEST, count - LONGEST // 4, LONGEST)]
        # Wikipedia would otherwise drown the other kinds of text.
        repeats = 1 if text.source == "wikipedia" else 2
        pieces += [(min(LONGEST, count - at), chance.random(), text, at) for at in firsts * repeats]
    pieces.sort(key=lambda piece: piece[:2])
    groups = [pieces[at : at + BATCH] for at in range(0, len(pieces), BATCH)]
    chance.shuffle(groups)
    return [[(text, slice(at, at + group[0][0])) for *_, text, at in group] for group in groups]


def train(texts: list[Text]) -> dict[str, np.ndarray]:
    torch.manual_seed(0)
    chance, first = random.Random(0), texts[0]
    network = Network(sum(each.shape[1] for each in (first.vectors, first.signs, first.layouts[0])))
    steps = [batch for _ in range(EPOCHS) for batch in batches(texts, chance)]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=len(steps), pct_start=0.1)
    for batch in steps:
        rows = []
        for text, span in batch:
            signs = np.hstack([text.signs[span], text.layouts[chance.random() < UNBROKEN_SHARE][span]])
            rows.append((text.vectors[span], signs, text.words[span], text.marks[span]))
        vectors, signs, words, marks = (torch.from_numpy(np.stack(each)) for each in zip(*rows, strict=True))
        (opens, major), marks = network(vectors.float(), signs, words)[:, 1:].unbind(2), marks[:, 1:]
        starts = (marks > 0).float()
        loss = cross_entropy(opens, starts) + cross_entropy(major, (marks == MAJOR).float(), starts)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return {name: value.numpy().astype(np.float16) for name, value in network.state_dict().items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    usable = (c for c in cases(parser.parse_args().data) if c.language == "en" and len(c.sentences) > 3)
    known = [prepared(case, Passages(case.document()).vectors(range(len(case.marks)))) for case in usable]
    np.savez_compressed(Path(openings.__file__).with_suffix(".npz"), **train(known))
