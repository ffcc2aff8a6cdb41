"""Laying many prompts and answers in one unpadded sequence, with each article in it once.

    [article][prompt's end + answer 1][prompt's end + answer 2] [next article]...

Attention is told the layout, so each answer sees its article and itself. A passed cache would do the
same, but transformers drops it under activation checkpointing; a 4D mask would compute the hidden pairs too.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from torch import Tensor


class Exchange(NamedTuple):
    prompt: Sequence[int]
    answer: Sequence[int]


def shared_length(exchanges: Sequence[Exchange]) -> int:
    """How many tokens all the prompts open with. A prompt's last token predicts, so it is never shared."""
    columns = zip(*(exchange.prompt[:-1] for exchange in exchanges), strict=False)
    return sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, columns))


class Segment(NamedTuple):
    """The places of one answer, with the end of its prompt or the whole of it."""

    places: range
    article: range
    """In the earlier pass, if there is one."""
    holds_article: bool


class Layout:
    """One forward pass. It is no dataclass, because FSDP would hand each layer a copy of one."""

    def __init__(self, earlier: "Layout | None" = None, keeps: bool = False) -> None:
        """A pass that `keeps` its keys and values can be the `earlier` one of a pass without articles."""
        self.earlier = earlier
        self.kept: dict[Any, tuple[Tensor, Tensor]] | None = {} if keeps else None
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.predicting: list[int] = []
        """The places that predict the answers' tokens, in the order that the exchanges were given."""
        self.segments: list[Segment] = []
        self.windows: set[int] = set()
        self.tensors: dict[Any, Any] = {}
        """Masks and indices, which the first layer makes for the rest."""

    def add(self, exchanges: Sequence[Exchange], shared: int, article: range | None = None) -> range:
        """Add exchanges that open with `shared` tokens, and give those tokens' places."""
        places: dict[int, range] = {}
        # The longest answer follows the article, as plain causal attention is the fastest kind.
        for index in sorted(range(len(exchanges)), key=lambda index: -len(exchanges[index].answer)):
            prompt, answer = exchanges[index]
            start, holds_article = len(self.tokens), article is None
            if article is None:
                article = range(start, start + shared)
            first = 0 if holds_article else shared
            tokens = [*prompt, *answer[:-1]][first:]
            self.tokens += tokens
            self.positions += range(first, first + len(tokens))
            self.segments.append(Segment(range(start, len(self.tokens)), article, holds_article))
            places[index] = range(len(self.tokens) - len(answer), len(self.tokens))
        self.predicting += [place for index in sorted(places) for place in places[index]]
        return article or range(0)
