"""Whether input past each limit is refused quickly, and whether time grows linearly below the limits.

python benchmarks/limits.py refusals    # each runs the command, capped at 1 GB and 30 CPU seconds
python benchmarks/limits.py growth [--size 200000]
"""

import argparse
import gzip
import io
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from outwright import OutwrightError, read_document, read_outline
from outwright.outlines.parsing import parse_outline

MEMORY, SECONDS = 1 << 30, 30
PROSE = "Clay holds water long after the rain has stopped, and it warms slowly in the spring. "
WORD = '<w:document xmlns:w="w"><w:body>{}</w:body></w:document>'


def zipped(parts: dict[str, str]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path, content in parts.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def word(body: str) -> bytes:
    return zipped({"word/document.xml": WORD.format(body)})


def epub(chapters: list[str]) -> bytes:
    items = "".join(f'<item id="{i}" href="{i}"/><itemref idref="{i}"/>' for i in range(len(chapters)))
    start = {"META-INF/container.xml": '<c><rootfile full-path="p"/></c>', "p": f"<p>{items}</p>"}
    return zipped(start | {str(i): chapter for i, chapter in enumerate(chapters)})


def pdf(drawing: str, pages: int = 1) -> bytes:
    """Without its table of offsets, which readers rebuild."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{4 + i} 0 R" for i in range(pages))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {pages}/Kids[{kids}]/MediaBox[0 0 612 792]{font}>>",
        f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        *["<</Type/Page/Parent 2 0 R/Contents 3 0 R>>"] * pages,
    ]
    body = "".join(f"{i} 0 obj{each}\nendobj\n" for i, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def typeset(lines: list[str]) -> str:
    return f"BT /F 10 Tf 12 TL 72 720 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET"


def oversized() -> Iterator[tuple[str, list[str], bytes | int]]:
    """What is wrong, the command that is given the file, and the file's content or size."""
    outline, write = ["outline"], ["write"]
    yield "a file of 2 GB", outline, 2 * 10**9
    yield "endless standard input", ["outline", "-"], b""
    yield "text of 150 MB", outline, 150 * 10**6
    yield "21 million characters", outline, (PROSE * 250_000).encode()
    yield "a DOCX that unpacks to 510 MB", outline, zipped({f"word/{i}": " " * 10**7 for i in range(51)})
    yield "a DOCX with 120 MB of XML", outline, word("<w:p/>" * 20_000_000)
    yield "an EPUB with 110 MB of chapters", outline, epub(["<p>a" * 2_500_000] * 11)
    yield "rows that unpack to 2 GB", ["eval", "--metrics", "rouge"], gzip.compress(b"a\n" * 5 * 10**6) * 200
    yield "a PDF of 20,001 pages", outline, pdf(typeset([PROSE]), 20_001)
    yield "HTML a million tags deep", outline, b"<html>" + b"<div>" * 10**6
    yield "DOCX 100,000 tables deep", outline, word("<w:tbl>" * 100_000)
    yield "Markdown a million lists deep", outline, b"# A\n\n" + b"- " * 10**6 + b"b"
    yield "an outline 1,000 levels deep", write, "".join(f"{' ' * n}- a\n" for n in range(1000)).encode()
    yield "JSON a million levels deep", write, b"[" * 10**6
    yield "OPML a million levels deep", write, b"<opml><body>" + b"<outline>" * 10**6
    yield "an outline of 5 million lines", write, b"- a\n" * 5 * 10**6
    yield "an outline of 5 million strings", write, b"[" + b'"a",' * 5 * 10**6 + b'"a"]'
    yield (
        "an outline of 2 million OPML items",
        write,
        b"<opml><body>%s</body></opml>" % (b"<outline/>" * 2 * 10**6),
    )
    yield "a Word outline of a million lines", write, word("<w:p><w:r><w:t>a</w:t></w:r></w:p>" * 10**6)
    yield "2,001 points to write", write, b"- It rains.\n" * 2001
    yield "a million words to write", ["write", "--words", "1000000"], b"- It rains.\n"
    yield "2,001 points to check", ["check", "{}"], b"- It rains.\n" * 2001


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def refusals() -> None:
    print("| input | exit status | CPU seconds | message |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder, Path("/dev/zero").open("rb") as endless:
        path = Path(folder, "input")
        for name, command, content in oversized():
            path.write_bytes(b"" if isinstance(content, int) else content)
            os.truncate(path, content if isinstance(content, int) else len(content))
            arguments = [each.format(path.name) for each in command] + [path.name] * ("-" not in command)
            before = sum(os.times()[2:4])
            result = subprocess.run(
                [sys.executable, "-m", "outwright", *arguments],
                stdin=endless,
                capture_output=True,
                text=True,
                cwd=folder,
                preexec_fn=cap,
            )
            message = result.stderr.strip().rpartition("\n")[2]
            print(
                f"| {name} | {result.returncode} | {sum(os.times()[2:4]) - before:.1f} | {message} |",
                flush=True,
            )


def repeated(unit: str, before: str = "", after: str = "") -> Callable[[int], bytes]:
    return lambda size: (before + unit * (size // len(unit)) + after).encode()


def cues(size: int) -> bytes:
    times = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02},000" for s in range(size // 50 + 1)]
    return "".join(
        f"{i}\n{times[i - 1]} --> {times[i]}\nwe dug bed {i}\n\n" for i in range(1, len(times))
    ).encode()


DOCUMENTS: dict[str, Callable[[int], bytes]] = {
    "paragraphs": repeated(PROSE * 3 + "\n\n"),
    "one long line": repeated(PROSE),
    "wrapped, no blank lines": repeated(PROSE[:45] + "\n"),
    "no punctuation": repeated("and so we went on "),
    "one long word": repeated("a"),
    "a run of spaces": repeated(" ", "It rains", "today.\nGo on."),
    "a run of blank lines": repeated(" \n", "It rains", "today."),
    "a run of stops": repeated(". ", "It rains"),
    "Chinese": repeated("“雨停了。”她合上伞。"),
    "typed headings": repeated(f"1.1 Clay\n\nChapter 2\n\n{PROSE}\n\n"),
    "Markdown": repeated(f"## Clay\n\n- **{PROSE}**\n  - [a](b)\n\n"),
    "unclosed markup": repeated("*a [b <c `d ", "# A\n\n"),
    "unclosed comments": repeated("<!-- a ", "# A\n\n"),
    "subtitles": cues,
    "one long cue": repeated("we <dug {\\it 12 \n", "WEBVTT\n\n00:01.000 --> 00:02.000\n"),
    "HTML": repeated(f'<div class="a"><h2>Clay</h2><p>{PROSE}</div>', "<html><main>"),
    "HTML articles": repeated(
        f'<article><h1>A</h1><p class="share">{PROSE}</article><main></main>', "<html>"
    ),
    "an HTML table": repeated('<tr id="a"><td><a name="b" href="c">1</a><td>2', "<html><main><table>"),
    "DOCX": lambda size: word(f"<w:p><w:r><w:t>{PROSE}</w:t></w:r></w:p>" * (size // 120)),
    "EPUB": lambda size: epub([f"<h1>Clay</h1><p>{PROSE * 3}"] * (size // 280)),
    "PDF pages": lambda size: pdf(typeset([PROSE] * 20), size // 3400),
    "one long PDF page": lambda size: pdf(typeset([PROSE] * (size // 170))),
}
OUTLINES: dict[str, Callable[[int], bytes]] = {
    "a list": repeated("1. The soil of the garden\n   - **Clay**: It is wet.\n"),
    "a wrapped item": repeated("  and the soil goes on and on,\n", "- It rains,\n"),
    "one long item": repeated("**a* <b _ # ", "- "),
    "a run of spaces": repeated(" ", "- a", "b"),
    "JSON": repeated('{"heading": "The soil", "point": "It is wet."},', "[", '"a"]'),
}
ANSWERS = {"remarks": repeated("Sure! It is an outline:\n", after="- a"), "fences": repeated("``` a\n \n")}


def seconds(read: Callable[[bytes], object], data: bytes) -> float:
    started = time.process_time()
    with suppress(OutwrightError):
        read(data)
    return time.process_time() - started


def growth(size: int) -> None:
    print(
        f"| input | CPU seconds for {size:,} characters | for 4 times as many | ratio |\n| --- | --- | --- | --- |"
    )
    readers = [
        ("document", DOCUMENTS, read_document),
        ("outline", OUTLINES, lambda data: read_outline(data).render()),
        ("answer", ANSWERS, lambda data: parse_outline(data.decode(), from_model=True)),
    ]
    for kind, shapes, read in readers:
        for name, make in shapes.items():
            _, small, large = (seconds(read, make(each)) for each in (4000, size, 4 * size))
            print(
                f"| {kind}: {name} | {small:.2f} | {large:.2f} | {large / max(small, 0.001):.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["refusals", "growth"])
    parser.add_argument("--size", type=int, default=200_000)
    options = parser.parse_args()
    logging.disable()
    refusals() if options.part == "refusals" else growth(options.size)
