"""Metrics that run a model, each on a real small one."""

import pytest
import torch
from conftest import SMALL_MODEL
from mock_server import MockServer

from outwright.checking import check, default_nli
from outwright.errors import InputError, ModelError
from outwright.metrics import evaluate
from outwright.metrics.bertscore import load_scorer
from outwright.metrics.entropy import load_entropy_model
from outwright.models.hub import model_folder
from outwright.models.loading import ENGLISH_EMBEDDER as SMALL_BERT
from outwright.prompts.teacher import plain_outline_messages

SMALL_NLI = default_nli("en", fast=True)
POINTS = ["Mara finds a brass key.", "A storm floods the village.", "The baker wins a prize."]
TEXT = (
    "Under the mat, Mara found a brass key. She put it in her pocket. Later a storm flooded the village. "
    "Nobody slept. In the spring the baker won a prize for his bread."
)
PAIRS = [
    (TEXT, " ".join(POINTS)),
    ("Rain fell.", "It rained all day."),
    ("  A café\nin Zürich ", "Swiss coffee"),
]


@pytest.mark.parametrize("name", [SMALL_BERT, SMALL_NLI], ids=["bert", "roberta"])
def test_bertscore_equals_bert_score(name):
    from bert_score import BERTScorer

    standard = BERTScorer(model_type=str(model_folder(name)), num_layers=4)
    if name == SMALL_NLI:
        # bert_score asks for this, and transformers 5 ignores it.
        standard._tokenizer.backend_tokenizer.pre_tokenizer.add_prefix_space = True
    wanted = 100 * standard.score(*zip(*PAIRS, strict=True))[2]
    assert load_scorer(name, 4).score(PAIRS) == pytest.approx(wanted.tolist(), abs=1e-3)


def test_bertscore_reads_past_the_models_window():
    start = f"{TEXT} " * 16
    ending = "The committee approved a new budget for railway bridges and tunnels. " * 20
    rows = [
        {"prediction": prediction, "reference": start + ending, "case": str(case)}
        for case, prediction in enumerate([start + ending, start, "", "."])
    ]
    groups = evaluate(rows, "bertscore", by="case", bertscore_model=SMALL_BERT, bertscore_layer=4).groups
    whole, cut, *empty = (group.scores["bertscore"].value for group in groups)
    assert whole == pytest.approx(100, abs=1e-3)
    assert cut < 95
    assert empty == [0, 0]


def test_bertscore_needs_a_layer_that_exists():
    rows = [{"prediction": "Rain", "reference": "Snow"}]
    with pytest.raises(InputError, match="--bertscore-layer"):
        evaluate(rows, "bertscore", bertscore_model=SMALL_BERT)
    with pytest.raises(ModelError, match="layer 40"):
        evaluate(rows, "bertscore", bertscore_model=SMALL_BERT, bertscore_layer=40)


def test_ote_equals_the_models_own_loss_and_rises_with_literary_words(monkeypatch):
    outlines = [
        "## Mara finds a key\n## A storm floods the village",
        "## Brass whispers\n## Heaven's spilled ledger",
    ]
    rows = [{"article": TEXT, "prediction": outline, "n": n} for n, outline in enumerate([*outlines, ""])]
    found = [group.scores["ote"].value for group in evaluate(rows, "ote", by="n").groups]
    model, messages = load_entropy_model(SMALL_MODEL), plain_outline_messages(TEXT)
    for outline, value in zip(outlines, found, strict=False):
        ids = torch.tensor([model.chat.encode(messages, outline)])
        labels = ids.clone()
        labels[0, : len(model.chat.encode(messages))] = -100
        with torch.no_grad():
            assert value == pytest.approx(float(model._model(ids, labels=labels).loss), abs=1e-3)
    assert found[0] < found[1]
    assert found[2] is None
    monkeypatch.setattr(model, "context", 20)
    assert "longer than the 20 tokens" in evaluate(rows, "ote").notes[0]


def test_outline_metrics_agree_with_check():
    rows = [
        {"outline": POINTS, "prediction": TEXT, "case": "faithful"},
        {"outline": POINTS[::-1], "prediction": TEXT, "case": "reversed"},
        {"outline": POINTS, "prediction": "", "case": "empty"},
        {"outline": POINTS[:1], "prediction": " ".join(POINTS), "case": "one pasted point"},
    ]
    result = evaluate(rows, "dv,pd,coverage,order", by="case", nli=SMALL_NLI)
    faithful, backwards, empty, single = ({n: s.value for n, s in g.scores.items()} for g in result.groups)
    dv = pytest.approx(check(POINTS, TEXT, nli=SMALL_NLI).scores.dv, rel=0.03)
    assert faithful == {"dv": dv, "pd": pytest.approx(8 / 3), "coverage": 100, "order": 100, "copy_rate": 0}
    assert backwards == faithful | {"dv": dv, "order": 0}
    assert set(empty.values()) == {0}
    assert single == {"dv": None, "pd": None, "coverage": 100, "order": None, "copy_rate": 100}
    assert any("only one point: 1 of 4" in note for note in result.notes)


def test_cd_is_rouge_l_of_the_summary():
    rows = [{"outline": POINTS, "prediction": TEXT}, {"outline": POINTS, "prediction": ""}]
    answer = "Sure! Here is the summary:\n\n" + "\n".join(f"{n}. {p}" for n, p in enumerate(POINTS, 1))
    with MockServer(answer) as server:
        score = evaluate(rows, "cd", base_url=server.url).scores["cd"]
    assert score.value == 50
    assert "model:mock" in score.signature
    assert len(server.calls) == 1
    assert POINTS[0] not in server.calls[0].prompt


def test_cd_on_a_real_model_prefers_the_text_that_follows_the_outline(small_model):
    other = "Prices rose in March. Banks raised their rates. Fewer houses were sold."
    rows = [{"outline": POINTS, "prediction": text, "n": n} for n, text in enumerate([TEXT, other])]
    near, far = (g.scores["cd"].value for g in evaluate(rows, "cd", by="n", model=small_model).groups)
    assert near > far + 10
