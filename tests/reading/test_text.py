import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading.samples import PROSE, checked, headings, paragraph_openers, plains

from outwright.reading import parse_text

PARAGRAPHS = [f"{opening} {PROSE} It ends." for opening in ("One is here.", "Two is here.", "Three is here.")]


def sections(*titles):
    return "".join(f"{title}\n\n{PROSE}\n\n" for title in titles)


@pytest.mark.parametrize(
    "text",
    [
        "\n\n".join(PARAGRAPHS),
        "\n".join(PARAGRAPHS),
        "\n\n".join(textwrap.fill(each, 72) for each in PARAGRAPHS),
        "\n".join(textwrap.fill(each, 72) for each in PARAGRAPHS),
        "\n".join(textwrap.fill(each, 60, initial_indent="    ") for each in PARAGRAPHS),
        "\n\n".join(textwrap.indent(textwrap.fill(each, 60), "      ") for each in PARAGRAPHS),
        "\n\n".join(each.replace(". ", ".\n") for each in PARAGRAPHS),
    ],
    ids=["spaced", "a line each", "wrapped", "tight", "first line indented", "indented", "a sentence a line"],
)
def test_layouts_give_the_same_sentences_and_paragraphs(text):
    document = parse_text(text)
    assert (document.text, document.title, document.headings) == (text, None, ())
    assert plains(document) == plains(parse_text(" ".join(PARAGRAPHS)))
    assert paragraph_openers(document) == ["One is here.", "Two is here.", "Three is here."]
    assert {sentence.kind for sentence in document.sentences} == {"prose"}


def test_wrapped_chinese_gains_no_spaces():
    sentence = "雨停了以后她合上伞沿着河边的小路慢慢地往家里走去。"
    document = parse_text(textwrap.fill(sentence * 4, 18))
    assert (plains(document), document.language) == ([sentence] * 4, "zh")


@pytest.mark.parametrize(
    "expected",
    [
        [(1, "CHAPTER IV"), (1, "CHAPTER V")],
        [(1, "Part One"), (2, "Chapter 1. Clay"), (2, "Chapter 2. Sand"), (1, "Part Two")],
        [(1, "第三章 土壤"), (2, "第一节 黏土"), (1, "第四章 水")],
        [(1, "一、土壤"), (2, "（一）黏土"), (1, "二、水")],
        [(1, "2 Soil"), (2, "2.1 Clay"), (2, "2.2 Sand"), (1, "3 Water")],
        [(1, "1. Soil"), (1, "2. Water")],
        [(1, "Chapter 2 Soil"), (2, "2.1 Clay"), (3, "2.1.1 Wet"), (1, "Chapter 3 Water")],
        [(1, "I"), (1, "II")],
        [(1, "Heavy soil"), (1, "Light soil"), (1, "Water")],
    ],
)
@pytest.mark.parametrize("marker", ["", "## "])
def test_typed_and_flat_headings_nest_by_their_numbers(expected, marker):
    text = f"{'# ' * bool(marker)}The Garden\n\n" + sections(*(marker + title for _, title in expected))
    document = parse_text(text)
    assert (document.title, headings(document)) == ("The Garden", expected)


def test_underlined_headings():
    document = parse_text(sections("Garden\n******", "Soil\n====", "Clay\n~~~~", "Water\n====="))
    assert (document.title, headings(document)) == ("Garden", [(1, "Soil"), (2, "Clay"), (1, "Water")])


def test_a_contents_list_is_not_headings_and_a_name_joins_its_number():
    contents = "Contents\n\nCHAPTER I. Clay\nCHAPTER II. Sand\nCHAPTER III. Silt\n\n"
    text = contents + sections("CHAPTER I.\nClay", "CHAPTER II.\n\nSand", "CHAPTER III. Silt")
    assert headings(parse_text(text)) == [
        (1, "CHAPTER I. Clay"),
        (1, "CHAPTER II. Sand"),
        (1, "CHAPTER III. Silt"),
    ]


@pytest.mark.parametrize(
    "lines",
    [
        ["1984 was a hard year", "3.5 million people left"],
        ["1. Dig\n2. Sow\n3. Water"],
        ["Chapter 3 explains the rest.", "Part of it fell."],
        ["ANNA", "BEN", "ANNA", "BEN"],
        ["“Go on”", "* * *", "Yours truly,"],
    ],
)
def test_short_lines_that_are_not_headings(lines):
    assert headings(parse_text(f"{PROSE}\n\n{sections(*lines)}")) == []


