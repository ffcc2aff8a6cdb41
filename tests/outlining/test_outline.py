import json
from itertools import pairwise
from pathlib import Path

import pytest
from click.testing import CliRunner
from conftest import SMALL_MODEL
from hypothesis import given, settings
from hypothesis import strategies as st
from mock_server import MockServer

import outwright
from outwright.cli import main
from outwright.errors import ContextError, InputError, ModelError
from outwright.outlines.parsing import parse_outline
from outwright.text.language import detect_language
from outwright.text.words import count_words, folded_words, stems

BEES = Path(__file__).parents[2] / "examples" / "bees.txt"
PARAGRAPHS = BEES.read_text(encoding="utf-8").strip().split("\n\n")[1:]
FOREIGN = {
    "zh": "茶树喜欢温暖湿润的山坡。春天采摘的茶叶品质最好。茶农把鲜叶摊开晾干，再放进铁锅炒制。\n\n"
    "高速铁路连接了沿海的城市。列车的速度很快，车站的旅客很多。铁路工人每天夜里检查轨道。",
    "de": "Die Bienen sammeln im Sommer den Nektar der Blüten. Aus dem Nektar machen die Bienen ihren Honig. "
    "Der Imker erntet den Honig im August.",
    "es": "Las abejas recogen el néctar de las flores en verano. Con el néctar las abejas hacen la miel. "
    "El apicultor cosecha la miel en agosto.",
}


def assert_well_formed(outline):
    assert outline.nodes[0].start == 0 and outline.nodes[-1].end == len(outline.text)
    assert all(a.end == b.start for a, b in pairwise(outline.nodes))
    for *_, node in outline.walk():
        assert node.heading and node.start < node.end
        edges = [
            node.start,
            *(edge for child in node.children for edge in (child.start, child.end)),
            node.end,
        ]
        assert edges == sorted(edges)


def headings(outline, depth=9):
    return [path[-1].heading for path in outline.walk() if len(path) <= depth]


def spans(outline, depth=9):
    return [(len(path), path[-1].start, path[-1].end) for path in outline.walk() if len(path) <= depth]


@pytest.fixture(scope="module")
def details():
    return [outwright.outline(BEES, detail=detail) for detail in ("concise", "moderate", "comprehensive")]


def test_each_detail_refines_and_doubles_the_one_before(details):
    concise, moderate, comprehensive = details
    assert 3 <= len(concise.nodes) <= 8
    assert spans(concise) == spans(moderate, 1) and spans(moderate) == spans(comprehensive)
    assert max(depth for depth, *_ in spans(moderate)) == 2
    assert all(bool(node.point) != bool(node.children) for *_, node in comprehensive.walk())
    sizes = [sum(count_words(f"{n.heading} {n.point or ''}") for *_, n in o.walk()) for o in details]
    assert all(more >= 2 * fewer for fewer, more in pairwise(sizes))
    for outline in details:
        assert_well_formed(outline)
        assert len(set(headings(outline))) == len(headings(outline))
        assert all(count_words(heading) <= 9 for heading in headings(outline))


def test_the_default_names_each_section_from_its_own_text(details):
    outline = details[2]
    leaves = [node for *_, node in outline.walk() if not node.children]
    on_topic = [bool(stems(leaf.heading) & stems(outline.text[leaf.start : leaf.end])) for leaf in leaves]
    assert sum(on_topic) >= 0.6 * len(leaves)
    assert any(leaf.point not in outline.text for leaf in leaves)


def test_an_untrained_model_is_given_worked_examples(small_model):
    assert_well_formed(outwright.outline(" ".join(PARAGRAPHS[:2]), detail="comprehensive", model=small_model))


def test_style_changes_the_words_but_not_the_tree(details):
    literary = outwright.outline(BEES, detail="concise", style="literary")
    assert spans(literary) == spans(details[0])
    assert headings(literary) != headings(details[0])


def test_sections_start_where_the_topic_turns_in_an_unbroken_text():
    topics = [
        "Volcanoes erupt when magma rises. Lava flows down the volcano and ash falls on the slopes. ",
        "Chess is played on a board by two players. A chess player wins by trapping the king. ",
        "Bread is baked from flour and yeast. The baker kneads the dough before it goes in the oven. ",
    ]
    with MockServer("?") as server:
        outline = outwright.outline("".join(topic * 6 for topic in topics), base_url=server.url)
    assert [node.start for node in outline.nodes] == [0, 6 * len(topics[0]), 6 * len(topics[0] + topics[1])]
    assert len(set(headings(outline))) == len(headings(outline))


