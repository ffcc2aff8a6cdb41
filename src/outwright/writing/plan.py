"""Which part to draft next, and how long it should be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from outwright.writing.brief import Point
from outwright.writing.prose import Line

_SHORTEST_PIECE = 20
_LENGTH_TOLERANCE = 0.04
_SPARE_PIECES = 6
"""How often a point is carried on beyond its plan, for a model that writes less than it is asked."""


@dataclass(eq=False)
class PartInProgress:
    """One point's part, which a long budget divides into pieces that are drafted in turn."""

    number: int
    point: Point
    pieces: list[list[Line]] = field(default_factory=list)
    met: bool = False
    done: bool = False

    @property
    def empty_pieces(self) -> int:
        return self.pieces.count([])

    @property
    def lines(self) -> list[Line]:
        return [line for piece in self.pieces for line in piece]

    @property
    def words(self) -> int:
        return sum(line.words for line in self.lines)


class Plan:
    """Parts form chains. Within one, each is drafted after the last and sees it; chains go side by side."""

    def __init__(self, points: Sequence[Point], piece_words: int, points_in_turn: int, width: int) -> None:
        self.parts = [PartInProgress(number, point) for number, point in enumerate(points)]
        self._piece_words, self._width = piece_words, width
        # Long parts have pieces enough of their own to wait for.
        length = points_in_turn if points[0].words <= piece_words else 1
        self._chains = [self.parts[at : at + length] for at in range(0, len(points), length)]
        self._total = sum(point.words for point in points)
        self._surplus = 0

    def keep(self, part: PartInProgress, lines: list[Line]) -> None:
        """Take `lines` as the whole part. Their length changes no other part's."""
        part.pieces, part.met, part.done = [lines], True, True

    def next_parts(self) -> list[PartInProgress]:
        heads = (next((part for part in chain if not part.done), None) for chain in self._chains)
        return [part for part in heads if part][: self._width]

    def wanted(self, part: PartInProgress) -> int:
        """The length of the part's next piece."""
        left = max(self._budget(part) - part.words, 1)
        return round(left / math.ceil(left / (1.2 * self._piece_words)))

    def is_last_piece(self, part: PartInProgress) -> bool:
        return part is self.parts[-1] and self._budget(part) - part.words <= 1.2 * self._piece_words

    def add(self, part: PartInProgress, piece: list[Line]) -> None:
        part.pieces.append(piece)
        is_last = all(other.done for other in self.parts if other is not part)
        slack = (
            _LENGTH_TOLERANCE * min(self._total, 1000)
            if is_last
            else max(_SHORTEST_PIECE, 0.15 * part.point.words)
        )
        most_pieces = math.ceil(part.point.words / self._piece_words) + _SPARE_PIECES
        is_spent = len(part.pieces) >= 2 * most_pieces or part.empty_pieces >= 3
        if (part.words and self._budget(part) - part.words <= max(slack, 6)) or is_spent:
            part.done = True
            self._surplus += part.words - part.point.words

    def _budget(self, part: PartInProgress) -> int:
        """The part's share, less its share of what finished parts ran over."""
        unfinished = sum(not other.done for other in self.parts)
        budget = part.point.words - self._surplus / unfinished
        return round(min(max(budget, 0.4 * part.point.words), 2 * part.point.words))
