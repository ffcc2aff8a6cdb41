"""What the fuzzer feeds each parser, and what must hold of the result."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from reading.samples import PROSE, checked, epub_parts, line, pdf, word_parts, zipped

from outwright.errors import InputError
from outwright.outline_files import read_outline
from outwright.outlines.markdown import one_line
from outwright.outlines.parsing import parse_outline
from outwright.reading import read_document
from outwright.rows.formats import parse_rows

MARKDOWN = f"""---\ntitle: Garden\n---\n# The Garden\n\n{PROSE}\n\n## 2.1 *Clay* ##\n\n1. Dig [it](x).\n   - Sow\n
> Wait. **Now.**\n\n```\n# code\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n[^1]: A note.\n<h2>Sand</h2>\n
“雨停了。”她走了。\n"""
PLAIN = f"""The Garden\n\nCHAPTER I.\nClay\n\n{PROSE}\n\n1.1 Wet\n\n{PROSE}\n\n1.2 Dry\n\n    x = f(1);\n
• One\n• Two\n
Sand\n====\n\n一、土壤\n\n{PROSE}\n\nII\n\na\tb\tc\nd\te\tf\n"""
SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>The rain</i>\nhas\n\n2\n00:00:02,000 --> 00:00:09,500\nhas\nstopped.\n"
VTT = "WEBVTT\n\nNOTE x\n\nid\n00:01.000 --> 00:03.000 align:start\n<v Ann>Salt<00:01.500> &amp; sand\n"
SBV = "0:00:00.400,0:00:02.860\nWelcome back.\n\n0:00:02.860,0:00:05.920\nToday we dig.\n"
PAGE = f"""<!DOCTYPE html><meta charset="utf-8"><title>The Garden | Site</title><nav><a href="/">Home</a></nav>
<main><h3>Notes</h3><h1>The Garden</h1>
<p>{PROSE}<br><br>More<a href="#n">[1]</a></p>
<div role="heading" aria-level="2">
Clay</div><ul><li>Dig<ul><li>Sow</ul></ul>
<pre>a\nb</pre><table><tr><td>1<td>2</table><h2>Related</h2><p>x</main>"""
WEB_ARCHIVE = (
    f'Content-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n\n{PAGE}\n--b--\n'
)
TYPED = """Title: Garden\n\nI. Soil\n  A. **Clay**: It is wet.\n  B. Sand\n     - 1.1 Fine
## Water\nIt rains, and\nit pours.
一、土壤\n（一）黏土\n1. One\n1.1 Two\nAct I\n\t• 1984 was hard\\* &#35;\n"""
OURS = {
    "version": 1,
    "text": "Clay is wet.",
    "nodes": [
        {"heading": "A", "point": "B", "start": 0, "end": 12, "children": [{"heading": "C", "end": 4}]}
    ],
    "source": {"name": "a", "page_starts": [0, 5], "cues": [[0, 1.5], [5, 20]], "duration": 90},
}
LOOSE = 'Here it is:\n```json\n{"title": "T", "outline": [{"name": "A", "items": ["1. B", ["C"]]}, {"D": "E"}]}\n```'
OPML = """<opml><head><title>T</title></head>
<body><outline text="A" _note="B"><outline text="C"/></outline></body></opml>"""
CSV = 'Scores;\n\nid;text\n1;"One; ""two""\nthree"\n2;four\n'
DRAWN = [
    line("The Garden", 740, 24),
    line("Contents", 710, 14),
    *(line(f"{n} Soil . . . . . {n}", 700 - 12 * n) for n in (1, 2, 3)),
    line("Chapter 1", 640, 14),
    line("Clay", 620, 16, "Helvetica-Bold"),
    line(f"{PROSE[:80]} 1 Under-", 600),
    line("ground it is cold.", 588),
    *(line(cell, 560 - 12 * n, x=x) for n in range(3) for cell, x in (("Sand", 72), ("dry", 200))),
    line("x = 1", 500, 10, "Courier"),
    line("1 A note.", 80, 8),
    line("Page 1", 40),
]


@dataclass(frozen=True)
class Target:
    seeds: list[bytes]
    check: Callable[[bytes], None]
    pack: Callable[[bytes], bytes] = bytes
    """Makes the file from a changed seed, so that changes reach past checksums to our own code."""


def document(data):
    result = checked(read_document(data))
    starts = [*result.source.page_starts, *(offset for offset, _ in result.source.cues)]
    assert starts == sorted(starts) and all(0 <= start <= len(result.text) for start in starts)
    result.text.encode()


def shown(outline):
    paths = [(len(path), one_line(path[-1].heading), one_line(path[-1].claim)) for path in outline.walk()]
    return one_line(outline.title or ""), paths


def outline(data):
    parsed = read_outline(data)
    for form in ("json", "opml", "md"):
        assert shown(parse_outline(parsed.render(form))) == shown(parsed), form
    for form in ("html", "chunks", "pageindex", "chapters"):
        with suppress(InputError):  # Some need a text, or times.
            parsed.render(form).encode()


def answer(data):
    parse_outline(data.decode(errors="replace"), from_model=True).render().encode()


def flat(parts):
    return "\f".join(f"{path}\v{content}" for path, content in parts.items()).encode()


def archive(data):
    parts = (part.partition(b"\v") for part in data.split(b"\f"))
    return zipped(
        {path.decode("latin-1").replace("\0", "")[:99] or "x": content for path, _, content in parts}
    )


def drawn(data):
    pages = [[page] for page in data.decode("latin-1").split("\f")[:9]]
    return pdf(pages, [("Clay", 1, 0, 630), ("Sand", 2, 0, None)] * (len(data) % 2))


def either(data):
    (document if len(data) % 3 else outline)(data)


def encoded(*texts):
    return [text.encode() for text in texts]


_DRAWING = "\n".join(DRAWN)
TARGETS = {
    "text": Target(encoded(MARKDOWN, PLAIN, SRT, VTT, SBV), document),
    "html": Target(encoded(PAGE, WEB_ARCHIVE), document),
    "docx": Target([flat(word_parts())], either, archive),
    "epub": Target([flat(epub_parts(2)), flat(epub_parts(3))], document, archive),
    "pdf": Target(encoded(_DRAWING, f"{_DRAWING}\f{_DRAWING}"), document, drawn),
    "containers": Target([zipped(word_parts()), zipped(epub_parts()), drawn(_DRAWING.encode())], document),
    "outlines": Target(encoded(TYPED, MARKDOWN, json.dumps(OURS), LOOSE, OPML), outline),
    "answers": Target(encoded(f"Sure! Outline:\n{TYPED}\nHope this helps.", LOOSE), answer),
    "rows": Target(
        [*encoded(CSV, f"{json.dumps(OURS)}\n" * 2), zipped({"a.csv": CSV})],
        lambda data: parse_rows(data, "a"),
    ),
}