def test_authors_headings_are_kept_and_long_sections_divided():
    text = (
        f"{PARAGRAPHS[0]}\n\n## Life\n\n" + "\n\n".join(PARAGRAPHS[1:]) + "\n\n## Sources\n\nNone are given."
    )
    with MockServer("?") as server:
        kept = outwright.outline(text, base_url=server.url)
        ignored = outwright.outline(text, ignore_headings=True, base_url=server.url)
    assert headings(kept, 1)[1:] == ["Life", "Sources"]
    assert "queen" in text[kept.nodes[0].start : kept.nodes[0].end]
    assert len(kept.nodes[1].children) >= 2 and not kept.nodes[2].children
    assert "Life" not in headings(ignored)
    assert_well_formed(kept)
    assert_well_formed(ignored)


def test_the_literary_style_rewords_the_authors_headings():
    with MockServer(
        lambda call: "A thirsty earth" if "Clay" in call.prompt else "Running through fingers"
    ) as server:
        text = "## Clay\n\nClay holds water.\n\n## Sand\n\nSand drains."
        outline = outwright.outline(text, style="literary", base_url=server.url)
    assert headings(outline) == ["A thirsty earth", "Running through fingers"]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('Sure! Here is a heading:\n\n**"The Harbour At Kelby"**', "The harbour at Kelby"),
        ("Topic: The role of the herring fleet.", "Herring fleet"),
        ("Kelby in 1874", "Kelby in 1874"),
        ("The harbour at kelby", "The harbour at Kelby"),
        ("Kelby's harbour: how it silted up and why the fleet had to move away", "Kelby's harbour"),
        *(
            (bad, None)
            for bad in ("Kelby in 1875", "Napoleon at Kelby", "The harbour of london", "Seven herring")
        ),
        *(
            (bad, None)
            for bad in ("The harbour and the", "Herring fleet herring fleet", "港口的历史", "<b>Harbour</b>")
        ),
    ],
)
def test_headings_are_tidied_or_replaced(answer, expected):
    text = "The harbour at Kelby silted up in 1874. The herring fleet moved north."
    with MockServer(answer) as server:
        [heading] = headings(outwright.outline(text, base_url=server.url))
    if expected:
        assert heading == expected
    else:
        assert heading != answer and set(folded_words(heading)) <= {"and", *folded_words(text)}


def test_a_heading_takes_no_number_from_another_section_and_keeps_an_abbreviations_stop():
    text = "## Clay\n\nClay has three layers in the U.S. delta.\n\n## Sand\n\nSand has layers too."
    with MockServer(
        lambda call: "Three layers in the U.S." if "Clay" in call.prompt else "Three sands"
    ) as server:
        outline = outwright.outline(text, style="literary", base_url=server.url)
    assert headings(outline) == ["Three layers in the U.S.", "Sand"]


def test_a_point_that_the_passage_lacks_gives_way_to_its_own_sentence():
    text = "The harbour at Kelby silted up in 1874. The herring fleet moved north."
    with MockServer("The harbour was destroyed by a terrible fire at night.") as server:
        [node] = outwright.outline(text, detail="comprehensive", base_url=server.url).nodes
    assert node.point in text


@pytest.mark.parametrize("language", FOREIGN)
def test_other_languages_get_phrases_of_their_own(language):
    text = FOREIGN[language]
    assert detect_language(text) == language
    outline = outwright.outline(text, detail="comprehensive")
    for *_, node in outline.walk():
        assert node.heading[1:3] in text and (node.point or "") in text
    with pytest.raises(InputError, match="Qwen"):
        outwright.outline(text, style="literary")


def test_a_book_gets_three_levels():
    book = "\n\n".join(paragraph for paragraph in PARAGRAPHS for _ in range(36))
    with MockServer("?") as server:
        outline = outwright.outline(book, base_url=server.url)
    assert len(outline.nodes) >= 8 and max(depth for depth, *_ in spans(outline)) == 3
    assert_well_formed(outline)


@settings(max_examples=25)
@given(
    st.lists(
        st.sampled_from([*PARAGRAPHS[:3], "# A", "## B", "### C", "- item", "```\n# x\n```", "42", "…"]),
        min_size=1,
    )
)
def test_any_mixture_of_blocks_gives_a_sound_tree_or_our_error(blocks):
    with MockServer("?") as server:
        try:
            outline = outwright.outline("\n\n".join(blocks), detail="comprehensive", base_url=server.url)
        except InputError:
            assert not set(blocks) & set(PARAGRAPHS)
        else:
            assert_well_formed(outline)


