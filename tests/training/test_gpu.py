"""Whole runs on a GPU, in each half precision, and the trained folders' answers there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from training.tiny import article, heading_rows, save_tiny
from training.tiny_writers import row, save_writer

from outwright import train_outliner, train_writer
from outwright.models.loading import load_generator
from outwright.models.protocol import Sampling
from outwright.prompts.recipe import read_recipe
from outwright.writing.continuing import Job, write_answers
from outwright.writing.trained import trained_framer


@pytest.mark.skipif(not torch.cuda.is_available(), reason="There is no CUDA GPU.")
@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_models_learn_their_rows_and_repeat_them(tmp_path, precision):
    # Accelerate keeps one precision for the life of a process.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])}
    subprocess.run(
        [sys.executable, "-m", "training.test_gpu", tmp_path, precision], env=environment, check=True
    )


def learn_and_repeat(folder, precision):
    options = {"steps": 80, "learning_rate": 1e-2, "dev_size": 0, "precision": precision}
    base = save_tiny(folder / "base", "qwen2")
    run = train_outliner(heading_rows(), base, folder / "lora", checkpointing=True, **options)
    assert run.history[-1]["loss"] < run.history[0]["loss"]
    run = train_outliner(heading_rows(), base, folder / "full", full=True, **options)
    request = read_recipe(run.folder).request("anchored", article("mills"), ["literary"], "en", 9, None)
    for sampling in (Sampling(), Sampling(beams=3)):
        assert load_generator(run.folder).generate([request], sampling)[0].text == "Long ago"
    story, marginal = row("mills"), str(save_writer(folder / "gpt2", "gpt2"))
    options |= {"method": "oc+dual", "partition": "average", "marginal_model": marginal, "dual_weight": 1e-3}
    for name, start in (("gpt2", marginal), ("bart", save_writer(folder / "bart", "bart"))):
        model = load_generator(
            train_writer([story], start, folder / f"{name}-oc", full=True, **options).folder
        )
        job = Job(story["outline"], story["opening"])
        assert "storm" in "".join(write_answers([job], trained_framer(model), model.generate)[0])


if __name__ == "__main__":
    learn_and_repeat(Path(sys.argv[1]), sys.argv[2])
