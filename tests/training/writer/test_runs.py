"""From rows to a folder, and from the folder to a text."""

import itertools
import json
import os
import re
import socket
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
import transformers
from click.testing import CliRunner
from safetensors.torch import load_file
from training.tiny_writers import CONTEXT, framer_for, row, writer_rows
from training.worker import stopped_at

from outwright import ContextError, InputError, ModelError, train_outliner, train_writer, write
from outwright.cli import main
from outwright.models.loading import load_generator
from outwright.models.protocol import Completion, Message, Request, TokenRequest
from outwright.models.torch_backend import TransformersGenerator
from outwright.rows import write_rows
from outwright.training.hardware import start_accelerator
from outwright.training.settings import WriterSettings, make_settings, read_config
from outwright.training.writer.marginals import Pairs, marginals
from outwright.training.writer.snippets import cut
from outwright.training.writer.texts import read_texts
from outwright.writing.continuing import Job, write_answers
from outwright.writing.trained import trained_framer

TESTS = Path(__file__).parents[2]
BY_HEART = {"full": True, "steps": 70, "learning_rate": 1e-2, "dev_size": 0}


def weights(folder):
    return [load_file(file) for file in sorted(folder.rglob("*.safetensors"))]


def texts_of(rows, dropped=None):
    return read_texts(rows, None, 0, 0, Counter() if dropped is None else dropped)


@pytest.fixture(scope="module")
def bart_oc(base, tmp_path_factory):
    return train_writer([row("mills")], base("bart"), tmp_path_factory.mktemp("oc"), **BY_HEART).folder


def test_pasted_spaces_and_accents_are_learnt_as_typed():
    typed = {"outline": "The café opens.", "text": "At six the café opens."}
    pasted = {name: text.replace(" ", "\xa0").replace("é", "e\u0301") + "\0" for name, text in typed.items()}
    assert texts_of([pasted]) == texts_of([typed])


def test_an_opening_is_the_first_sentence_or_a_prompt():
    story = {"outline": "She wakes. She leaves.", "text": "The bell\nrang. She woke.\n\nShe left."}
    first, prompt, bare = texts_of(
        [story | {"opening": o} for o in ("The  bell rang.", "Write of bells.", None)]
    )
    assert first.points == ("She wakes.", "She leaves.")
    assert first.answers([0, 2]) == [" She woke.", "\n\nShe left."]
    assert (prompt.opening, prompt.answers([0])) == ("Write of bells.", ["\n\n" + story["text"]])
    assert "".join(bare.answers([0, 1])) == " " + story["text"]


def test_snippets_follow_the_points_and_embeddings_are_computed_once():
    dogs = ["The dog barked.", "The puppy chased a ball.", "The hound slept.", "Our dog ate a bone."]
    text = " ".join([*dogs, "Shares fell on the stock market.", "Investors sold their stocks."])
    texts, accelerator = (
        texts_of([{"outline": ["Dogs play.", "Stocks fall."], "text": text}]),
        start_accelerator("fp32"),
    )
    assert [cut(texts, name, accelerator) for name in ("average", "optimal")] == [[[0, 3]], [[0, 4]]]
    with patch("outwright.training.writer.snippets.load_embedder", side_effect=AssertionError):
        assert cut(texts, "greedy", accelerator) == [[0, 4]]


def test_marginals_are_the_frozen_models_and_are_computed_once(base, own_cache):
    name, accelerator = str(base("gpt2")), start_accelerator("fp32")
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def log_prob(text):
        tokens = torch.tensor([tokenizer(f"<s>{text}")["input_ids"]])
        return -model(tokens, labels=tokens).loss.item() * (tokens.shape[1] - 1)

    rows = [
        Pairs(
            "It was a town.",
            ["A storm comes.", "People mend."],
            [" Then a storm came.", " They repaired it."],
        )
    ]
    so_far = [log_prob("".join([" It was a town.", *rows[0].texts[:n]])) for n in range(3)]
    expected = [log_prob(rows[0].outlines[n]) - (so_far[n + 1] - so_far[n]) for n in range(2)]
    found = marginals(name, rows, accelerator)
    assert found[0] == pytest.approx(expected, abs=1e-3)
    with patch("outwright.training.writer.marginals.load_causal_model", side_effect=AssertionError):
        assert marginals(name, rows, accelerator) == found