def test_markdown_offsets_point_into_the_source():
    text = (
        "---\ntitle: 'Soil: a guide'\n---\n"
        "It is **wet.** See [the *map*](http://a.b/c_(d)) &amp; `a_b*c`.\n\n"
        "### Clay ##\n\n1. Dig it. Wait.\n- [ ] Sow\n\n> One.\n> Two.\n\nSand\n----\n\n好。**很好。**对。\n"
    )
    document = checked(parse_text(text))
    assert [(text[each.start : each.end], each.plain, each.kind) for each in document.sentences] == [
        ("It is **wet.**", "It is wet.", "prose"),
        ("See [the *map*](http://a.b/c_(d)) &amp; `a_b*c`.", "See the map & a_b*c.", "prose"),
        ("1. Dig it.", "Dig it.", "item"),
        ("Wait.", "Wait.", "item"),
        ("- [ ] Sow", "Sow", "item"),
        ("> One.", "One.", "prose"),
        ("> Two.", "Two.", "prose"),
        ("好。", "好。", "prose"),
        ("**很好。**", "很好。", "prose"),
        ("对。", "对。", "prose"),
    ]
    assert [text[each.start : each.end] for each in document.headings] == ["### Clay ##", "Sand\n----"]
    assert (document.title, headings(document)) == ("Soil: a guide", [(1, "Clay"), (1, "Sand")])


@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_code_and_tables_stay_whole(fence):
    code, table = f"{fence}\n# Not one. Nor two.\n\nls\n{fence}", "| A. B. | C |\n|---|---|\n| D. E. | F |"
    document = parse_text(f"Run it.\n\n{code}\n\n{table}\n")
    assert headings(document) == []
    assert [(document.text[s.start : s.end], s.kind) for s in document.sentences[1:]] == [
        (code, "code"),
        (table, "table"),
    ]


def test_only_a_single_top_heading_at_the_start_is_the_title():
    assert parse_text(sections("# Soil", "### Clay")).title == "Soil"
    assert parse_text(sections("# Soil", "# Water")).title is None
    assert parse_text(sections("# Introduction", "# 1 Soil")).title is None
    late = parse_text("It opens here.\n\n" + sections("# Soil", "#### Clay"))
    assert (plains(late)[0], headings(late)) == ("It opens here.", [(1, "Soil"), (2, "Clay")])


PIECES = [
    "\n",
    "\n\n",
    "# ",
    "- ",
    "1. ",
    "> ",
    "    ",
    "**",
    "_",
    "`",
    "```",
    "[",
    "](x)",
    "|",
    "---",
    "===",
    "\\",
]
PIECES += [
    "<b>",
    "<!--",
    "-->",
    "&amp;",
    "Word",
    " word",
    ". ",
    "雨。",
    "CHAPTER I",
    "2.1 ",
    "\f",
    "\xa0",
    "\0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40))
def test_any_text_keeps_the_promises(pieces):
    text = "It opens here.\n\n" + "".join(pieces)
    assert checked(parse_text(text)).text == text


def test_nested_and_unmatched_emphasis():
    assert plains(parse_text("**A *b* c** and ***d** e* or<br>2 * 3 * 4.")) == ["A b c and d e or 2 * 3 * 4."]
    assert " ".join(plains(parse_text("*a " * 20_000))) == ("*a " * 20_000).strip()


def test_terminal_colours_are_not_words():
    assert plains(parse_text("\x1b[32mIt rains.\x1b[0m")) == ["It rains."]


def test_a_no_break_space_after_a_marker():
    document = parse_text(sections("#\xa0Garden", "##\xa0Clay", "##\xa0Sand"))
    assert (document.title, headings(document)) == ("Garden", [(1, "Clay"), (1, "Sand")])


def test_an_underlined_line_in_an_example_is_not_a_heading():
    example = "    Read me\n    -------\n    <your notes>"
    assert headings(parse_text(sections("1. Soil", example, "2. Water"))) == [(1, "1. Soil"), (1, "2. Water")]


def test_a_typed_list_of_contents_gives_no_sentences():
    names = ["Clay", "Sand", "Silt", "Chalk", "Peat"]
    listed = "".join(f"{n}. [{name}](#{name})\n" for n, name in enumerate(names, 1))
    document = parse_text(
        f"It opens here.\n\n## Contents\n\n{listed}\n" + sections(*(f"## {n}" for n in names))
    )
    assert headings(document) == [(1, name) for name in names]
    assert plains(document)[:2] == ["It opens here.", PROSE.split(". ")[0] + "."]


@pytest.mark.parametrize(
    ("opening", "title"),
    [
        ("Parks Office\n\nMay 2024\n\n# The Garden", "The Garden"),
        ("# The Garden\n\n## A wet spring set the whole year's planting back.", "The Garden"),
    ],
)
def test_bylines_and_subtitles_are_no_headings(opening, title):
    document = parse_text(f"{opening}\n\nIt is small.\n\n## Soil\n\nIt is wet.\n\n## Water\n\nIt rains.")
    assert (document.title, headings(document)) == (title, [(1, "Soil"), (1, "Water")])
