"""The paper's method: one prompt for the whole outline, which is then tied to the text."""

import math
from collections.abc import Sequence

from outwright.errors import ContextError, InputError, ModelError
from outwright.models.protocol import GREEDY, Generator, Request, Sampling
from outwright.outlines.parsing import parse_outline
from outwright.outlines.tree import Node, Outline
from outwright.outlining.passages import Passages
from outwright.outlining.phrases import key_phrase, key_sentence
from outwright.outlining.rules import Rules
from outwright.outlining.sections import Section, new_section, walk
from outwright.outlining.trained import Order
from outwright.partition import aligned_runs
from outwright.progress import log
from outwright.prompts.recipe import Recipe
from outwright.text.chatter import is_chatter
from outwright.text.words import folded_words

ANSWER_TOKENS = {"concise": 300, "moderate": 800, "comprehensive": 2000}
_SERVER_ROOM = 2
_PROMPT_TOKENS = 128
_ATTEMPTS = 3
_EVENNESS = 0.05


def direct_sections(passages: Passages, model: Generator, order: Order, article: str) -> list[Section]:
    outline, detail = _ask(model, direct_request(model, order, article, passages.language)), order.detail
    nodes = (
        outline.nodes[0].children if len(outline.nodes) == 1 and outline.nodes[0].children else outline.nodes
    )
    proposed: dict[Section, Node] = {}
    sections = _anchored(passages, nodes, range(len(passages.sentences)), proposed)
    rules = Rules(passages)
    parents = {child: section for section in walk(sections) for child in section.children}
    stand_ins = 0
    for section in walk(sections):
        node, passage = proposed[section], passages.as_written(section.start, section.span)
        heading = rules.heading(node.heading, passage)
        if not heading and section in parents:
            # "Costs" may fairly come under two parents, and its parent tells the second from the first.
            heading = rules.heading(f"{parents[section].heading}: {node.heading}", passage)
            heading = heading if heading and ":" in heading else None
        stand_ins += not heading
        section.heading = heading or key_phrase(passages, section.span, rules)
        rules.take(section.heading)
        if detail == "concise":
            section.children = []
        if detail == "comprehensive" and not section.children:
            section.point = rules.point(node.claim, section.span) or key_sentence(passages, section.span)
        elif detail not in ANSWER_TOKENS and node.point:
            section.point = rules.point(node.point, section.span)
    if stand_ins:
        log.warning(
            "%d of the model's headings failed the checks, and key phrases stand for them.", stand_ins
        )
    return sections


def direct_request(model: Generator, order: Order, article: str, language: str) -> Request:
    recipe = order.recipe or Recipe()
    limit = ANSWER_TOKENS.get(order.detail, ANSWER_TOKENS["comprehensive"]) * (
        1 if model.prefills else _SERVER_ROOM
    )
    if learnt := recipe.answer_tokens("direct", order.attributes):
        # Most answers are far shorter than the longest, so a small context may hold less than that.
        room = (model.context or math.inf) - model.count_tokens(article) - _PROMPT_TOKENS
        limit = int(max(learnt // 4, min(learnt, room)))
    return recipe.request("direct", article, order.attributes, language, limit, _is_looping)


def _is_looping(answer: str) -> bool:
    """Whether the last four whole lines have all come before, numbering aside."""
    if not answer.endswith("\n"):
        return False
    lines = [" ".join(w for w in folded_words(line) if not w[0].isdigit()) for line in answer.splitlines()]
    lines = [line for line in lines if line]
    return len(lines) > 4 and all(lines[-back] in lines[:-back] for back in range(1, 5))


def _ask(model: Generator, request: Request) -> Outline:
    for attempt in range(_ATTEMPTS):
        try:
            [answer] = model.generate([request], Sampling(temperature=0.7) if attempt else GREEDY)
        except ContextError as error:
            raise ContextError(
                f"The document is too long for the direct method. {error} Use --method anchored, "
                "which takes any length, or a model with a longer context."
            ) from error
        try:
            outline = parse_outline(
                answer.text.rpartition("\n")[0] if answer.truncated else answer.text, from_model=True
            )
        except InputError:
            continue
        if all(is_chatter(node.heading) for node in outline.nodes):
            continue
        if answer.truncated:
            log.warning(
                "%s didn't finish its outline in %d tokens; the end may be missing.",
                model.name,
                request.max_tokens,
            )
        return outline
    raise ModelError(
        f"{model.name} gave no outline in {_ATTEMPTS} tries. Use --method anchored, or a larger model."
    )


def _anchored(
    passages: Passages, nodes: Sequence[Node], span: range, proposed: dict[Section, Node]
) -> list[Section]:
    """Sections that share out `span` among `nodes`, in their order, each where the text is most like it."""
    distinct = list({tuple(folded_words(node.heading)): node for node in reversed(nodes)}.values())
    distinct = [node for node in nodes if any(node is kept for kept in distinct)]
    if not distinct:
        return []
    texts = [
        ". ".join(f"{p[-1].heading} {p[-1].point or ''}" for p in Outline((node,)).walk())
        for node in distinct
    ]
    similarity = passages.embed(texts) @ passages.vectors(span).T
    if len(distinct) > len(span):
        log.warning("Left out %d headings that have no sentence to themselves.", len(distinct) - len(span))
        kept = sorted(similarity.max(1).argsort()[-len(span) :])
        distinct, similarity = [distinct[index] for index in kept], similarity[kept]
    # A general heading is close to every sentence; what places it is where it is closest.
    distance = similarity.mean(1, keepdims=True) - similarity
    starts = aligned_runs(distance, _EVENNESS * len(distinct) / len(span))
    sections = []
    for node, first, last in zip(distinct, starts, [*starts[1:], len(span)], strict=True):
        section = new_section(passages, span[first:last])
        section.children = _anchored(passages, node.children, section.span, proposed)
        proposed[section] = node
        sections.append(section)
    return sections
