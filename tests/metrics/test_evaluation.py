"""Intervals, groups, comparisons, errors and the command."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from outwright.cli import main
from outwright.errors import InputError
from outwright.metrics import evaluate
from outwright.metrics.measures import ratio
from outwright.metrics.resampling import bootstrap, permutation_p
from outwright.rows import write_rows

REFERENCE = "one two three four five six seven eight nine ten"


def system(kept):
    return [
        {
            "id": n,
            "prediction": " ".join(REFERENCE.split()[:count]),
            "reference": REFERENCE,
            "style": "ab"[n % 2],
        }
        for n, count in enumerate(kept)
    ]


def as_means(*columns):
    return np.column_stack([part for values in columns for part in (values, np.ones(len(values)))])


def test_intervals_hold_the_true_mean_about_95_times_in_100():
    random = np.random.default_rng(0)
    intervals = [bootstrap(as_means(random.normal(size=60)), ratio, 300, seed) for seed in range(2000)]
    assert 0.92 < np.mean([low < 0 < high for _, low, high in intervals]) < 0.98


def test_the_paired_test_rarely_finds_a_difference_that_is_not_there():
    random = np.random.default_rng(0)
    ps = [permutation_p(as_means(*random.normal(size=(2, 8))), ratio, 200, seed) for seed in range(400)]
    assert 0.02 < np.mean(np.array(ps) <= 0.05) < 0.08


def test_outlines_of_one_article_do_not_narrow_the_interval():
    rows = [row | {"article": f"Article {row['id']}"} for row in system(range(1, 11))]
    once, thrice = (evaluate(rows * times, "rouge1").scores["rouge1"] for times in (1, 3))
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))
    assert "over:articles" in thrice.signature


def test_groups_are_scored_as_if_alone():
    rows = system([2, 9, 3, 8, 4, 10])
    group = evaluate(rows, "rouge,bleu", by="Style").groups[1]
    assert group.values == {"style": "b"}
    assert group.scores == evaluate(rows[1::2], "rouge,bleu").scores


def test_systems_are_paired_by_id():
    better, worse = system([3, 5, 7, 9] * 5), system([2, 4, 6, 8] * 5)
    result = evaluate(better, "rouge1,bleu", against=worse[::-1]).overall
    gap = result.differences["rouge1"]
    assert gap.value == pytest.approx(result.scores["rouge1"].value - result.baseline["rouge1"].value)
    assert 0 < gap.low < gap.value < gap.high
    assert gap.p < 0.001
    assert result.baseline == evaluate(worse, "rouge1,bleu").scores
    assert evaluate(better, "bleu", against=better).overall.differences["bleu4"].p == 1


def test_systems_with_other_inputs_are_not_compared():
    with pytest.raises(InputError, match="not 2 and 1"):
        evaluate(system([1, 2]), against=system([1]))
    with pytest.raises(InputError, match="Row 1 has a different reference"):
        evaluate(system([1]), against=[{"prediction": "one", "reference": "another"}])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "rouge,dv"}, "DV needs .* outline. The columns found are: id, prediction"),
        ({"metrics": "ote"}, "OTE needs .* article"),
        ({"metrics": "pk"}, "Row 1: Section scores need the columns predicted_starts"),
        ({"metrics": "rogue"}, "Did you mean rouge"),
        ({"by": "detail"}, "no column named detail"),
        ({"language": "English"}, "a code such as en"),
    ],
)
def test_errors_name_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        evaluate(system([1, 2]), **options)


def test_a_row_without_a_column_is_named():
    with pytest.raises(InputError, match="Row 2 has no reference"):
        evaluate([*system([1]), {"prediction": "one"}], "rouge")


def test_empty_cells_are_counted():
    rows = system([10, 0, 10])
    rows[2]["reference"] = ""
    result = evaluate(rows, "rouge1")
    assert (result.scores["rouge1"].value, result.scores["rouge1"].rows) == (50, 2)
    assert "row 2" in result.notes[0]
    assert "row 3" in result.notes[1]


def test_the_command_gives_json_a_table_and_a_plot(tmp_path):
    rows, other, plot = (tmp_path / name for name in ("a.jsonl", "b.parquet", "scores.png"))
    write_rows(rows, [row | {"style": r"$\x{$"} for row in system([10, 10])])
    write_rows(other, system([5, 6]))

    def run(*arguments):
        return CliRunner().invoke(main, ["eval", str(rows), *map(str, arguments)])

    scores = json.loads(run("--metrics", "ROUGE-L,bleu", "--format", "json").stdout)["scores"]
    assert list(scores) == ["rougeL", "bleu4"]
    assert [scores["rougeL"][key] for key in ("value", "low", "high")] == [100] * 3
    assert "tok:13a" in scores["bleu4"]["signature"]
    assert "+29.17" in run("--against", other, "--by", "style", "--plot", plot).stdout
    assert plot.read_bytes().startswith(b"\x89PNG")
    refused = run("-o", rows)
    assert refused.exit_code == 2
    assert "is an input" in refused.stderr


def test_an_empty_cell_of_a_data_frame_is_not_a_reference():
    rows = [{"prediction": REFERENCE, "reference": reference} for reference in (REFERENCE, np.nan)]
    score = evaluate(rows, "rouge1").scores["rouge1"]
    assert (score.value, score.rows) == (100, 1)


def test_a_draft_is_not_scored_against_its_own_length():
    row = {"prediction": "It rains.", "words": 2, "usage": {"calls": 1}}
    with pytest.raises(InputError, match="target_words"):
        evaluate([row], "length")
    assert evaluate([row | {"target_words": 4}], "length").scores["length_score"].value == 50
