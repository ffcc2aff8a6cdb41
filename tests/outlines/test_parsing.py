import json

import docx
import pytest

from outwright.errors import InputError
from outwright.outline_files import read_outline
from outwright.outlines.limits import MAX_DEPTH, MAX_ITEMS
from outwright.outlines.parsing import parse_outline

TREE = "Soil(Clay, Sand), Water(Rain)"
TYPED = [
    "## Soil\n### Clay\n### Sand\n## Water\n### Rain",
    *(
        f"{mark} Soil\n{indent}{mark} Clay\n{indent}{mark} Sand\n{mark} Water\n{indent}{mark} Rain"
        for mark in "-*•"
        for indent in ("\t", "  ", "    ")
    ),
    "1. Soil\n1.1 Clay\n1.2 Sand\n2. Water\n2.1 Rain",
    "1 Soil\n1.1 Clay\n1.2 Sand\n2 Water\n2.1 Rain",
    "1.Soil\n1.1Clay\n1.2Sand\n2.Water\n2.1Rain",
    "1. Soil\n   1. Clay\n   2. Sand\n2. Water\n   1. Rain",
    "1) Soil\na) Clay\nb) Sand\n2) Water\na) Rain",
    "I. Soil\nA. Clay\nB. Sand\nII. Water\nA. Rain",
    " I. Soil\n    A. Clay\n    B. Sand\nII. Water\n    A. Rain",
    "一、Soil\n（一）Clay\n（二）Sand\n二、Water\n（一）Rain",
    "一、Soil\n\u3000\u30001、Clay\n\u3000\u30002、Sand\n二、Water\n\u3000\u30001、Rain",
    "**Soil**\n- Clay\n- Sand\n**Water**\n- Rain",
    "- **Soil**\n  - **Clay**\n  - **Sand**\n- **Water:**\n  - **Rain**",
    "**1. Soil**\n- Clay\n- Sand\n**2. Water**\n- Rain",
    "1. **Soil**\n   - 1.1 Clay\n   - 1.2 Sand\n2. **Water**\n   - 2.1 Rain",
    "## Soil\n1. Clay\n2. Sand\n## Water\n- [ ] Rain",
    "•\tSoil\no\tClay\no\tSand\n•\tWater\no\tRain",
]


def shape(nodes):
    return ", ".join(
        node.heading
        + (f" = {node.point}" if node.point else "")
        + (f"({shape(node.children)})" if node.children else "")
        for node in nodes
    )


@pytest.mark.parametrize("text", TYPED)
def test_typed_forms_give_one_tree(text):
    for spacing in ("\n", "\n\n", " \r\n"):
        for title in ("", "Garden\n", "# Garden\n", "Title: Garden\n", "Garden\n======\n", "**Garden**\n"):
            if title.startswith("**") and text.startswith("**Soil"):
                continue
            outline = parse_outline(title + text.replace("\n", spacing))
            assert (outline.title, shape(outline.nodes)) == ("Garden" if title else None, TREE)


@pytest.mark.parametrize(
    "text",
    [
        "# Soil\n## Clay\n## Sand\n# Water\n## Rain",
        "Soil\n\tClay\n\tSand\nWater\n\tRain",
        "Soil\n- Clay\n- Sand\n\nWater\n- Rain",
        '["Soil", ["Clay", "Sand"], "Water", ["Rain"]]',
        '```json\n// exported\n["Soil", ["Clay", "Sand"], "Water", ["Rain"]]\n```\n',
        "\x1b[32m## Soil\x1b[0m\n### Clay\n### Sand\n## Water\n### Rain",
        '{"Soil": ["Clay", "Sand"], "Water": ["Rain"]}',
        '<?xml version="1.0" encoding="UTF-16"?><opml><body><outline text="Soil"><outline text="Clay"/>'
        '<outline text="Sand"/></outline><outline text="Water"><outline text="Rain"/></outline>'
        "</body></opml>",
    ],
)
def test_other_forms(text):
    outline = parse_outline(text)
    assert (outline.title, shape(outline.nodes)) == (None, TREE)


@pytest.mark.parametrize("marker", ["", "- ", "1. "])
def test_numbers_that_are_words_stay(marker):
    lines = ["1984 was a hard year", "3.5 million people left", "1.1 million stayed", "12 Angry Men"]
    lines += ["E. coli spread", "-5 degrees at night", "#1 priority", "2.0 was released", "3.5万人离开"]
    assert [node.heading for node in parse_outline("\n".join(marker + line for line in lines)).nodes] == lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Soil\n\nIt is clay.\n\n## Water", "Soil = It is clay., Water"),
        ("## Soil\nIt is clay.\n- Dig\n- Sow", "Soil = It is clay.(Dig, Sow)"),
        ("## Soil\nShe digs.\nShe sows.", "Soil(She digs., She sows.)"),
        ("**Soil**: It is clay.\n**Water:** It rains.", "Soil = It is clay., Water = It rains."),
        ("**Soil**\nIt is clay.\n**Water**\nIt rains.", "Soil = It is clay., Water = It rains."),
        ("- **Mara** finds the *old* key", "Mara finds the old key"),
        ("- Mara finds\n  the key\n- She leaves", "Mara finds the key, She leaves"),
        (
            "1. After searching the house, the keeper's daughter meets\nTomas at the quay.\n2. They sail.",
            "After searching the house, the keeper's daughter meets Tomas at the quay., They sail.",
        ),
        ("finds key\nopens shed", "finds key, opens shed"),
        ("1. Soil\n2. Water\nConclusion", "Soil, Water, Conclusion"),
        ("# Garden\n\nA year of work.\n\n## Soil", "A year of work., Soil"),
        ("## 2 Soil\n### 2.1 Clay", "2 Soil(2.1 Clay)"),
        ("Act I\nScene 1: Quay\nAct II\nScene 1: Sea", "Act I(Scene 1: Quay), Act II(Scene 1: Sea)"),
        ("1.6S管理\n2.验收\n2.12020年", "6S管理, 验收(2020年)"),
        (
            "I. T\n" + "".join(f"{c}. x\n" for c in "ABCDEFGHIJ") + "II. U",
            f"T({', '.join('x' * 10)}), U",
        ),
        ("# Only", "Only"),
    ],
)
def test_points_wraps_and_ambiguities(text, expected):
    assert shape(parse_outline(text).nodes) == expected


