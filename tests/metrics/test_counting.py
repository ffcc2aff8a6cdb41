"""Metrics that need no model, against their usual implementations and sums worked by hand."""

import pytest
import sacrebleu
from hypothesis import assume, given
from hypothesis import strategies as st
from nltk.metrics import segmentation
from rouge_score.rouge_scorer import RougeScorer

from outwright.errors import InputError
from outwright.metrics import boundary_f1, copy_rate, evaluate, length_score, pk, window_diff
from outwright.metrics.rouge import rouge

WORDS = "the cats Cat running ran don't well-known 3.5 U.S. café İz Müller’s a_b generously \n - ## 雾"
texts = st.lists(st.sampled_from(WORDS.split(" ")), max_size=40).map(" ".join)
STANDARD = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)


def values(pairs, metrics, **options):
    rows = [{"prediction": prediction, "reference": reference} for prediction, reference in pairs]
    return {name: s.value for name, s in evaluate(rows, metrics, resamples=100, **options).scores.items()}


@given(texts, texts)
def test_rouge_equals_rouge_score_on_english(prediction, reference):
    wanted = [100 * score.fmeasure for score in STANDARD.score(reference, prediction).values()]
    assert rouge(prediction, reference, "en") == pytest.approx(wanted)


@pytest.mark.parametrize(
    "text",
    [
        "山谷里起了雾",
        "В долине поднялся густой туман",
        "谷に霧が出ている",
        "หมอกลงในหุบเขา",
        "घाटी में घना कोहरा छा गया",
    ],
)
def test_any_script_scores_100_against_itself_and_0_when_empty(text):
    names = "rouge,bleu,wn,hn"
    assert list(values([(text, text)], names).values()) == pytest.approx([100] * 6)
    for empty in (".", "", None):
        assert set(values([(empty, text)], names).values()) == {0}


def test_accented_words_stay_whole_outside_english():
    reference = "Über den Wäldern liegt früh am Morgen ein kühler Nebel"
    assert rouge("ber ldern", reference).rouge1 == 0
    assert rouge("u\u0308ber", reference).rouge1 == pytest.approx(200 / 11)


def test_a_chinese_row_among_english_ones_keeps_its_words():
    english = "The fog rose slowly in the valley before the sun came up"
    assert values([(english, english)] * 30 + [("山谷里起了雾",) * 2], "rouge1") == {"rouge1": 100}


@given(st.lists(st.tuples(texts, texts), min_size=1, max_size=5))
def test_bleu_equals_sacrebleu(pairs):
    pairs = [(f"so {prediction}", f"so {reference}") for prediction, reference in pairs]
    predictions, references = zip(*pairs, strict=True)
    for language, tokenizer in (("en", "13a"), ("zh", "zh")):
        wanted = sacrebleu.corpus_bleu(predictions, [references], tokenize=tokenizer, force=True).score
        assert values(pairs, "bleu", language=language)["bleu4"] == pytest.approx(wanted)


def test_bleu_counts_words_not_letters():
    assert values([("stone", "notes")], "bleu") == {"bleu4": 0}


def test_distinct_counts_across_the_corpus_and_within_each_group():
    rows = [
        {"prediction": "a b c d e", "set": "x"},
        {"prediction": "A b c d f", "set": "x"},
        {"prediction": "a b c d g", "set": "y"},
    ]
    result = evaluate(rows, "distinct", by="set")
    assert result.scores["distinct4"].value == pytest.approx(100 * 4 / 6)
    assert [group.scores["distinct4"].value for group in result.groups] == pytest.approx([75, 100])


def test_resampling_does_not_pass_for_repetition():
    rows = [{"prediction": " ".join(f"w{row}x{word}" for word in range(9))} for row in range(30)]
    assert evaluate(rows, "distinct").scores["distinct4"].low == 100


def test_wn_and_hn_ignore_numbering_and_markup():
    reference = "## Soil\n\n### Heavy clay\n\n### Sand\n\n## Water"
    assert values([("1. Soil\n1.1 Heavy clay\n1.2 Sand\n2. Water", reference)], "wn,hn") == {
        "wn": 100,
        "hn": 100,
    }
    assert values([("- Soil\n- Water", reference)], "wn,hn") == {"wn": 40, "hn": 50}
    assert values([('{"broken": "json', reference)], "hn") == {"hn": 25}


@given(st.integers(4, 60), st.sets(st.integers(1, 59)), st.sets(st.integers(1, 59)))
def test_pk_and_window_diff_equal_nltk(length, reference, predicted):
    reference, predicted = ({start for start in side if start < length} for side in (reference, predicted))
    window = round(length / (len(reference) + 1) / 2)
    assume(window > 0)
    gaps = ["".join("01"[gap in side] for gap in range(1, length)) for side in (reference, predicted)]
    assert pk(reference, predicted, length) == pytest.approx(100 * segmentation.pk(*gaps, window))
    assert window_diff(reference, predicted, length) == pytest.approx(
        100 * segmentation.windowdiff(*gaps, window)
    )


def test_boundary_f1():
    assert boundary_f1([0, 3, 6], [3, 7, 8], 10) == 40
    assert boundary_f1([0], [], 10) == 100
    with pytest.raises(InputError, match="starts at 10"):
        boundary_f1([10], [], 10)


def test_section_rows_as_numbers_or_as_outlines():
    text = "It is one. It is two. It is three. It is four."

    def outline(cut):
        spans = [(0, cut), (cut, len(text))]
        nodes = [{"heading": "H", "point": None, "start": a, "end": b, "children": []} for a, b in spans]
        return {"version": 1, "title": None, "detail": None, "style": None, "text": text, "nodes": nodes}

    as_outlines = {"reference": outline(text.index("It is three")), "prediction": outline(11)}
    as_numbers = {"reference_starts": "[0, 2]", "predicted_starts": "0 1", "length": "4"}
    for row in (as_outlines, as_numbers):
        scores = evaluate([row], "sections").scores
        assert [score.value for score in scores.values()] == pytest.approx([200 / 3, 200 / 3, 0])


@pytest.mark.parametrize(
    ("written", "score"), [(300, 100), (600, 200 / 3), (150, 50), (100, 0), (1500, 0), (0, 0)]
)
def test_length_score(written, score):
    assert length_score(300, written) == pytest.approx(score)
    row = {"prediction": "word " * written, "target_words": "300"}
    assert evaluate([row], "length").scores["length_score"].value == pytest.approx(score)


def test_copy_rate_needs_four_fifths_of_the_words_in_one_run():
    points = ["Mara finds the old key", "Mara opens the old shed", "山谷里起雾"]
    assert copy_rate(points, "She FINDS the old key, and opens the old door. 谷里起雾") == pytest.approx(
        200 / 3
    )
    assert copy_rate(["an ant"], "man antler") == 0
