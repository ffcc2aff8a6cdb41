"""A model server that names and writes well enough to pass the library's checks, and texts to give it."""

import random
import re
import time
from pathlib import Path

from outwright.text.lexicon import common_words

BEES = (Path(__file__).parents[2] / "examples" / "bees.txt").read_text(encoding="utf-8")
FAST_NLI = "cross-encoder/nli-MiniLM2-L6-H768"
TOLD = {
    "Mara finds a rusty key in a coat.": "In a coat Mara found a key that was rusty.",
    "Mara opens the shed by the lake.": "Down by the lake, Mara opened the shed.",
    "Mara repairs the broken boat.": "The boat was broken, and Mara repaired it.",
}
POINTS = list(TOLD)
_VOCABULARY = sorted(common_words())
_chance = random.Random(0)


def answer(call):
    if point := point_of(call):
        padding = (f"The {' '.join(_chance.sample(_VOCABULARY, 7))}." for _ in range(3))
        return " ".join([TOLD.get(point, ""), *padding])
    passage = call.body["messages"][-1]["content"]
    first, second = sorted(set(re.findall(r"\b[a-z]+\b", passage)), key=lambda word: (-len(word), word))[:2]
    return f"Song of {first} and {second}" if "figurative" in call.prompt else f"{first.title()} and {second}"


def point_of(call):
    found = re.search(r"point for this part: (.*)", call.prompt)
    return found and found[1]


def outputs(inputs=2):
    """Two systems' outlines of each input. The first system's are the references."""
    topics = ["clay", "sand", "loam", "peat", "silt", "chalk"][:inputs]
    return [
        {
            "id": topic,
            "system": system,
            "article": f"Fields of {topic} drain in their own way. Farmers plough {topic} in spring.",
            "prediction": prediction,
            "reference": f"How {topic} drains\nPloughing {topic}",
        }
        for topic in topics
        for system, prediction in (
            ("alpha", f"- How {topic} drains\n- Ploughing {topic}"),
            ("beta", "1. 天气"),
        )
    ]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
