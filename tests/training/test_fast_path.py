"""The shared, chunked path against the equations written out plainly, and against TRL."""

import pytest
import torch
from torch.nn.utils.rnn import pad_sequence
from training.plain import BATCH, ROWS, SEED, gradient, moved_objective, padded, plain_losses
from training.tiny import VOCABULARY, tiny_model

from outwright import tkpo_loss
from outwright.training import attention, head, reader, tiled_attention
from outwright.training.objectives import Objective
from outwright.training.settings import Settings


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    """Small enough that these short rows take several of each, and both kinds of attention."""
    monkeypatch.setattr(reader, "CHUNK", 5)
    monkeypatch.setattr(head, "CPU_LOGITS", 10_000)
    monkeypatch.setattr(attention, "TILED_FROM", 10)
    monkeypatch.setattr(tiled_attention, "TILE_ROWS", 14)


def assert_equals_plain(architecture, **options):
    settings = Settings(k=7, **options)
    objective, plain, reference = moved_objective(architecture, settings)
    found, expected = (
        objective(BATCH, SEED)["loss"],
        torch.stack(list(plain_losses(plain, reference, settings))),
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)
    (found.mean() + expected.mean()).backward()
    gradients = gradient(objective), gradient(plain)
    assert gradients[1].abs().max() > 1e-3
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-5)
    torch.testing.assert_close(objective.eval()(BATCH, SEED)["loss"], found)
    return objective


@pytest.mark.parametrize("objective", ["tkpo", "sft", "dpo", "simpo", "orpo", "cpo", "tdpo"])
@pytest.mark.parametrize("architecture", ["llama", "qwen2", "gpt2"])
@pytest.mark.parametrize("full", [False, True])
def test_loss_and_gradients_equal_the_equations(objective, architecture, full):
    checkpointing = full == (architecture == "qwen2")
    assert assert_equals_plain(
        architecture, objective=objective, full=full, checkpointing=checkpointing
    ).reader.shares


@pytest.mark.parametrize("sampling", ["multinomial", "top-k"])
@pytest.mark.parametrize("reduction", ["mean-of-logs", "log-of-mean"])
def test_tkpo_variants(sampling, reduction):
    assert_equals_plain("llama", full=True, checkpointing=True, sampling=sampling, reduction=reduction)


@pytest.mark.parametrize("objective", ["tkpo", "tdpo"])
@pytest.mark.parametrize(
    ("architecture", "shares"),
    [("windowed", True), ("scaled", True), ("alibi", False), ("convolving", False)],
)
def test_unusual_architectures_are_right_and_shared_where_they_can_be(objective, architecture, shares):
    assert assert_equals_plain(architecture, objective=objective, full=True).reader.shares == shares


def test_the_importable_loss_is_the_trainers():
    objective, plain, _ = moved_objective("llama", Settings(sampling="top-k"))
    row, answers = ROWS[0], [ROWS[0].answer]
    passes = *padded(plain, [row.prompt], answers), *padded(plain, [row.opposite_prompt], answers)
    assert len(row.prompt) != len(row.opposite_prompt)
    torch.testing.assert_close(
        tkpo_loss(*passes, weight=row.weight, top_k=True), objective([[row]], 0)["loss"][0]
    )


def test_an_article_is_read_once_and_no_logits_are_kept():
    objective, lengths, kept = Objective(tiny_model(), Settings()).train(), [], []
    objective.reader.model.get_input_embeddings().register_forward_hook(
        lambda *io: lengths.append(io[2].shape[1])
    )
    with torch.autograd.graph.saved_tensors_hooks(lambda t: kept.append(t.shape) or t, lambda t: t):
        objective(BATCH[:1], 0)
    rows = BATCH[0]
    text = next(n for n in range(99) if rows[0].prompt[n] != rows[1].prompt[n])
    real = text + sum(len(row.prompt) - text + len(row.answer) - 1 for row in rows)
    assert lengths == [real, sum(len(row.opposite_prompt) - text + len(row.answer) - 1 for row in rows)]
    assert not [shape for shape in kept if shape[-1:] == (VOCABULARY,)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["dpo", "simpo", "orpo"])
def test_agrees_with_trl(name, tiny_folder, tmp_path):
    import trl
    from datasets import Dataset
    from transformers import AutoTokenizer
    from trl.experimental import cpo, orpo

    objective, plain, reference = moved_objective("llama", Settings(objective=name, full=True))
    ours = {key: value.mean().item() for key, value in objective(BATCH, 0).items()}
    options = {"bf16": False, "use_cpu": True, "gradient_checkpointing": False, "output_dir": tmp_path}
    common = {
        "train_dataset": Dataset.from_list([{"prompt": "a", "chosen": " b", "rejected": " c"}]),
        "processing_class": AutoTokenizer.from_pretrained(tiny_folder),
    }
    if name == "dpo":
        trainer = trl.DPOTrainer(plain, reference, trl.DPOConfig(beta=0.1, **options), **common)
        pairs = [{"prompt_ids": r.prompt, "chosen_ids": r.answer, "rejected_ids": r.rejected} for r in ROWS]
        assert trainer.compute_loss(plain, trainer.data_collator(pairs)).item() == pytest.approx(
            ours["loss"], 1e-4
        )
        return
    batch = {}
    for side, answers in (("chosen", [r.answer for r in ROWS]), ("rejected", [r.rejected for r in ROWS])):
        ids = pad_sequence([torch.tensor(r.prompt + a) for r, a in zip(ROWS, answers, strict=True)], True)
        labels = padded(plain, [r.prompt for r in ROWS], answers)[1]
        batch |= {
            f"{side}_input_ids": ids,
            f"{side}_attention_mask": (ids > 0).long(),
            f"{side}_labels": labels,
        }
    if name == "simpo":
        config = cpo.CPOConfig(loss_type="simpo", cpo_alpha=0, beta=2, simpo_gamma=0.5, **options)
        loss, _ = cpo.CPOTrainer(plain, config, **common).get_batch_loss_metrics(plain, batch)
        assert loss.item() == pytest.approx(ours["loss"], 1e-4)
    else:
        trainer = orpo.ORPOTrainer(plain, orpo.ORPOConfig(beta=0.1, **options), **common)
        loss, metrics = trainer.get_batch_loss_metrics(plain, batch)
        # TRL's cross-entropy term covers the prompt too; the paper's covers the answer alone.
        assert loss.item() - metrics["nll_loss"] == pytest.approx(ours["loss"] - ours["cross_entropy"], 1e-3)
        assert -metrics["logps/chosen"] == pytest.approx(ours["cross_entropy"], 1e-4)
