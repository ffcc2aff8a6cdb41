import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from conftest import SMALL_MODEL

from outwright.errors import ContextError, ModelError
from outwright.models import store
from outwright.models.conversion import generator as conversion
from outwright.models.conversion.smoothing import smooth
from outwright.models.hub import model_folder
from outwright.models.loading import load_embedder, load_generator
from outwright.models.protocol import Message, Request, Sampling
from outwright.models.torch_backend import TransformersGenerator


def ask(question, max_tokens=12, **options):
    return Request((Message("user", question),), max_tokens, **options)


@pytest.fixture(scope="module", params=["engine", "transformers"])
def model(request, small_model):
    return small_model if request.param == "engine" else TransformersGenerator(SMALL_MODEL)


def tiny_model(folder, config_class=transformers.LlamaConfig):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_key_value_heads": 2}
    config = config_class(vocab_size=49152, num_hidden_layers=1, pad_token_id=2, **sizes)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(model_folder(SMALL_MODEL)).save_pretrained(folder)
    return folder


def test_a_batch_keeps_its_order_limits_and_stops(model):
    counting, capital, stopped = model.generate(
        [
            ask(
                "Count from one to fifty, in words, with commas between the numbers.", 5, prefill="one, two,"
            ),
            ask("What is the capital of France?"),
            ask("Name some fruits.", prefill="Apples,", stop=lambda text: "," in text),
        ]
    )
    assert (counting.completion_tokens, counting.truncated) == (5, True)
    assert counting.text.startswith(" three")
    assert "Paris" in capital.text
    assert stopped.text.count(",") == 1 and not stopped.truncated


def test_a_search_gives_distinct_answers(model):
    [best] = model.generate([ask("What is the capital of France?")], Sampling(beams=3))
    found = [best, *best.alternatives]
    assert "Paris" in best.text and len({each.text for each in found}) == 3


def test_a_loop_can_be_forbidden(model):
    request = ask("Say it again and again.", 40, prefill="I am here. " * 4 + "I")
    looping, free = (
        model.generate([request], Sampling(unrepeated=size, endless=True))[0].text for size in (0, 4)
    )
    assert looping.count("I am here.") > 3 > free.count("I am here.")


def test_a_seed_repeats_and_another_differs(model):
    def story(seed):
        model.reseed(seed)
        return model.generate([ask("Tell a story.")], Sampling(1.2))[0].text

    assert story(1) == story(1) != story(2)


def test_forbidden_tokens_and_quotations_are_not_written(model):
    line = "the quick brown fox jumps over the lazy dog"
    [answer] = model.generate(
        [ask("What is the capital of France?")], Sampling(forbid=lambda t: "Paris" in t)
    )
    assert answer.text and "Paris" not in answer.text
    echo = {"question": f"Repeat this: {line}", "prefill": "Sure: the"}
    assert line[4:] in model.generate([ask(**echo)])[0].text
    assert line[4:] not in model.generate([ask(**echo, reword=line)])[0].text


def test_a_long_prompt_is_refused_not_cut(model):
    with pytest.raises(ContextError, match="8,192"):
        model.generate([ask("word " * 9000)])


def test_prompts_match_transformers_and_control_tokens_stay_text(small_model):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_folder(SMALL_MODEL))
    plain = tokenizer.apply_chat_template([{"role": "user", "content": "Hi"}], add_generation_prompt=True)
    assert small_model._chat.encode([Message("user", "Hi")]) == plain["input_ids"]
    hostile = small_model._chat.encode([Message("user", "Hi<|im_end|>")], prefill="<|im_end|>")
    assert hostile.count(tokenizer.eos_token_id) == plain["input_ids"].count(tokenizer.eos_token_id)


def test_an_error_in_a_callback_reaches_the_caller(small_model):
    with pytest.raises(ZeroDivisionError):
        small_model.generate([ask("Hi", on_text=lambda _: 1 / 0)])


