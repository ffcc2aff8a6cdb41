"""Trained folders and the decoding baselines, as `outline` runs them."""

import json
import shutil
from pathlib import Path

import pytest
import torch
from peft import PeftModel
from training.tiny import article, heading_rows, outline_rows

from outwright import Attribute, InputError, ModelError, outline, train_outliner
from outwright.models.engine import EngineGenerator
from outwright.models.loading import load_generator
from outwright.models.pretrained import load_causal_model
from outwright.outlining.attribute_classifier import load_classifier
from outwright.outlining.trained import open_model
from outwright.prompts.recipe import RECIPE_FILE
from outwright.training.examples import Tokens

TEXT = article("rivers")
QUESTIONS = {"questions": Attribute("Ask a question.", "objective")}
BY_HEART = {"full": True, "steps": 60, "learning_rate": 0.01}


@pytest.fixture(autouse=True)
def no_conversion(monkeypatch, no_outside_server):
    monkeypatch.setenv("OUTWRIGHT_BACKEND", "transformers")


@pytest.fixture(scope="module")
def direct(tiny_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("direct")
    return train_outliner(outline_rows(), tiny_folder, folder, batch_size=2, **BY_HEART).folder


def headings(*arguments, **options):
    return [path[-1].heading for path in outline(*arguments, **options).walk()]


def test_a_folder_runs_by_its_own_method_and_prompts(direct, tmp_path):
    assert headings(TEXT, model=direct) == ["The town"]
    assert "Visitors" in headings(TEXT, model=direct, detail="comprehensive")
    copy = shutil.copytree(direct, tmp_path / "copy")
    recipe = json.loads((copy / RECIPE_FILE).read_text())
    recipe["attributes"]["comprehensive"]["instruction"] = recipe["attributes"]["concise"]["instruction"]
    (copy / RECIPE_FILE).write_text(json.dumps(recipe))
    assert headings(TEXT, model=copy, detail="comprehensive") == ["The town"]
    for change, message in (({"version": 2}, "Upgrade"), ({"prompts": 3}, "damaged")):
        (copy / RECIPE_FILE).write_text(json.dumps(recipe | change))
        with pytest.raises(ModelError, match=message):
            outline(TEXT, model=copy)


def test_an_own_style_by_the_anchored_method(tiny_folder, tmp_path):
    rows = heading_rows((("objective", "Town visitors"), ("questions", "Who built the town?")))
    train_outliner(rows, tiny_folder, tmp_path, attributes=QUESTIONS, batch_size=2, **BY_HEART)
    assert headings(TEXT, model=tmp_path) == ["Town visitors"]
    assert headings(TEXT, model=tmp_path, style="questions") == ["Who built the town?"]
    assert outline(TEXT, model=tmp_path, detail="comprehensive").nodes[0].point in TEXT
    with pytest.raises(InputError, match="objective, literary, questions"):
        outline(TEXT, model=tmp_path, style="witty")


def test_a_real_adapter_is_merged_and_run_on_the_engine(tmp_path, monkeypatch):
    rows = [row | {"heading": "Visitors of old"} for row in heading_rows()[:4:2]]
    model = "HuggingFaceTB/SmolLM2-135M-Instruct"
    training = train_outliner(rows, model, tmp_path / "out", steps=7, learning_rate=1e-3, batch_size=1)
    assert training.history[-1]["loss"] < training.history[0]["loss"] / 3
    monkeypatch.setenv("OUTWRIGHT_BACKEND", "engine")
    with monkeypatch.context() as scratch:
        # The conversion is kept out of the user's cache, but the base needn't be fetched again.
        scratch.setattr("outwright.models.store.cache_folder", lambda: tmp_path / "cache")
        generator = load_generator(training.folder)
    assert isinstance(generator, EngineGenerator)
    assert headings(TEXT, model=generator) == ["Visitors of old"]


def steered_and_plain(folder, decoding, strength, next_logits):
    """A batch's answers, and the same from `next_logits`, with no cache or padding."""
    generator, recipe = open_model(folder, None, "", decoding, strength)
    tokens, expected = Tokens(Path(recipe.base or folder)), []
    cases = [(TEXT, "concise"), (TEXT + " It is old.", "comprehensive")]
    requests = [recipe.request("direct", text, [name], "en", 6, lambda _: False) for text, name in cases]
    for request, (_, name) in zip(requests, cases, strict=True):
        asked, plain, answer = tokens.chat.encode(request.messages), tokens.chat.encode(request.plain), []
        while len(answer) < 6 and tokens.end not in answer:
            answer.append(int(next_logits(asked, plain, answer, name).argmax()))
        expected.append(tokens.chat.decode(answer))
    return [completion.text for completion in generator.generate(requests)], expected


def last(model, ids):
    return model(input_ids=torch.tensor([ids])).logits[0, -1]


def test_preadd_follows_its_equation(tiny_folder, direct):
    model = load_causal_model(tiny_folder, torch.float32)

    def logits(asked, plain, answer, _):
        return last(model, plain + answer) + 5 * (last(model, asked + answer) - last(model, plain + answer))

    found, expected = steered_and_plain(tiny_folder, "preadd", 5, logits)
    assert found == expected
    assert headings(TEXT, model=direct, decoding="preadd", strength=1) == ["The town"]


def test_dexperts_follows_its_equation(tiny_folder, tmp_path):
    train_outliner(outline_rows(), tiny_folder, tmp_path, objective="dexperts", learning_rate=0.01)
    base = load_causal_model(tiny_folder, torch.float32)
    experts = {
        name: PeftModel.from_pretrained(
            load_causal_model(tiny_folder, torch.float32), tmp_path / "experts" / name
        )
        for name in ("concise", "comprehensive")
    }

    def logits(asked, plain, answer, name):
        [other] = experts.keys() - {name}
        return last(base, asked + answer) + 2 * (
            last(experts[name], plain + answer) - last(experts[other], plain + answer)
        )

    found, expected = steered_and_plain(tmp_path, None, 2, logits)
    assert found == expected != steered_and_plain(tmp_path, None, 0, logits)[0]


def test_fudge_follows_its_equation(direct, tmp_path):
    training = train_outliner(outline_rows(), direct, tmp_path, objective="fudge", steps=40)
    assert training.dev_loss < 0.7 * training.history[0]["loss"]
    model, classifier = load_causal_model(direct, torch.float32), load_classifier(tmp_path)

    def logits(asked, _, answer, name):
        scores = last(model, asked + answer)
        top = scores.topk(200).indices
        bonus = classifier(torch.tensor([[*answer, token] for token in top]))[0][
            :, -1, classifier.names.index(name)
        ]
        return torch.full_like(scores, -torch.inf).scatter(0, top, scores[top] + 90 * bonus)

    found, expected = steered_and_plain(tmp_path, "fudge", 90, logits)
    assert found == expected != steered_and_plain(tmp_path, None, 0, logits)[0]
    assert headings(TEXT, model=tmp_path) == ["The town"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decoding": "fudge"}, "needs a guide"),
        ({"strength": 2}, "Add --decoding"),
        ({"decoding": "preadd", "strength": float("nan")}, "must be a number"),
    ],
)
def test_steering_that_cannot_be_done_is_refused(direct, options, message):
    with pytest.raises(InputError, match=message):
        outline(TEXT, model=direct, **options)
