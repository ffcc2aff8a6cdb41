"""Laying answers out in as few forward passes as read exactly what writing them would."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from outwright.prompts.frames import Frame, Framer


def _tokens() -> "array[int]":
    return array("i")


@dataclass(slots=True)
class Pass:
    """The loss falls on `targets`, each predicted from the matching one of `places` in `tokens`."""

    source: "array[int]"
    tokens: "array[int]" = field(default_factory=_tokens)
    places: "array[int]" = field(default_factory=_tokens)
    targets: "array[int]" = field(default_factory=_tokens)


@dataclass(frozen=True, slots=True)
class Laid:
    passes: Sequence[Pass]
    lengths: Sequence[int]
    """How many of the passes' targets belong to each answer."""


def lay(exchanges: Iterable[tuple[Frame, Sequence[int]]]) -> Laid:
    """Each answer after its frame. One whose prompt carries on from the pass before joins that pass.

    An answer's last token is predicted but not read, so an end token never comes between two snippets.
    """
    passes: list[Pass] = []
    lengths = []
    for frame, answer in exchanges:
        done, source = 0, array("i", frame.source)
        while done < len(answer):
            prompt = array("i", frame.prompt(answer[:done], len(answer) - done))
            targets = answer[done : done + frame.context - len(prompt)]
            if not (passes and passes[-1].source == source and _opens(prompt, passes[-1].tokens)):
                passes.append(Pass(source))
            passes[-1].tokens = prompt + array("i", targets[:-1])
            passes[-1].places.extend(range(len(prompt) - 1, len(passes[-1].tokens)))
            passes[-1].targets.extend(targets)
            done += len(targets)
        lengths.append(len(answer))
    return Laid(passes, lengths)


def lay_writing(framer: Framer, opening: str, points: Sequence[str], answers: Sequence[str]) -> Laid:
    """For the writer: under outline control an answer for each point, and otherwise one in all."""
    earlier, end = framer.opening(opening), framer.recipe.end
    if not framer.recipe.by_point:
        return lay([(framer.whole(points, earlier), [*framer.encode(answers[0]), end])])
    exchanges = []
    for point, answer in zip(points, map(framer.encode, answers), strict=True):
        frame = framer.point(point, earlier)
        exchanges.append((frame, [*answer, end]))
        earlier = framer.after(frame, answer)
    return lay(exchanges)


def lay_summaries(framer: Framer, snippets: Sequence[str], summaries: Sequence[str]) -> tuple[Laid, bool]:
    """For the summariser, and whether it reads every snippet whole."""
    answers = [[*framer.encode(summary), framer.recipe.end] for summary in summaries]
    frames = [framer.summary(f" {s.strip()}", len(a)) for s, a in zip(snippets, answers, strict=True)]
    laid = lay(zip((frame for frame, _ in frames), answers, strict=True))
    return laid, all(is_whole for _, is_whole in frames)


def _opens(prompt: "array[int]", tokens: "array[int]") -> bool:
    return len(prompt) > len(tokens) and prompt[: len(tokens)] == tokens
