"""Dividing documents among train, dev and test, so that no text is on two sides."""

import hashlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from outwright.data.dataset import SPLITS
from outwright.errors import InputError
from outwright.text.words import folded_words

SPLIT_NAMES = {name: name for name in SPLITS} | dict.fromkeys(("validation", "valid", "val"), "dev")
_SHINGLE_WORDS, _SKETCH = 8, 32
_PLACE_VALUES = np.full(_SHINGLE_WORDS, 0x9E3779B97F4A7C15, np.uint64).cumprod()
"""Powers of a large odd number, modulo 2**64, which mix a phrase's words into one hash."""
_MOST_HOLDERS = 50
"""A phrase in more documents than this is boilerplate, and following them all would take quadratic time."""


class Fingerprint:
    """What tells a text's copies and near copies, whatever their case, punctuation or line breaks."""

    def __init__(self, text: str) -> None:
        words = " ".join(folded_words(text)).encode()
        self.exact = hashlib.sha256(words).digest()
        codes = np.fromiter(map(zlib.crc32, words.split(b" ")), np.uint64)
        hashes = np.convolve(codes, _PLACE_VALUES[: len(codes)], "valid")
        self.sketch: list[int] = np.unique(hashes)[:_SKETCH].tolist()


def check_shares(dev: float, test: float) -> None:
    if not (dev >= 0 and test >= 0 and dev + test <= 1):
        raise InputError(f"The dev and test shares must add up to between 0 and 1, not {dev} and {test}.")


def families(prints: Sequence[Fingerprint], groups: Sequence[str]) -> list[list[int]]:
    """The documents that must stay together: those that share half their phrases, or a named group."""
    parents = list(range(len(prints)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    holders: defaultdict[int, list[int]] = defaultdict(list)
    first_of_group: dict[str, int] = {}
    for index, (fingerprint, group) in enumerate(zip(prints, groups, strict=True)):
        shared = Counter(other for value in fingerprint.sketch for other in holders[value])
        kin = [
            other
            for other, count in shared.items()
            if 2 * count >= min(len(fingerprint.sketch), len(prints[other].sketch))
        ]
        for other in kin + ([first_of_group.setdefault(group, index)] if group else []):
            parents[root(other)] = root(index)
        for value in fingerprint.sketch:
            if len(holders[value]) < _MOST_HOLDERS:
                holders[value].append(index)
    members: defaultdict[int, list[int]] = defaultdict(list)
    for index in range(len(prints)):
        members[root(index)].append(index)
    return list(members.values())


def assign_splits(
    prints: Sequence[Fingerprint],
    groups: Sequence[str],
    given: Sequence[str | None],
    shares: tuple[float, float],
    seed: int,
) -> list[str]:
    """Each document's split, in any order. A family takes the most held-out split `given` to a member."""
    splits = ["train"] * len(prints)
    free = []
    for family in families(prints, groups):
        if named := [split for index in family if (split := given[index])]:
            for index in family:
                splits[index] = max(named, key=SPLITS.index)
        else:
            free.append(family)
    free.sort(key=lambda family: min(hashlib.sha256(b"%d" % seed + prints[i].exact).digest() for i in family))
    total = sum(map(len, free))
    room = {name: _quota(share, total) for name, share in (("test", shares[1]), ("dev", shares[0]))}
    for family in free:
        # A large family goes where it fills more of the quota than it overshoots.
        split = next((name for name, left in room.items() if 2 * left > len(family)), "train")
        for index in family:
            splits[index] = split
        if split != "train":
            room[split] -= len(family)
    return splits


def _quota(share: float, total: int) -> int:
    """A small collection still holds one document out, if that leaves some to train on."""
    return max(round(share * total), int(share > 0 and total >= 3))