def test_a_capital_continues_only_a_full_line():
    full = "They are from the Philippines, Bangladesh, Austria, the Czech"
    assert len(parse_outline(f"1. {full}\nRepublic and Ghana\n2. They left").nodes) == 2
    assert len(parse_outline(f"{full}\nRepublic and Ghana\n\nThey left\n\nThey came back").nodes) == 3
    assert len(parse_outline(f"{full} Republic\nThey left, {'far, ' * 20}away.").nodes) == 2


def test_labels():
    outline = parse_outline("## A\n- **B**\n- **C**: point\n- d\n- **e** f")
    assert [path[-1].is_label for path in outline.walk()] == [True, True, True, False, False]


@pytest.mark.parametrize(
    "answer",
    [
        "Sure! Here is the outline:\n\n{}\n\nLet me know if you want more.",
        "Certainly.\n```markdown\n{}\n```\nIt has two parts.",
        "Outline:\n{}",
        "**Outline:**\n\n{}\n\nThese cover the text.",
        "##文章目录\n{}\n\n希望这个目录能够帮助你。",
        "根据您提供的文章内容，以下是层次化的结构目录：\n\n{}",
        'Here it is: ["1. Soil", "1.1 Clay", "1.2 Sand", "2. Water", "2.1 Rain"] Enjoy!',
        '```json\n{"outline": [{"title": "Soil", "id": 1, "sections": ["Clay", "Sand"]},\n'
        '{"title": "Water", "sections": ["Rain"]}]}\n```',
    ],
)
def test_model_answers(answer):
    text = answer.replace("{}", "1. Soil\n1.1 Clay\n1.2 Sand\n2. Water\n2.1 Rain")
    outline = parse_outline(text, from_model=True)
    assert (outline.title, shape(outline.nodes)) == (None, TREE)


def ours(**fields):
    return json.dumps({"version": 1, "nodes": [{"heading": "A"}]} | fields)


REFUSED = {
    "no items": " \n---\n",
    "is not valid: Expecting": '{"version": 1, "nodes": [',
    "version 2.*Upgrade": ours(version=2),
    "version must be a whole number": ours(version="1"),
    r"nodes\[0\].children\[0\] needs": ours(nodes=[{"heading": "A", "children": [{}]}]),
    "runs from 0 to 9": ours(text="abc", nodes=[{"heading": "A", "end": 9}]),
    "detail must be one of": ours(detail=[]),
    "source.cues": ours(source={"cues": [[0]]}),
    '"opening", which would be lost': '{"opening": "Once", "outline": ["A"]}',
    "not well-formed": "<opml><body>",
    "not OPML": '<?xml version="1.0"?><html/>',
    "JSON is nested more than": "[" * 100_000,
    "outline is nested more than": "".join(f"{' ' * n}- a\n" for n in range(MAX_DEPTH + 1)),
    "more than 50,000 items": "- a\n" * (MAX_ITEMS + 1),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises(InputError, match=message):
        parse_outline(REFUSED[message])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_files_in_any_encoding(tmp_path, encoding):
    (tmp_path / "plan").write_bytes(
        "一、土壤的种类\r\n（一）黏土和沙土\r\n二、浇水的时间\r\n".encode(encoding)
    )
    assert shape(read_outline(tmp_path / "plan").nodes) == "土壤的种类(黏土和沙土), 浇水的时间"


@pytest.mark.parametrize("form", ["List Bullet", "List Number", "levels", "headings", "typed"])
def test_word_lists(tmp_path, form):
    document = docx.Document()
    document.add_heading("Garden", 0)
    for number, text in [("1.", "Soil"), ("1.1", "Clay"), ("1.2", "Sand"), ("2.", "Water"), ("2.1", "Rain")]:
        level = len(number) - 2
        if form == "levels":
            numbering = document.add_paragraph(text)._p.get_or_add_pPr().get_or_add_numPr()
            numbering.get_or_add_ilvl().val, numbering.get_or_add_numId().val = level, 1
        elif form == "headings":
            document.add_heading(text, level + 1)
        elif form == "typed":
            document.add_paragraph().add_run(f"{number}\t{text}").bold = not level
        else:
            document.add_paragraph(text, style=form + " 2" * level)
    document.save(tmp_path / "plan.docx")
    outline = read_outline(tmp_path / "plan.docx")
    assert (outline.title, shape(outline.nodes)) == ("Garden", TREE)


@pytest.mark.parametrize(
    ("data", "message"), [(b"%PDF-1.7", "PDF"), (b"PK\3\4", "damaged"), (b"", "no items")]
)
def test_files_that_hold_no_outline(tmp_path, data, message):
    (tmp_path / "plan").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_outline(tmp_path / "plan")
