"""An outline made ready to write from: its points, their headings and their word budgets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from outwright.checking.claims import is_statement
from outwright.errors import InputError
from outwright.outlines.limits import MAX_POINTS
from outwright.outlines.tree import Node, Outline
from outwright.prompts.writing import Kind, Task
from outwright.text.language import detect_language
from outwright.text.words import count_words
from outwright.writing.genre import guess_kind

MOST_WORDS = 100_000
FEWEST_WORDS_PER_POINT = 10
_USUAL_WORDS_PER_POINT, _USUAL_FEWEST_WORDS = 120, 200
_SUMMING_UP = (
    *("summary", "in summary", "conclusion", "conclusions", "recap", "key takeaways", "final thoughts"),
    *("总结", "小结", "结论", "结语", "fazit", "zusammenfassung", "resumen", "conclusión", "résumé"),
)


@dataclass(frozen=True)
class Point:
    claim: str
    under: tuple[str, ...]
    """The items above it in the outline."""
    headings: tuple[tuple[int, str], ...]
    """The level and text of each heading that is printed just before it."""
    words: int
    kept: str | None = None
    """Its part, if that is already written."""

    @property
    def sums_up(self) -> bool:
        """Whether the item only asks for what came before to be drawn together."""
        return _sums_up(self.claim)


@dataclass(frozen=True)
class Brief:
    task: Task
    points: tuple[Point, ...]

    def keeping(self, parts: Mapping[int, str]) -> "Brief":
        """The brief with `parts` already written, each under its point's number."""
        if unknown := [number for number in parts if number not in range(len(self.points))]:
            raise InputError(
                f"There is no point {unknown[0]!r}. They count from 0 to {len(self.points) - 1}."
            )
        kept = (parts[number].strip() if number in parts else None for number in range(len(self.points)))
        return replace(
            self, points=tuple(replace(p, kept=text) for p, text in zip(self.points, kept, strict=True))
        )


def make_brief(outline: Outline, opening: str | None, kind: Kind | None, words: int | None) -> Brief:
    paths = outline.points()
    if not 1 <= len(paths) <= MAX_POINTS:
        raise InputError(f"The outline has {len(paths):,} points. It needs from 1 to {MAX_POINTS:,}.")
    claims = tuple(path[-1].claim for path in paths)
    opening = (opening or "").strip() or None
    items = (f"{path[-1].heading} {path[-1].point or ''}" for path in outline.walk())
    language = detect_language(" ".join((outline.title or "", opening or "", *items)))
    headings = _headings(outline)
    printed = count_words(outline.title or "") + sum(
        count_words(text) for some in headings for _, text in some
    )
    given = count_words(opening or "")
    if words is None:
        usual = max(_USUAL_FEWEST_WORDS, _USUAL_WORDS_PER_POINT * len(paths))
        words = min(MOST_WORDS, printed + given + usual * (2 if language in ("zh", "ja") else 1))
    fewest = printed + given + FEWEST_WORDS_PER_POINT * len(paths)
    if not fewest <= words <= MOST_WORDS:
        raise InputError(
            f"Can't write this outline in {words:,} words. Ask for {fewest:,} to {MOST_WORDS:,}."
        )
    budgets = _budgets(claims, words - printed - given)
    points = tuple(
        Point(claim, tuple(node.heading for node in path[:-1]), shown, budget)
        for claim, path, shown, budget in zip(claims, paths, headings, budgets, strict=True)
    )
    task = Task(claims, words, kind or guess_kind(claims, language), language, opening, outline.title)
    return Brief(task, points)


def _sums_up(claim: str) -> bool:
    return claim.casefold().strip(" .:") in _SUMMING_UP


def _budgets(claims: Sequence[str], words: int) -> list[int]:
    """Equal shares, but for a summing-up, which can only repeat itself if it is long."""
    most = max(_USUAL_WORDS_PER_POINT, words // 25)
    short = [_sums_up(claim) for claim in claims]
    if all(short) or words <= most * len(claims):
        short = [False] * len(claims)
    share, spare = divmod(words - most * sum(short), short.count(False))
    shares = (share + (number < spare) for number in count())
    return [most if is_short else next(shares) for is_short in short]


def _headings(outline: Outline) -> list[tuple[tuple[int, str], ...]]:
    """For each point, the headings that open there."""
    found, waiting = [], []
    for path in outline.walk():
        node = path[-1]
        if _is_heading(node, path[-2].children if len(path) > 1 else outline.nodes):
            waiting.append((len(path) + 1, node.heading))
        if node.point or not node.children:
            found.append(tuple(waiting))
            waiting = []
    return found


def _is_heading(node: Node, siblings: tuple[Node, ...]) -> bool:
    """A bare item is something to write about, unless it is a topic that stands among sections."""
    if node.is_label or node.children or node.point:
        return True
    return not is_statement(node.heading) and any(sibling.children for sibling in siblings[:200])
