"""Imports run one way, down the table in docs/architecture.md."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import outwright

SOURCE = Path(outwright.__file__).parent
LAYERS = [
    ["__main__", "cli"],
    ["web"],
    ["__init__"],
    ["batch", "ratings", "training", "data", "metrics"],
    ["writing", "checking", "outlining"],
    ["prompts", "models"],
    ["inputs", "reading", "outline_files", "rows"],
    ["document", "outlines", "pages"],
    ["text", "partition", "vectors", "files", "plots", "progress", "errors"],
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def part_of(path):
    return Path(path.relative_to(SOURCE).parts[0]).stem


def imported_modules(path):
    """Every module that a file imports, including inside functions and for type checking."""
    package = ".".join(path.relative_to(SOURCE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imported_parts(path):
    for module in imported_modules(path):
        top, part, *_ = [*module.split("."), "__init__"]
        if top == "outwright":
            yield part if part in DEPTH else "__init__"


IMPORTS = {path: set(imported_parts(path)) - {part_of(path)} for path in sorted(SOURCE.rglob("*.py"))}


def test_every_part_has_a_layer():
    assert {part_of(path) for path in IMPORTS} == set(DEPTH)


def test_the_page_shows_these_layers():
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
    cells = re.findall(r"^\| [a-z ]+ \| (`.*?) \|", page, re.MULTILINE)
    assert [re.findall(r"`(\w+)", cell) for cell in cells] == LAYERS


def test_no_import_runs_up():
    upward = [
        f"{path.relative_to(SOURCE)} imports {part}"
        for path, parts in IMPORTS.items()
        for part in sorted(parts)
        if DEPTH[part] < DEPTH.get(part_of(path), 0)
    ]
    assert upward == []


def test_parts_of_one_layer_import_each_other_one_way():
    graph = TopologicalSorter()
    for path, parts in IMPORTS.items():
        graph.add(part_of(path), *parts)
    assert set(graph.static_order()) == set(DEPTH)  # A cycle raises an error that names it.
