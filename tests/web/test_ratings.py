import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from web.scripted import POINTS, TOLD, outputs

from outwright.errors import InputError, OutwrightError
from outwright.metrics import evaluate
from outwright.ratings import RatingStore, read_study, summarise
from outwright.web import answers


@pytest.fixture
def store(tmp_path):
    return RatingStore(tmp_path / "ratings.sqlite")


def test_each_rater_has_a_steady_order_of_their_own():
    study = read_study(outputs(6))
    order = study.order_for("Ann")
    assert order == read_study(outputs(6)[::-1]).order_for(" ann ") != study.order_for("Bo")
    assert [output.input_id for output in order[::2]] == [output.input_id for output in order[1::2]]
    assert {output.system for output in order[::2]} == {"alpha", "beta"}


def test_ratings_are_never_lost_or_doubled(store):
    study = read_study(outputs())
    given = [(id, rater) for id in study.outputs for rater in ("Ann", "ann ", "Bo")]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda each: RatingStore(store.path).rate(study, *each, "clarity", 3), given))
    store.rate(study, given[0][0], "ANN", "clarity", 5)
    grown = read_study(outputs(3)[::-1])
    assert sorted(rating.score for rating in RatingStore(store.path).ratings(grown)) == [3] * 7 + [5]


def test_an_outputs_id_is_part_of_the_stored_format(caplog):
    row = {"system": "a", "article": "Cafe\u0301  is\r\nopen. ", "prediction": "Hours"}
    assert next(iter(read_study([row, row | {"system": "A"}]).outputs)) == "202a471ccdec588adc9f9410"
    assert "count as two systems" in caplog.text


def test_a_file_of_another_version_or_kind_is_left_alone(store):
    store.add(read_study(outputs()))
    for change, cause in (("user_version = 2", "version 2"), ("application_id = 0", "another program")):
        with closing(sqlite3.connect(store.path)) as database:
            database.execute(f"PRAGMA {change}")
        before = store.path.read_bytes()
        with pytest.raises(OutwrightError, match=cause):
            store.add(read_study(outputs(1)))
        assert store.path.read_bytes() == before


def test_the_summary_agrees_with_arithmetic(store):
    # ROUGE-1 ranks these 1, 2, 3, 4, and the mean scores rank them 1, 3, 2, 4: 1 - 6 * 2 / (4 * 15) = 0.8.
    scores = {"one": (1, 1), "one two": (3, 4), "one two three": (2, 2), "one two three four": (5, 5)}
    rows = [
        {
            "system": f"s{n % 2}",
            "article": f"Text {n}.",
            "prediction": text,
            "reference": "one two three four",
        }
        for n, text in enumerate(scores)
    ]
    study = read_study(rows)
    for output in study.outputs.values():
        for rater, score in zip("ab", scores[output.row["prediction"]], strict=True):
            store.rate(study, output.id, rater, "accuracy", score)
            store.rate(study, output.id, rater, "clarity", 3)
    summary = summarise(study, store.ratings(study))
    mean = summary.systems["s1"]["accuracy"]
    assert (mean.value, mean.low, mean.high) == (4.25, 3.5, 5)
    agreement = summary.correlations["ROUGE-1"]
    assert agreement["accuracy"].low < agreement["accuracy"].value == pytest.approx(0.8)
    assert agreement["clarity"].value is agreement["completeness"].value is None
    assert evaluate(rows, "rouge1").scores["rouge1"].signature.startswith(summary.signatures["ROUGE-1"])


def test_texts_have_their_own_questions_and_a_models_metrics(store):
    told = list(TOLD.values())
    texts = ["", told[0], " ".join(told)]
    rows = [{"outline": POINTS, "prediction": text} for text in texts]
    rows[2]["reference"] = texts[2]
    study = read_study(rows)
    for score, output in enumerate(study.outputs, 1):
        store.rate(study, output, "ann", "ordering", score)
    summary = summarise(study, store.ratings(study), ["pd"])
    assert summary.correlations["PD"]["ordering"].value > 0.8
    assert summary.systems["system"]["ordering"].low is None


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([{"article": "A."}], "no column named prediction"),
        ([{"prediction": "A"}], "either a column named article"),
        ([{"prediction": "A", "article": "B.", "outline": "C"}], "not both"),
        ([*outputs(1), {"system": "", "article": "B.", "prediction": "A"}], "Row 3: The system is empty"),
    ],
)
def test_a_file_that_cannot_be_rated_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        read_study(rows)


def test_the_api_is_blind_until_the_summary(serve):
    client = serve()
    table = "System;Article;Prediction\r\nalpha;Clay is wet.;## Clay\r\nbeta;Clay is wet.;1. Clay\r\n"
    study = f"/api/studies/{client.post('/api/studies', content=table.encode('utf-8-sig')).json()['id']}"
    sheet = client.get(study, params={"rater": "ann"})
    first, second = (f"{study}/outputs/{output['id']}" for output in sheet.json()["outputs"])
    assert client.get(first).json() == client.get(second).json()
    assert "alpha" not in sheet.text + client.get(first).text
    for score, status in ((4, 200), (4, 200), (6, 422), (True, 422)):
        response = client.put(f"{first}/rating", json={"rater": "Ann", "question": "clarity", "score": score})
        assert response.status_code == status

    restarted = serve()
    [row] = map(json.loads, restarted.get(f"{study}/ratings").text.splitlines())
    summary = answers.Summary.model_validate(restarted.post(f"{study}/summary", json={}).json())
    assert row["version"] == 1 and summary.systems[row["system"]]["clarity"].value == row["score"] == 4