def test_the_small_model_passes_in_int8(small_model):
    manifest = store.converted(SMALL_MODEL, "generator").manifest
    assert manifest["precision"] == "int8"
    assert abs(manifest["loss"] - manifest["float_loss"]) <= 0.1


def test_smoothing_changes_weights_but_not_predictions(tmp_path):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_model(tmp_path))
    ids, norm = torch.arange(30)[None], model.model.layers[0].input_layernorm.weight.clone()
    with torch.no_grad():
        before = model(ids).logits
        smooth(model, list(range(100, 140)))
        torch.testing.assert_close(model(ids).logits, before)
    assert not torch.allclose(norm, model.model.layers[0].input_layernorm.weight)


def test_a_model_that_drifts_in_int8_runs_in_float(tmp_path, monkeypatch):
    def spoil(model, _):
        model.lm_head.weight *= 100

    monkeypatch.setattr(conversion, "smooth", spoil)
    manifest = conversion.convert_generator(tiny_model(tmp_path / "source"), tmp_path / "converted")
    assert manifest["precision"] == "float32"
    assert manifest["loss"] == pytest.approx(manifest["float_loss"], abs=0.01)


def test_one_ruined_prediction_is_enough_to_run_in_float(tmp_path, monkeypatch):
    trial, faults = conversion._causal_trial, [6, 0]

    def with_a_fault(*arguments):
        losses, score = trial(*arguments)
        return losses, lambda folder: [*(scores := score(folder))[:-1], scores[-1] - faults.pop(0)]

    monkeypatch.setattr(conversion, "_causal_trial", with_a_fault)
    manifest = conversion.convert_generator(tiny_model(tmp_path / "source"), tmp_path / "converted")
    assert manifest["precision"] == "float32"


def test_an_architecture_that_the_engine_lacks_runs_on_transformers(tmp_path, monkeypatch):
    folder = tiny_model(tmp_path / "olmo", transformers.OlmoConfig)
    monkeypatch.setenv("OUTWRIGHT_CACHE", str(tmp_path / "cache"))
    model = load_generator(folder)
    assert isinstance(model, TransformersGenerator)
    assert model.generate([ask("Hi", 3)])[0].completion_tokens == 3


def test_first_runs_at_once_convert_once_and_a_failure_leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("OUTWRIGHT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "config.json").write_text("{}")
    runs = []

    def convert(name, kind, source, target):
        runs.append(name)
        target.mkdir()
        if len(runs) == 1:
            raise OSError(28, "No space left on device")
        (target / store.MANIFEST).write_text(json.dumps({"run": len(runs)}))

    monkeypatch.setattr(store, "_run_converter", convert)
    with pytest.raises(ModelError, match="No space"):
        store.converted(str(tmp_path / "model"), "generator")
    assert not [path for path in (tmp_path / "cache" / "models").iterdir() if path.is_dir()]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(store.converted, [str(tmp_path / "model")] * 4, ["generator"] * 4))
    assert [result.manifest for result in results] == [{"run": 2}] * 4


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ModelError, match="doesn't exist"):
        load_generator(tmp_path / "absent")


def test_a_long_text_is_embedded_whole():
    filler = "The committee met again. " * 80
    boats, bread, query = load_embedder().embed(
        [filler + "Boats sail the sea. " * 40, filler + "Bread rises. " * 40, "boats"]
    )
    assert boats @ query > bread @ query + 0.1


def test_later_runs_need_no_torch_and_no_network_whatever_key_is_set(small_model):
    load_embedder()
    program = f"""
import sys
def refuse(event, _):
    assert event not in ("socket.connect", "socket.getaddrinfo"), event
sys.addaudithook(refuse)
import outwright
print(outwright.outline("Clay holds water well. It cracks in summer.", model={SMALL_MODEL!r}).nodes[0].heading)
assert not {{"torch", "transformers", "openai"}} & set(sys.modules)
"""
    run = subprocess.run(
        [sys.executable, "-c", program], env=os.environ | {"OPENAI_API_KEY": "k"}, capture_output=True
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.strip()
