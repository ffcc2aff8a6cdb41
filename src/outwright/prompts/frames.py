"""What a trained writer reads before it writes, as tokens. Training and writing both get them from here.

                 decoder-only                                   encoder-decoder
whole outline    outline, opening > text                        outline | opening > text
outline control  opening, point 1 > snippet 1, point 2 > ...    point 2 | opening, snippet 1, mark > ...
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from string import Template

from outwright.errors import ContextError
from outwright.prompts.writer_recipe import WriterRecipe
from outwright.text.sentences import ends_sentence

_STRIDES = 4
"""The context moves on by a quarter at a time."""


@dataclass(frozen=True)
class Frame:
    """The decoder reads `head`, `earlier`, `cue` and its own answer. Only the second and last can move out."""

    context: int
    head: Sequence[int]
    earlier: Sequence[int] = ()
    cue: Sequence[int] = ()
    source: Sequence[int] = ()
    """The encoder's input."""

    def prompt(self, written: Sequence[int], wanted: int) -> list[int]:
        """What to read after `written`, with room for `wanted` tokens more or for a stride of them."""
        stride = self.context // _STRIDES
        length = len(self.head) + len(self.earlier) + len(self.cue) + len(written)
        excess = max(0, length + min(wanted, stride) - self.context)
        # Moving in whole strides lets neighbouring snippets share a pass.
        gone = -(-excess // stride) * stride
        return [*self.head, *self.earlier[gone:], *self.cue, *written[max(0, gone - len(self.earlier)) :]]

    def following(self, answer: Sequence[int], keeps_cue: bool) -> list[int]:
        """The next frame's `earlier`."""
        return [*self.earlier, *(self.cue if keeps_cue else ()), *answer]


class Framer:
    def __init__(self, recipe: WriterRecipe, encode: Callable[[str], list[int]]) -> None:
        self.recipe, self.encode = recipe, encode

    def opening(self, opening: str) -> list[int]:
        return self.encode(f" {opening}") if opening else []

    def outline(self, points: Sequence[str]) -> str:
        if not self.recipe.encoder_decoder:
            return "\n".join(points)
        # T5 has no token for a line break, and BART runs lines together.
        return " ".join(point if ends_sentence(point) else f"{point}." for point in points)

    def whole(self, points: Sequence[str], earlier: Sequence[int]) -> Frame:
        """For the text of all the points."""
        recipe, outline = self.recipe, self.outline(points)
        if recipe.encoder_decoder:
            return Frame(recipe.context, recipe.start, earlier, source=self._source("outline", outline))
        head = self._held("outline", Template(recipe.outline_prompt).safe_substitute(outline=outline))
        return Frame(recipe.context, recipe.start + head, earlier)

    def point(self, point: str, earlier: Sequence[int]) -> Frame:
        """For one point's snippet."""
        recipe = self.recipe
        if recipe.encoder_decoder:
            cue, source = self.encode(recipe.snippet_mark), self._source("point", point)
        else:
            cue, source = self._held("point", Template(recipe.point_prompt).safe_substitute(point=point)), []
        return Frame(recipe.context, recipe.start, earlier, cue, source)

    def after(self, frame: Frame, snippet: Sequence[int]) -> list[int]:
        """What comes before the next point. A decoder-only model keeps its points, so one pass reads all."""
        return frame.following(snippet, keeps_cue=not self.recipe.encoder_decoder)

    def summary(self, text: str, answer_length: int) -> tuple[Frame, bool]:
        """For the summariser, and whether it holds all of `text`. Of too long a text, it holds the start."""
        recipe, tokens = self.recipe, self.encode(text)
        if recipe.encoder_decoder:
            room = self._source_room
            source = [*recipe.source_start, *tokens[:room], *recipe.source_end]
            return Frame(recipe.context, recipe.start, source=source), len(tokens) <= room
        lead, _, cue = map(self.encode, recipe.summary_prompt.partition("$text"))
        head = recipe.start + lead
        room = max(0, recipe.context - len(head) - len(cue) - min(answer_length, recipe.context // 2))
        return Frame(recipe.context, head, tokens[:room], cue), len(tokens) <= room

    @property
    def _source_room(self) -> int:
        return self.recipe.context - len(self.recipe.source_start) - len(self.recipe.source_end)

    def _source(self, what: str, text: str) -> list[int]:
        tokens = self._fitting(what, text, self._source_room)
        return [*self.recipe.source_start, *tokens, *self.recipe.source_end]

    def _held(self, what: str, text: str) -> list[int]:
        """Tokens that stay as the context moves, and so may take only half of it."""
        return self._fitting(what, text, self.recipe.context // 2)

    def _fitting(self, what: str, text: str, room: int) -> list[int]:
        tokens = self.encode(text)
        if len(tokens) > room:
            remedy = ", or train with --method oc, which reads one point at a time" * (what == "outline")
            raise ContextError(
                f"The {what} takes {len(tokens):,} tokens, and this model has room for {room:,}. "
                f"Shorten it{remedy}."
            )
        return tokens