def test_the_command_reports_unusable_rows_and_leaves_a_folder(base, tmp_path):
    few = {"outline": ["One.", "Two.", "Three."], "text": "It was a town. It fell."}
    long = {"outline": ["storm " * 400], "text": "It was a town."}
    rows = [*writer_rows(), few, long, row("ships") | {"split": "test"}, {"outline": [], "text": "A."}]
    write_rows(tmp_path / "rows.jsonl", rows)
    arguments = ["train", "writer", "--data", f"{tmp_path}/rows.jsonl", "--model", str(base("llama"))]
    result = CliRunner().invoke(
        main, [*arguments, "--method", "dual", "--steps", "2", "-o", f"{tmp_path}/out"]
    )
    assert "1 row left out: fewer sentences than points." in result.output
    record = json.loads((tmp_path / "out/training.json").read_text())["result"]
    assert (record["rows"], sum(record["dropped"].values())) == ({"train": 9, "dev": 1}, 4)
    assert json.loads((tmp_path / "out/outwright_writer.json").read_text())["version"] == 1
    assert {"README.md", "loss.png", "dual.png"} <= {path.name for path in (tmp_path / "out").iterdir()}
    writer, summariser = weights(tmp_path / "out")
    assert writer.keys() == summariser.keys()
    assert not any(torch.equal(writer[name], summariser[name]) for name in writer)


def test_a_stopped_run_resumes_exactly_and_two_processes_agree_with_one(base, tmp_path):
    options = {"method": "oc+dual", "marginal_model": str(base("gpt2")), "steps": 3, "save_every": 0}
    options |= {"checkpointing": True, "precision": "fp32"}
    write_rows(tmp_path / "rows.jsonl", writer_rows())
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        world = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(spare.getsockname()[1]), "WORLD_SIZE": "2"}
    inputs = [str(tmp_path / "rows.jsonl"), str(base("bart"))]
    call = f"import outwright; outwright.train_writer(*{inputs}, {str(tmp_path / 'two')!r}, batch_size=1, **{options})"
    environment = os.environ | world | {"OMP_NUM_THREADS": "1"}
    processes = [
        subprocess.Popen([sys.executable, "-c", call], env=environment | {"RANK": rank, "LOCAL_RANK": rank})
        for rank in "01"
    ]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    with stopped_at(3), pytest.raises(KeyboardInterrupt):
        train_writer(*inputs, tmp_path / "stopped", **options)
    with pytest.raises(InputError, match="differs in partition"):
        train_writer(*inputs, tmp_path / "stopped", partition="greedy", **options)
    resumed, whole = (train_writer(*inputs, tmp_path / name, **options) for name in ("stopped", "whole"))
    torch.testing.assert_close(weights(resumed.folder), weights(whole.folder), rtol=0, atol=0)
    torch.testing.assert_close(weights(tmp_path / "two"), weights(whole.folder), rtol=0, atol=5e-5)


@pytest.mark.parametrize(
    ("name", "method"), [("gpt2", "oc"), ("gpt2", "baseline"), ("bart", "baseline"), ("t5", "oc")]
)
def test_a_writer_writes_what_it_learnt(base, tmp_path, name, method):
    """It would not, if writing laid out one token differently from training."""
    learnt = row("mills")
    model = TransformersGenerator(
        str(train_writer([learnt], base(name), tmp_path, method=method, **BY_HEART).folder)
    )
    [answers] = write_answers(
        [Job(learnt["outline"], learnt["opening"])], trained_framer(model), lambda r, _: model.generate(r)
    )
    assert learnt["opening"] + "".join(answers) == learnt["text"]
    assert len(answers) == (3 if method == "oc" else 1)


def test_the_engine_writes_with_an_encoder_decoder(bart_oc):
    learnt, engine, plain = row("mills"), load_generator(bart_oc), TransformersGenerator(str(bart_oc))
    assert type(engine).__name__ == "Seq2SeqEngineGenerator"
    draft = write(learnt["outline"], opening=learnt["opening"], model=bart_oc, method="oc")
    assert draft.text == learnt["text"]
    assert draft.text[draft.sections[2].start : draft.sections[2].end] == "They repaired it."
    framer = trained_framer(engine)
    frames = [
        framer.point(learnt["outline"][n], framer.opening(learnt["text"][:at]))
        for n, at in enumerate((20, 40, 80))
    ]
    requests = [TokenRequest((), 30, tokens=frame.prompt([], 30), source=frame.source) for frame in frames]
    assert engine.generate(requests) == plain.generate(requests)
    kept = write(learnt["outline"], opening=learnt["opening"], model=bart_oc, keep={1: "It *snowed*."})
    assert "\n\nIt *snowed*." in kept.text