def test_direct_anchors_the_models_outline_and_checks_its_headings():
    answer = "Here you go:\n```\n1. Queen, workers and drones\n2. Foraging and honey\n3. Mites on Mars in 2050\n```"
    with MockServer(answer) as server:
        outline = outwright.outline(BEES, method="direct", base_url=server.url)
    assert len(server.calls) == 1 and PARAGRAPHS[-1] in server.calls[0].prompt
    assert headings(outline)[:2] == ["Queen, workers and drones", "Foraging and honey"]
    assert "2050" not in headings(outline)[2]
    assert [
        word in outline.text[n.start : n.end]
        for n, word in zip(outline.nodes, ("drones", "waggle", "varroa"), strict=True)
    ] == [True] * 3
    assert_well_formed(outline)


def test_direct_keeps_an_authors_heading_with_its_text_and_tells_twins_apart():
    text = "## Soil\n\nClay soil is heavy. Compost costs little.\n\n## Pests\n\nSlugs eat leaves. Traps cost more."
    with MockServer("- Soil\n  - Clay\n  - Costs\n- Pests\n  - Slugs\n  - Costs") as server:
        outline = outwright.outline(text, method="direct", base_url=server.url)
    assert outline.nodes[1].start == text.index("## Pests")
    assert headings(outline) == ["Soil", "Clay", "Costs", "Pests", "Slugs", "Pests: costs"]


@pytest.mark.parametrize("answer", ['{"outline": [', "I cannot help with that request."])
def test_direct_gives_up_clearly_on_answers_with_no_outline(answer):
    with MockServer(answer) as server, pytest.raises(ModelError, match="no outline"):
        outwright.outline(BEES, method="direct", base_url=server.url)


def test_direct_runs_on_a_small_model_and_refuses_what_it_cannot_hold(small_model):
    assert_well_formed(
        outwright.outline(" ".join(PARAGRAPHS[:3]), method="direct", detail="concise", model=small_model)
    )
    with pytest.raises(ContextError, match="--method anchored"):
        outwright.outline("\n\n".join(PARAGRAPHS * 16), method="direct", model=small_model)


def test_a_file_name_given_as_text_is_not_outlined():
    with pytest.raises(InputError, match="Path"):
        outwright.outline("report.pdf")


def test_the_command_reads_standard_input_and_prints_json(small_model):
    arguments = ["outline", "-", "--format", "json", "--model", SMALL_MODEL]
    result = CliRunner().invoke(
        main, arguments, input="Clay holds water. It cracks in summer.".encode("utf-16")
    )
    printed = json.loads(result.stdout)
    assert (printed["version"], len(printed["nodes"])) == (1, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", str(BEES)], "is an input"),
        (["--format", "chapters"], "times"),
        (["--bookmarks", "b.pdf"], "needs a PDF"),
    ],
)
def test_the_command_refuses_before_working(options, message):
    result = CliRunner().invoke(main, ["outline", str(BEES), *options])
    assert result.exit_code == 2 and message in result.stderr and not result.stdout


@pytest.mark.parametrize("numbers", [("I", "II"), ("Chapter One", "Chapter Two"), ("1.", "2.")])
def test_a_heading_that_is_only_a_number_gains_a_name(numbers):
    text = "".join(f"## {number}\n\n{PARAGRAPHS[at]}\n\n" for at, number in enumerate(numbers))
    outline = outwright.outline(text, detail="concise")
    for number, node in zip(numbers, outline.nodes, strict=True):
        label, name = node.heading.split(": ", 1)
        assert label == number.rstrip(".") and stems(name) & stems(text[node.start : node.end])
    assert headings(parse_outline(outline.render("md"))) == headings(outline)


def test_the_letters_of_a_glossary_are_no_numbers():
    text = "".join(f"## {letter}\n\n{PARAGRAPHS[0]}\n\n" for letter in "BCD")
    assert headings(outwright.outline(text, detail="concise")) == ["B", "C", "D"]


def test_references_are_not_divided():
    long = "\n\n".join(PARAGRAPHS[:5])
    outline = outwright.outline(f"## Bees\n\n{long}\n\n## 2 References\n\n{long}\n\n## End\n\nDone.")
    assert [bool(node.children) for node in outline.nodes] == [True, False, False]
