"""The inputs that everything.py times, and how each feature is called. It runs as a process of its own.

python benchmarks/everything_cases.py make FEATURE SIZE FOLDER DATA
python benchmarks/everything_cases.py call FEATURE OPTIONS FOLDER...
"""

import json
import sys
import time
from functools import partial
from html import escape
from itertools import cycle, islice, pairwise
from pathlib import Path
from textwrap import wrap

import outwright

READERS = ("pdf", "docx", "epub", "html")
SIZES = {
    "outline": (500, 20_000, "words"),
    "write": (250, 5_000, "words"),
    "check": (300, 10_000, "words"),
    "eval": (20, 10_000, "rows"),
    "data": (10, 2_000, "documents"),
    "batch": (4, 100, "documents"),
    **{f"read-{ending}": (2_000, 100_000, "words") for ending in READERS},
}
"""The small size, ten times the usual size, and their unit."""
WORDS_A_POINT, BATCH_WORDS, PAGE_LINES = 125, 500, 50


def sections(data, backwards):
    """The heading, point and text of each leaf of the labelled trees."""
    from common import load_rows

    for row in load_rows(data, "outlines")[:: -1 if backwards else 1]:
        leaves = [leaf for top in row["sections"] for leaf in top.get("children") or [top]]
        ends = [*(leaf["start"] for leaf in leaves[1:]), None]
        for leaf, end in zip(leaves, ends, strict=True):
            yield leaf["objective"], leaf["point"], "\n\n".join(row["paragraphs"][leaf["start"] : end])


def take(leaves, words):
    """The next leaves, until they hold `words` words."""
    taken = []
    while words > 0:
        taken.append(next(leaves))
        words -= len(taken[-1][2].split())
    return taken


def prose(leaves):
    return "\n\n".join(text for _, _, text in leaves)


def bullets(leaves):
    return "".join(f"- {point}\n" for _, point, _ in leaves)


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def document(ending, leaves):
    from limits import epub, word

    chapters = [(escape(heading), escape(text).split("\n\n")) for heading, _, text in leaves]
    pages = [f"<h2>{heading}</h2><p>{'<p>'.join(paragraphs)}" for heading, paragraphs in chapters]
    if ending == "pdf":
        return typeset_pdf(leaves)
    if ending == "epub":
        return epub(pages)
    if ending == "html":
        return f"<!doctype html><main>{''.join(pages)}</main>".encode()
    paragraph = "<w:p><w:pPr>{}</w:pPr><w:r><w:t>{}</w:t></w:r></w:p>".format
    return word(
        "".join(
            paragraph('<w:outlineLvl w:val="0"/>', heading) + "".join(map(partial(paragraph, ""), paragraphs))
            for heading, paragraphs in chapters
        )
    )


def typeset_pdf(leaves):
    import io

    import pypdfium2
    from limits import pdf

    lines = [
        f"/F {size} Tf <{line.encode('ascii', 'ignore').hex()}> Tj T*"
        for heading, _, text in leaves
        for size, block in ((14, heading), *((10, paragraph) for paragraph in text.split("\n\n")))
        for line in [*wrap(block, 95), ""]
    ]
    book, saved = pypdfium2.PdfDocument.new(), io.BytesIO()
    for start in range(0, len(lines), PAGE_LINES):
        page = pdf(f"BT 13 TL 72 720 Td {' '.join(lines[start : start + PAGE_LINES])} ET")
        book.import_pages(pypdfium2.PdfDocument(page))
    book.save(saved)
    return saved.getvalue()


def make(feature, size, folder, data):
    """Write the input in `folder`. That of "first" shares no text with the others, so no cache helps them."""
    from common import load_rows

    amount, leaves = SIZES[feature][size == "large"], sections(Path(data), backwards=size == "first")
    if feature == "outline":
        files = {"text.txt": prose(take(leaves, amount))}
    elif feature == "write":
        files = {"outline.md": bullets(islice(leaves, amount // WORDS_A_POINT))}
    elif feature == "check":
        taken = take(leaves, amount)
        files = {"outline.md": bullets(taken), "text.txt": prose(taken)}
    elif feature == "eval":
        pairs = islice(pairwise(cycle(leaves)), amount)
        files = {"rows.jsonl": json_lines({"prediction": a[2], "reference": b[2]} for a, b in pairs)}
    elif feature == "data":
        files = {"rows.jsonl": json_lines(load_rows(Path(data), "sections_en", limit=amount))}
    elif feature == "batch":
        files = {f"documents/{number}.txt": prose(take(leaves, BATCH_WORDS)) for number in range(amount)}
    else:
        files = {document_name(feature): document(feature.removeprefix("read-"), take(leaves, amount))}
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def document_name(feature):
    return feature.replace("read-", "document.")


def words_asked(folder):
    return WORDS_A_POINT * (folder / "outline.md").read_bytes().count(b"\n")


def call(feature, folder, options):
    """The feature, through the library, with its result rendered or saved as the command does."""
    text, outline, rows = (folder / name for name in ("text.txt", "outline.md", "rows.jsonl"))
    if feature == "outline":
        outwright.outline(text, **options).render()
    elif feature == "write":
        outwright.write(outline, words=words_asked(folder), **options).render()
    elif feature == "check":
        outwright.check(outline, text, **options).render()
    elif feature == "eval":
        from outwright.metrics import evaluate

        evaluate(rows).render()
    elif feature == "data":
        from outwright.data import build_detail

        build_detail(rows).save(folder / "out.jsonl")
    elif feature == "batch":
        if outwright.run_batch("outline", folder / "documents", folder / "out.jsonl", **options).failed:
            sys.exit("Some inputs failed.")
    else:
        outwright.read_document(folder / document_name(feature))


def arguments(feature, folder):
    """The feature as a command line, to be run in `folder`."""
    if feature == "write":
        return ["write", "outline.md", f"--words={words_asked(folder)}"]
    return {
        "help": ["--help"],
        "outline": ["outline", "text.txt"],
        "check": ["check", "outline.md", "text.txt"],
        "eval": ["eval", "rows.jsonl"],
        "data": ["data", "detail", "rows.jsonl", "-o", "out.jsonl"],
        "batch": ["batch", "outline", "documents", "-o", "out.jsonl"],
        # No command only reads. This one keeps the author's headings, so it has little else to do.
    }.get(feature, ["outline", document_name(feature), "--detail=concise"])


def request(feature, folder):
    """The feature as a path under /api, and a body."""
    if feature.startswith("read-"):
        return f"read/text?name={document_name(feature)}", (folder / document_name(feature)).read_bytes()
    fields = {path.stem: path.read_text("utf-8") for path in folder.iterdir()}
    if feature == "write":
        fields["words"] = words_asked(folder)
    return feature, json.dumps(fields).encode()


if __name__ == "__main__":
    step, feature, *rest = sys.argv[1:]
    if step == "make":
        make(feature, *rest)
    else:
        for name in rest[1:]:
            start = time.perf_counter()
            call(feature, Path(name), json.loads(rest[0]))
            print(time.perf_counter() - start)