def test_a_long_text_carries_on_past_the_context(bart_oc):
    draft = write(row("mills")["outline"], model=bart_oc, words=150)
    assert draft.usage.completion_tokens > 4 * CONTEXT
    assert all(section.end > section.start for section in draft.sections)


def scripted(framer, job, text):
    """The answers of a model that says `text` over and over, and what it was asked."""
    asked, pieces = [], itertools.cycle(re.findall(r"\s*\S+|$", text))

    def generate(requests, sampling):
        [request], said = requests, ""
        asked.append(request)
        for count in range(1, request.max_tokens + 1):
            said += (piece := next(pieces))
            if request.stop(said) or not (piece or sampling.endless):
                return [Completion(said, False, 0, count)]
        return [Completion(said, True, 0, count)]

    return write_answers([job], framer, generate)[0], asked


@pytest.mark.parametrize("method", ["oc", "baseline"])
def test_a_length_is_met_at_a_sentence_end_with_the_point_always_in_view(base, method):
    framer, job = framer_for(base("gpt2"), method, 64), Job(["A storm comes."] * 2, words=[200, 200])
    answers, asked = scripted(framer, job, " The rain fell hard. Then a storm came.")
    assert len("".join(answers).split()) == pytest.approx(400, abs=8)
    assert all(answer.endswith(".") for answer in answers)
    assert max(len(request.tokens) + request.max_tokens for request in asked) == 64
    assert all(framer.encode(" storm comes.")[1] in request.tokens for request in asked)


def test_an_answer_loses_a_made_up_cue_and_a_broken_sentence_and_is_never_empty(base):
    framer = framer_for(base("gpt2"), "oc")
    framer.recipe = replace(framer.recipe, longest=4)
    assert scripted(framer, Job(["A."]), " It fell.\n\n[Next: B.] More.")[0] == [" It fell."]
    assert scripted(framer, Job(["A."]), " It fell. Then the rain came down and went on.")[0] == [" It fell."]
    assert scripted(framer, Job(["A."]), "")[1][1].max_tokens > 7


def test_what_cannot_work_is_refused(base, bart_oc, tmp_path):
    with pytest.raises(InputError, match="by the oc method"):
        write(["A storm comes."], model=bart_oc, method="dual")
    with pytest.raises(ContextError, match="The point takes"):
        write(["A storm comes.", "storm " * 200], model=bart_oc)
    with pytest.raises(ModelError, match="can't be prompted"):
        load_generator(bart_oc).generate([Request((Message("user", "a"),), 2)])
    with pytest.raises(ModelError, match="needs a decoder-only one"):
        train_outliner([{"article": "A b.", "outline": "A", "detail": "concise"}], base("bart"), tmp_path)
    with pytest.raises(InputError, match="columns found are: story"):
        train_writer([{"story": "A."}], base("bart"), tmp_path)
    with pytest.raises(InputError, match=r"method must be one of .* marginal_model must be text"):
        train_writer(writer_rows(), base("bart"), tmp_path, method="tkpo", marginal_model=3)
    model, file = load_generator(bart_oc), bart_oc / "outwright_writer.json"
    saved = json.loads(file.read_text())
    for change, message in (
        ({"version": 2}, "Upgrade"),
        ({"context": "9"}, "damaged"),
        ({"start": [-1]}, "damaged"),
    ):
        (tmp_path / file.name).write_text(json.dumps(saved | change))
        with patch.object(model, "name", str(tmp_path)), pytest.raises(ModelError, match=message):
            write(["A storm comes."], model=model)


def test_the_shipped_configs_are_valid():
    configs = [read_config(path) for path in (TESTS.parent / "configs").glob("writer-*.toml")]
    assert configs
    for options in configs:
        assert options.pop("model")
        assert make_settings(options, WriterSettings).full


def test_a_real_encoder_decoder_learns_and_writes(tmp_path):
    rows = [row("mills"), row("roads") | {"split": "dev"}]
    training = train_writer(rows, "google-t5/t5-small", tmp_path, steps=3, eval_every=3, learning_rate=3e-3)
    assert training.dev_loss < 0.9 * training.history[0]["loss"]
    model, opening = TransformersGenerator(str(tmp_path)), rows[0]["opening"]
    draft = write(rows[0]["outline"][:2], opening=opening, model=model)
    assert len(opening) < draft.sections[0].end < draft.sections[1].start < draft.sections[1].end
    assert draft.text.startswith(opening)
