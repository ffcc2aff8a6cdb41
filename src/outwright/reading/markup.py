"""Hiding Markdown's inline markup in place. markdown-it can't do this: its inline tokens have no offsets."""

import html

import regex

from outwright.reading.blocks import HIDDEN

LIST_MARKER = r"(?:[-*+•◦▪‣●○■·–][ \t]+|\d{1,3}[.)][ \t]+|\(?[a-z]\)[ \t]+)"

_TARGET = r"(?:\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}+\)|\[[^\[\]\n]{0,200}\](?<!\[\^?\d+\]\[\^?\d+\]))"
_LABEL = r"(?:[^\[\]]|\[[^\[\]]{0,500}\]){0,1000}+"
_TAGS = (
    "a|abbr|b|big|br|center|cite|code|del|details|div|em|font|h[1-6]|hr|i|img|ins|kbd|li|mark|ol|p|picture|pre"
    "|s|small|source|span|strong|sub|summary|sup|t[dhrt]|table|tbody|thead|u|ul|figure|figcaption|blockquote"
)
_LITERAL = regex.compile(
    r"(?P<hide>\\)(?P<keep>[!-/:-@\[-`{-~])"
    r"|(?<!`)(?P<hide>(?P<ticks>`{1,3}+))(?P<keep>[^`].{0,500}?)(?<!`)(?P<hide>(?P=ticks))(?!`)"
    r"|(?P<hide><)(?P<keep>\w{2,10}://[^\s<>]{1,2000})(?P<hide>>)",
    regex.DOTALL,
)
_EMPHASIS = regex.compile(
    r"(?P<hide>(?P<mark>\*{1,3}))(?=\S)[^*]{1,2000}+(?<=\S)(?P<hide>(?P=mark))"
    r"|(?P<hide>~~)(?=\S)[^~]{1,2000}+(?P<hide>~~)"
    r"|(?<!\w)(?P<hide>(?P<mark>_{1,3}+))(?=\S)[^_]{1,2000}+(?<=\S)(?P<hide>(?P=mark))(?!\w)"
)
_ANY_MARKUP = regex.compile(rf"[\\`<>*_~\[{{&]|\A[\s\0]*{LIST_MARKER}")
_SPACING_TAG = regex.compile(r"(?i)<br ?/?>|</(?:t[dh]|li|p)>")
_ENTITY = regex.compile(r"&#?\w{1,31};")
_MARKUP = [
    regex.compile(r"(?P<hide>^(?:[ \t]*>)++[ \t]?|\\$)", regex.MULTILINE),
    regex.compile(rf"\A[\s\0]*+(?P<hide>{LIST_MARKER}+(?:\[[ xX]\] )?|\[\^[^\]\s]+\]:)"),
    regex.compile(
        rf"(?P<hide><!--.{{0,5000}}?-->|</?(?i:{_TAGS})(?:\s[^<>]{{0,2000}})?/?>|!\[{_LABEL}\]{_TARGET}"
        r"|\[\^[^\]\s]{1,50}\]|\{#[\w-]+\})",
        regex.DOTALL,
    ),
    regex.compile(rf"(?P<hide>\[){_LABEL}(?P<hide>\]{_TARGET})"),
    _EMPHASIS,
    _EMPHASIS,  # again, for emphasis inside emphasis
]


def hide(text: str, pattern: regex.Pattern[str]) -> str:
    """`text` with whatever `pattern` captures as "hide" blanked out."""

    def blank(match: regex.Match[str]) -> str:
        piece = match[0]
        for start, end in match.spans("hide"):
            piece = piece[: start - match.start()] + HIDDEN * (end - start) + piece[end - match.start() :]
        return piece

    return pattern.sub(blank, text)


def hide_markup(text: str) -> str:
    """`text` with list and quote markers, emphasis, tags, images and link targets blanked out."""
    if not _ANY_MARKUP.search(text):
        return text
    literals = [match.span("keep") for match in _LITERAL.finditer(text)]
    masked = _overlaid(hide(text, _LITERAL), "x" * len(text), literals)
    masked = _SPACING_TAG.sub(lambda tag: " ".ljust(len(tag[0]), HIDDEN), masked)
    for pattern in _MARKUP:
        masked = hide(masked, pattern)
    masked = _ENTITY.sub(lambda entity: html.unescape(entity[0]).ljust(len(entity[0]), HIDDEN), masked)
    return _overlaid(masked, text, [span for span in literals if masked[span[0]] != HIDDEN])


def _overlaid(under: str, over: str, spans: list[tuple[int, int]]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [under[position:start], over[start:end]]
        position = end
    return "".join([*pieces, under[position:]])
