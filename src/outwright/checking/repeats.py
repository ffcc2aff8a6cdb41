"""Finding the places where a covered point is told again."""

from collections.abc import Sequence

from outwright.checking.claims import is_statement
from outwright.checking.judge import Judge
from outwright.checking.search import Index, Passage, Search
from outwright.vectors import Vectors

_MOST_REPEATS = 3
_AS_FULL = 0.8
"""How near the first telling's match a second must come. Less is a mention, or more detail."""
_ALIKE = 0.65
_SURE = 0.95


def find_repeats(
    judge: Judge, index: Index, told: Sequence[tuple[str, Vectors, Passage]]
) -> list[list[Passage]]:
    """For each point with its vector and passage: every telling of it, in the text's order."""
    cores, repeats, doubts = [], [], []
    for number, (point, vector, passage) in enumerate(told):
        search = Search(index, point, vector)
        # The passage may itself hold two tellings, side by side.
        core = search.core(passage)
        others = [search.core(other) for other in search.best(_MOST_REPEATS, index.beside(core))]
        copies = [other for other in others if index.copied(core, other) and other.match >= core.match / 2]
        cores.append(core)
        repeats.append(copies)
        # A topic comes up again and again without being repeated, so only a copy counts for one.
        doubts += [
            (number, other)
            for other in others
            if other not in copies
            and is_statement(point)
            and other.match >= _AS_FULL * core.match
            and index.likeness(core, other) >= _ALIKE
        ]
    judgements = judge.judge([(told[number][0], index.alone(other)) for number, other in doubts])
    for (number, other), judgement in zip(doubts, judgements, strict=True):
        if judgement.support >= _SURE:
            repeats[number].append(other)
    return [
        sorted([core, *others], key=lambda telling: telling.first) if others else [passage]
        for (_, _, passage), core, others in zip(told, cores, repeats, strict=True)
    ]
