"""Finding the outline in a language model's answer."""

import re

from outwright.outlines.lines import Item
from outwright.text.chatter import is_offer, without_preamble

_FENCED = re.compile(r"^[ \t]*(?:```|~~~)[^\n]*\n(.*?)(?:^[ \t]*(?:```|~~~)|\Z)", re.DOTALL | re.MULTILINE)
_JSON_START = re.compile(r'(?:^|(?<=[:：]))[ \t]*(?=\{\s*"|\[\s*["{])', re.MULTILINE)
_LABEL = re.compile(
    r"(?:(?:(?:the|article|document|concise|moderate|comprehensive|detailed|final|story) ){0,3}"
    r"(?:outline|(?:table of )?contents)|[^:：]{0,12}(?:目录|大纲|提纲))\s?(?:[:：]\s*|$)|[:：]\s*",
    re.IGNORECASE,
)
# Beside what a model says around any answer, it says these around an outline.
_OPENING = re.compile(
    r"(?:here(?: is| are|['’]s)|below is)\b|好的[，。！]|根据.{0,12}(?:文章|内容)", re.IGNORECASE
)
_CLOSING = re.compile(r"th(?:is|e above) outline|希望这个|以上(?:是|就是|目录)", re.IGNORECASE)
_MOST_OPENING_LINES = 50


def without_wrapping(answer: str) -> str:
    """What is inside the answer's fence, or else the answer from where its JSON starts."""
    answer = max(_FENCED.findall(answer), key=len, default="").strip("\n") or answer
    start = _JSON_START.search(answer)
    return answer[start.end() :] if start and answer.count("\n", 0, start.start()) < 5 else answer


def without_chatter(items: list[Item]) -> list[Item]:
    """The items without the label and remarks that stand before and after the outline."""
    marked = [index for index, item in enumerate(items) if item.kind != "plain"]
    start, end = 0, len(items)
    while start < min(end, _MOST_OPENING_LINES) and items[start].kind in ("plain", "bold", "heading"):
        item = items[start]
        label = _LABEL.match(item.text)
        if label and (rest := item.text[label.end() :] or item.point):
            item.text, item.point = rest, None
            break
        if not label and not (item.kind == "plain" and _is_opening(item, items[start + 1 :], bool(marked))):
            break
        start += 1
    for index in range(max([start, *marked]) + 1, end):
        item = items[index]
        # After a heading or a bold label, the first paragraph is its point.
        is_point = items[index - 1].is_label and not items[index - 1].point
        set_apart = bool(marked) and item.after_blank and not item.indent and not is_point
        is_remark = _CLOSING.match(item.text) or is_offer(item.text)
        if is_remark or (set_apart and items[marked[-1]].kind != "heading"):
            end = index
            break
    return items[start:end]


def _is_opening(item: Item, rest: list[Item], has_list: bool) -> bool:
    if _OPENING.match(item.text) or without_preamble(item.text) != item.text:
        return True
    if item.text.endswith((":", "：")):
        return not any(later.kind == "plain" and later.text.endswith((":", "：")) for later in rest)
    return has_list and item.text.endswith((".", "。"))
