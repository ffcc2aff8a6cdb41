"""Rows for an outliner: the TKPO paper's C2O (detail) and LO2 (style), and labelled trees."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from outwright.data.articles import Article, Part, is_labelled_tree, read_article, walk
from outwright.data.build import Build, Item, Options
from outwright.data.dataset import Dataset, Unusable
from outwright.data.sources import Record
from outwright.errors import InputError
from outwright.inputs import one_of
from outwright.metrics.overlap import outline_size
from outwright.outlines.markdown import to_markdown
from outwright.outlines.parsing import parse_outline
from outwright.outlines.tree import DETAILS, STYLES, Node, Outline
from outwright.progress import progress_bar
from outwright.prompts.teacher import outline_request
from outwright.rows import Row, RowSource

TASKS = ("outline", "heading", "both")
_DEPTHS = {"concise": 1, "moderate": 2, "comprehensive": 100}
_TEST_SHARE = 0.03


def build_detail(
    source: RowSource, *, task: str | None = None, teacher: bool = True, **options: Any
) -> Dataset:
    """Three levels of detail for each article: from the teacher if one is named, or else from its own tree.

    `task` chooses whole-document rows, passage-to-heading rows, or both; labelled trees give both by default.
    With `teacher` false, a server named in the environment is not used. `options` are those of `Options`.
    """
    build = _start(source, task, options)
    taught = teacher and build.has_teacher
    if task == "heading" and taught:
        raise InputError("Passage-to-heading rows come from the documents' own trees. Add --no-teacher.")
    items = build.prepare(lambda record, changes: _read(build, record, changes, needs_tree=not taught))
    plain = [item for item in items if not item.content.is_labelled]
    if taught:
        _teach(build, [(item, detail) for item in plain for detail in DETAILS])
        for item in plain:
            _check_levels(item)
    else:
        for item in plain:
            _add_tree_rows(item, ["objective"], build.labeller(item.record, "author"))
    return _finish(build, items, task, "objective")


def build_style(source: RowSource, *, task: str | None = None, **options: Any) -> Dataset:
    """Each article's own headings as its literary outline, and the teacher's as its objective one."""
    build = _start(source, task, options)
    if not (build.has_teacher or task == "heading" or all(map(is_labelled_tree, build.records))):
        raise InputError("A teacher writes the objective outlines. Name one with --model or --base-url.")
    items = build.prepare(lambda record, changes: _read(build, record, changes, needs_tree=True))
    questions = []
    for item in (item for item in items if not item.content.is_labelled and task != "heading"):
        # The two outlines differ in style alone, so the teacher is asked for the author's depth.
        detail = "moderate" if any(part.children for part in item.content.parts) else "concise"
        outline = _outline(item.content.parts, detail, "literary")
        item.rows.append(_row(item, outline, detail, "literary", build.labeller(item.record, "author")))
        questions.append((item, detail))
    _teach(build, questions)
    return _finish(build, items, task, "literary")


def _start(source: RowSource, task: str | None, options: dict[str, Any]) -> Build:
    one_of("task", task or TASKS[0], TASKS)
    return Build(source, Options(**options), dev=0, test=_TEST_SHARE)


def _read(build: Build, record: Record, changes: Counter[str], needs_tree: bool) -> Article:
    article = read_article(record)
    if needs_tree and len(article.parts) < 2 and not article.is_labelled:
        raise Unusable("under two headings with text beneath them")
    return article.cleaned(build.clean(article.text, changes), build.clean) if build.options.mask else article


def _finish(build: Build, items: Sequence[Item[Article]], task: str | None, authors_style: str) -> Dataset:
    with progress_bar("Making rows", len(items), "documents") as bar:
        for item in items:
            labelled = item.content.is_labelled
            labeller = build.labeller(item.record, "source" if labelled else "author")
            if task == "heading":
                item.rows.clear()
            elif labelled:
                _add_tree_rows(item, STYLES, labeller)
            if (task in ("heading", "both") or (labelled and not task)) and not item.failure:
                item.rows += _heading_rows(item.content, STYLES if labelled else [authors_style], labeller)
            bar.update()
    return build.finish(items)


def _outline(parts: Sequence[Part], detail: str, style: str) -> Outline:
    def nodes(parts: Sequence[Part], depth: int) -> Iterator[Node]:
        for part in parts if depth else ():
            point = part.point if detail == "comprehensive" else None
            yield Node(part.headings[style], point, children=tuple(nodes(part.children, depth - 1)))

    return Outline(tuple(nodes(parts, _DEPTHS[detail])))


def _row(item: Item[Article], outline: Outline, detail: str, style: str, labeller: str) -> Row:
    return {
        "task": "outline",
        "detail": detail,
        "style": style,
        "labelled_by": labeller,
        "outline": to_markdown(outline).strip(),
        "article": item.content.text,
    }


def _add_tree_rows(item: Item[Article], styles: Sequence[str], labeller: str) -> None:
    for style in styles:
        simpler = None
        for detail in DETAILS:
            outline = _outline(item.content.parts, detail, style)
            # One outline under two names would teach that the attribute means nothing.
            if outline == simpler:
                item.changes[f"{detail} rows left out: the tree has nothing to add at that level"] += 1
            else:
                item.rows.append(_row(item, outline, detail, style, labeller))
            simpler = outline


def _heading_rows(article: Article, styles: Sequence[str], labeller: str) -> Iterator[Row]:
    """For each section, the excerpt that the anchored method would show the model, and the answer wanted."""
    from outwright.outlining.digest import digest
    from outwright.outlining.passages import Passages

    passages = Passages(article.document)
    passages.prepare([part.span for part in article.parts])
    shared = {"language": article.document.language, "labelled_by": labeller}
    for part in walk(article.parts):
        passage = digest(passages, part.span)
        for style in styles:
            yield {
                "task": "heading",
                "style": style,
                **shared,
                "heading": part.headings[style],
                "passage": passage,
            }
        # An author's "point" is only the section's first sentence, which would teach copying.
        if part.point and article.is_labelled:
            yield {"task": "point", **shared, "point": part.point, "passage": passage}


def _teach(build: Build, questions: Sequence[tuple[Item[Article], str]]) -> None:
    """Add the teacher's objective outline, at the detail given, to each article's rows."""
    if not questions:
        return
    teacher = build.teacher
    for item, _ in questions:
        item.failure = teacher.language_fault(item.content.document.language)
    questions = [(item, detail) for item, detail in questions if not item.failure]
    requests = [
        outline_request(item.content.text, detail, item.content.document.language)
        for item, detail in questions
    ]
    answers = teacher.ask(requests, _read_outline)
    for (item, detail), answer in zip(questions, answers, strict=True):
        if isinstance(answer, Unusable):
            item.failure = answer
        else:
            item.rows.append(_row(item, answer, detail, "objective", teacher.label))


def _read_outline(answer: str) -> Outline:
    nodes = parse_outline(answer, from_model=True).nodes
    outline = Outline(nodes[0].children if len(nodes) == 1 else nodes)
    headings = [path[-1].heading.casefold() for path in outline.walk()]
    if len(headings) < 2:
        raise InputError(f"it has under two headings: {answer[:80]!r}")
    if 2 * len(set(headings)) < len(headings):
        raise InputError("it mostly repeats itself")
    if any(len(heading) > 300 for heading in headings):
        raise InputError("it has paragraphs for headings")
    return outline


def _check_levels(item: Item[Article]) -> None:
    sizes = [outline_size(parse_outline(row["outline"]))[0] for row in item.rows]
    if not item.failure and any(simpler > fuller for simpler, fuller in pairwise(sizes)):
        item.failure = Unusable("the teacher's outlines don't grow with the detail", f"{sizes} words")
