"""Batching, processes, resuming, and the folder that a run leaves."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
import transformers
from click.testing import CliRunner
from safetensors.torch import load_file
from training.tiny import article, outline_rows, random_batch, save_tiny
from training.worker import RUNS, gradient, stopped_at

from outwright import InputError, ModelError, outline, train_outliner
from outwright.cli import main
from outwright.rows import write_rows
from outwright.training.objectives import Objective
from outwright.training.settings import Settings
from outwright.training.weights import Weights

ENVIRONMENT = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(Path(__file__).parents[1])}


def weights(folder):
    return load_file(next(folder.glob("*.safetensors")))


def losses(training):
    return [(record["stage"], record["step"], record["loss"]) for record in training.history]


def test_one_batch_accumulation_and_two_processes_agree(tiny_folder, tmp_path):
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        world = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(spare.getsockname()[1]), "WORLD_SIZE": "2"}
    command = [sys.executable, "-m", "training.worker", tiny_folder, tmp_path]
    processes = [
        subprocess.Popen(command, env=ENVIRONMENT | world | {"RANK": rank, "LOCAL_RANK": rank})
        for rank in "01"
    ]
    try:
        assert [process.wait(300) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    # With three articles, the second process has nothing for its second pass.
    for place, articles in enumerate((4, 3)):
        whole = gradient(articles, batch_size=4)
        others = [torch.load(tmp_path / f"gradients-{rank}.pt")[place] for rank in "01"]
        for other in (gradient(articles, accumulate=4), *others):
            torch.testing.assert_close(other, whole, rtol=1e-3, atol=1e-6)
    for name, options in RUNS.items():
        alone = train_outliner(outline_rows(), tiny_folder, tmp_path / f"{name}-1", batch_size=2, **options)
        torch.testing.assert_close(weights(tmp_path / name), weights(alone.folder), rtol=0, atol=5e-5)
        together = json.loads((tmp_path / name / "training.json").read_text())["result"]["history"]
        assert [r["loss"] for r in together] == pytest.approx([r["loss"] for r in alone.history], 1e-4)


def test_a_killed_command_resumes_exactly(tiny_folder, tmp_path):
    write_rows(tmp_path / "rows.jsonl", outline_rows())
    killed = tmp_path / "killed"
    arguments = ["train", "outliner", "--data", f"{tmp_path}/rows.jsonl", "--model", str(tiny_folder)]
    arguments += ["--steps", "30", "--save-every", "0", "--precision", "fp32", "-o", str(killed)]
    with subprocess.Popen([sys.executable, "-m", "outwright", *arguments], env=ENVIRONMENT) as process:
        while process.poll() is None and not (killed / "checkpoints/tkpo/step-000000003").exists():
            time.sleep(0.002)
        process.kill()
    with pytest.raises(ModelError, match="hasn't finished"):
        outline(article("rivers"), model=killed)
    assert "differs in tau" in CliRunner().invoke(main, [*arguments, "--tau", "0.2"]).output
    assert "Resuming tkpo after step" in CliRunner().invoke(main, [*arguments, "--save-every", "9"]).output
    whole = train_outliner(outline_rows(), tiny_folder, tmp_path / "whole", steps=30)
    torch.testing.assert_close(weights(killed), weights(whole.folder), rtol=0, atol=0)
    assert "finished" in CliRunner().invoke(main, arguments).output
    assert {path.name for path in killed.iterdir()} >= {
        "README.md",
        "loss.png",
        "margin.png",
        "divergence.png",
    }
    assert not (killed / "checkpoints").exists()


@pytest.mark.parametrize("full", [False, True])
def test_a_second_stage_resumes_exactly_and_starts_at_its_reference(tiny_folder, tmp_path, full):
    options = {"objective": "cpo", "steps": 6, "save_every": 0, "full": full, "learning_rate": 1e-3}
    with stopped_at(3, "cpo"), pytest.raises(KeyboardInterrupt):
        train_outliner(outline_rows(), tiny_folder, tmp_path / "a", **options)
    resumed, whole = (
        train_outliner(outline_rows(), tiny_folder, tmp_path / name, **options) for name in "ab"
    )
    torch.testing.assert_close(weights(resumed.folder), weights(whole.folder), rtol=0, atol=0)
    assert losses(resumed) == losses(whole)
    assert ("cpo", 1, pytest.approx(0.6931, abs=1e-4)) in losses(whole)
    assert json.loads((whole.folder / "outwright_outliner.json").read_text())["control_tokens"]
    transformers.AutoModelForCausalLM.from_pretrained(whole.folder)


@pytest.mark.parametrize(
    ("architecture", "objective"), [("qwen2", "dpo"), ("gpt2", "tdpo"), ("gpt2", "simpo"), ("alibi", "orpo")]
)
def test_the_dev_loss_falls(tmp_path, architecture, objective):
    model = save_tiny(tmp_path / "base", architecture)
    training = train_outliner(
        outline_rows(), model, tmp_path / "out", objective=objective, learning_rate=3e-3
    )
    assert training.rows == {"train": 18, "dev": 2}
    assert training.dev_loss < training.history[0]["loss"]


def test_a_config_file_gives_options_and_flags_win(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows("rows.jsonl", outline_rows())
    config = f"data = 'rows.jsonl'\r\nmodel = '{tiny_folder}'\r\nsteps = 9\r\nLambda = 1\r\ndev-size = 0\r\n"
    Path("run.toml").write_text(config, "utf-8-sig")
    result = CliRunner().invoke(
        main, ["train", "outliner", "--config", "run.toml", "--steps", "1", "-o", "out"]
    )
    assert result.exit_code == 0, result.output
    run = json.loads(Path("out/training.json").read_text())["run"]
    assert (run["steps"], run["weight"], run["dev_size"]) == (1, 1, 0)


def test_bad_options_and_folders_are_refused(tiny_folder, tmp_path):
    with pytest.raises(InputError, match=r"epochs must be .* tau must be .* k must be a whole"):
        train_outliner(outline_rows(), tiny_folder, tmp_path, epochs=0, tau=float("nan"), k=1.5)
    with pytest.raises(InputError, match="Did you mean epochs"):
        train_outliner(outline_rows(), tiny_folder, tmp_path, epoch=2)
    with pytest.raises(InputError, match="in use"):
        train_outliner(outline_rows(), tiny_folder, tiny_folder)
    with pytest.raises(ModelError, match="Lower the learning rate"):
        train_outliner(outline_rows(), tiny_folder, tmp_path, full=True, learning_rate=1e30)
    assert train_outliner(outline_rows(), tiny_folder, tmp_path, full=True, steps=1).dev_loss


def test_mixed_precision_stays_close_to_float(tiny_folder):
    for objective in ("tkpo", "tdpo"):
        settings = Settings(objective=objective, checkpointing=True)
        exact, halved = (
            Objective(Weights(str(tiny_folder), settings, dtype).model, settings).train()
            for dtype in (torch.float32, torch.bfloat16)
        )
        with torch.autocast("cpu", torch.bfloat16):
            loss = halved(random_batch(), 0)["loss"]
        loss.sum().backward()
        torch.testing.assert_close(loss, exact(random_batch(), 0)["loss"], rtol=0.02, atol=0)
        trained = [weight for weight in halved.parameters() if weight.requires_grad]
        assert halved.reader.shares
        assert all(weight.dtype == torch.float32 and weight.grad.isfinite().all() for weight in trained)
