"""Documents that share no phrases unless they share a seed."""

import random

_WORDS = """river stone garden window market winter letter mountain teacher village bridge morning forest
kitchen captain harbour meadow lantern orchard festival""".split()


def prose(seed, sentences=3):
    pick = random.Random(str(seed)).choice
    return " ".join(
        "The {} and the {} {} stood near a {} {}.".format(*(pick(_WORDS) for _ in range(5)))
        for _ in range(sentences)
    )


def article(seed):
    sections = ["## Soil", "### Clay", "### Sand", "## Water"]
    body = "\n\n".join(f"{heading}\n\n{prose((seed, heading))}" for heading in sections)
    return f"# Growing\n\n{prose(seed)}\n\n{body}\n"


def articles(count):
    return [{"id": f"a{n}", "markdown": article(n)} for n in range(count)]
