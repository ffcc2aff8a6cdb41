"""With the real default models."""

from pathlib import Path

import pytest

from outwright.checking import check, default_nli, judge_parts
from outwright.errors import InputError, ModelError
from outwright.models.entailment import load_entailer
from outwright.models.store import converted
from outwright.outlines.tree import Node, Outline

BEES = Path(__file__).parents[2] / "examples" / "bees.txt"
POINTS = ["Mara finds the key.", "She opens the shed.", "She repairs the boat."]
KEY = "Mara lifted the flowerpot and found the key beneath it."
KEY_AGAIN = "There under the pot Mara discovered the key."
SHED = "She turned the lock and pulled the shed door open."
BOAT = "The boat had a cracked hull. She mended it with tar and new planks."
ROWING = "The fisherman agrees to row her."
ASKING = "Lena asked the fisherman to row her across."
CLAY = "Clay is made of tiny particles, and stays wet long after rain."
WATER = "Give the plants a long soak with the hose, as they need water early in the day."
FOOTBALL = "The striker scored twice before half time, and the crowd sang."


def findings(outline, *paragraphs, **options):
    return [point.findings for point in check(outline, "\n\n".join(paragraphs), **options).points]


def test_a_faithful_text_has_no_findings():
    report = check(POINTS, f"{KEY} {SHED} {BOAT}")
    assert not report.has_findings
    assert (report.scores.coverage, report.scores.order) == (1, 1)
    assert [report.document.text[p.start : p.end] for p in report.points] == [KEY, SHED, BOAT]


@pytest.mark.parametrize("points", [POINTS, ["finds key", "opens shed", "repairs boat"]])
@pytest.mark.parametrize("again", [KEY, KEY_AGAIN])
def test_a_repeat_and_a_wrong_order_are_named(points, again):
    assert findings(points, KEY, again, BOAT, SHED) == [["repeated"], ["out of order"], ["out of order"]]


def test_an_early_copy_is_a_repeat_and_not_a_wrong_order():
    assert findings(POINTS, BOAT, KEY, SHED, BOAT) == [[], [], ["repeated"]]


def test_one_shared_word_does_not_cover_a_short_point_that_the_model_denies():
    assert check(["The boat leaves."], BEES).points[0].verdict == "missing"


def test_the_english_judge_is_faithful_in_int8_and_the_multilingual_one_is_not():
    precisions = [converted(default_nli(code), "classifier").manifest["precision"] for code in ("en", "zh")]
    assert precisions == ["int8", "float32"]


def test_one_sentence_can_tell_two_points():
    assert findings(POINTS[:2], "Mara found the key and opened the shed with it.") == [[], []]


def test_a_refusal_contradicts_and_is_marked():
    report = check([ROWING], f"{ASKING} He refused, and stayed ashore.")
    assert (report.points[0].verdict, report.points[0].end) == ("contradicted", len(report.document.text))


def test_the_same_names_without_the_events_cover_nothing():
    text = "Mara had always liked the shed. Her father kept a boat there once. She hummed in a low key."
    assert check(POINTS, text).scores.coverage == 0


def test_topics():
    assert findings(["Clay soil", "Watering", "Garden pests"], CLAY, WATER) == [[], [], ["missing"]]


def test_a_heading_alone_covers_nothing():
    outline = ["Clay soil", "Watering", "Garden pests", "Summary"]
    text = ["## Clay soil", CLAY, "## Watering", FOOTBALL, "## Garden pests", "## Summary", "So, take care."]
    assert findings(outline, *text) == [[], ["missing"], ["missing"], []]
    assert findings([POINTS[0]], f"## {POINTS[0]}", FOOTBALL) == [["missing"]]


def test_an_outline_with_spans_is_looked_for_there():
    text = f"{CLAY}\n\n{WATER}"
    nodes = (Node("Clay soil", None, 0, len(CLAY)), Node("Conclusion", None, len(CLAY), len(text)))
    assert findings(Outline(nodes, text=text), text) == [[], []]
    assert findings(Outline(nodes), text) == [[], ["missing"]]


def test_chinese():
    outline = ["小明在花园里找到了钥匙", "渔夫同意划船送他", "岛上的鸟类", "公司的财务状况"]
    text = [
        "小明在花园里挖了一上午。终于，他发现了那把钥匙。",
        "他请渔夫划船送他。渔夫拒绝了。",
        "岛上住着上万只海鸥。",
    ]
    assert findings(outline, *text) == [[], ["contradicted"], [], ["missing"]]
    parts = judge_parts([("他同意", "他拒绝"), ("他同意", "她请他帮忙。他答应了。")], "zh")
    assert [part.verdict == "covered" for part in parts] == [False, True]


def test_parts_are_judged_each_against_its_own_point():
    texts = [f"{ASKING} He said yes, and fetched the oars.", f"{ASKING} He refused.", FOOTBALL, " "]
    parts = judge_parts([(ROWING, text) for text in texts])
    assert [part.verdict for part in parts] == ["covered", "contradicted", "missing", "missing"]
    assert [part.support >= 0.5 for part in parts] == [True, False, False, False]
    assert judge_parts([]) == []


def test_a_long_premise_is_read_to_its_end():
    entailer = load_entailer(default_nli("en", fast=True))
    padding = "and " * 500
    short, long = entailer.probabilities([(KEY, POINTS[0]), (f"{padding}</s> {KEY}", POINTS[0])])
    assert short.argmax() == long.argmax() == 0


def test_bad_choices_are_refused():
    with pytest.raises(InputError, match="one judge"):
        check(POINTS, KEY, nli="a", model="b")
    with pytest.raises(InputError, match="2,000 points"):
        check(POINTS * 700, KEY)
    with pytest.raises(ModelError, match="RoBERTa"):
        check(POINTS, KEY, nli="sentence-transformers/all-MiniLM-L6-v2")
