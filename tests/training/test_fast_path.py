"""The shared, chunked path against the equations written out plainly, and against TRL."""

import copy

import peft
import pytest
import torch
from torch.nn.functional import logsigmoid
from torch.nn.utils.rnn import pad_sequence
from training.tiny import VOCABULARY, random_batch, tiny_model

from outwright import tkpo_loss
from outwright.training import reader
from outwright.training.objectives import Objective
from outwright.training.settings import Settings
from outwright.training.weights import enable_checkpointing

BATCH = random_batch()
ROWS = [row for group in BATCH for row in group]
SEED = 7


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(reader, "CHUNK", 5)


def padded(model, prompts, answers):
    """Logits and labels of an ordinary padded batch."""
    rows = list(zip(prompts, answers, strict=True))
    ids = pad_sequence([torch.tensor(p + a) for p, a in rows], True)
    labels = pad_sequence([torch.tensor([-100] * len(p) + a) for p, a in rows], True, -100)
    return model(input_ids=ids, attention_mask=ids > 0).logits, labels


def distributions(model, prompt, answer):
    logits, labels = padded(model, [getattr(r, prompt) for r in ROWS], [getattr(r, answer) for r in ROWS])
    return [own[:-1][wanted[1:] >= 0].softmax(-1) for own, wanted in zip(logits, labels, strict=True)]


def plain_tkpo(settings, row, real, opposite):
    source, ratios = torch.Generator().manual_seed(hash((SEED, row.number)) % 2**32), []
    for p, q, token in zip(real, opposite.detach().clone(), row.answer, strict=True):
        q[token] = 0
        if settings.sampling == "multinomial":
            # This is how torch.multinomial draws without replacement.
            q = q / -torch.rand(VOCABULARY, generator=source).log()
        accepted = (p[token] / settings.tau).exp()
        ratios.append(accepted / (accepted + (p[q.topk(settings.k).indices] / settings.tau).exp().sum()))
    ratios = torch.stack(ratios)
    return -ratios.log().mean() if settings.reduction == "mean-of-logs" else -ratios.mean().log()


def plain_losses(model, reference, settings):
    def logs(probs, answer):
        return probs[range(len(answer)), answer].log()

    passes = [distributions(m, "prompt", a) for m in (model, reference) for a in ("answer", "rejected")]
    for row, opposite, p_w, p_l, ref_w, ref_l in zip(
        ROWS, distributions(model, "opposite_prompt", "answer"), *passes, strict=True
    ):
        won, lost = logs(p_w, row.answer), logs(p_l, row.rejected)
        gain = 0.1 * (won - logs(ref_w, row.answer)).sum() - 0.1 * (lost - logs(ref_l, row.rejected)).sum()
        kl_w, kl_l = (ref_w * (ref_w / p_w).log()).sum(), (ref_l * (ref_l / p_l).log()).sum()
        odds_w, odds_l = (each.mean().exp() / (1 - each.mean().exp()) for each in (won, lost))
        yield {
            "sft": -won.mean(),
            "tkpo": -won.mean() + row.weight * plain_tkpo(settings, row, p_w, opposite),
            "dpo": -logsigmoid(gain),
            "cpo": -logsigmoid(gain),
            "tdpo": -logsigmoid(gain - (0.1 * kl_l - 0.1 * kl_w)),
            "simpo": -logsigmoid(2 * won.mean() - 2 * lost.mean() - 0.5),
            "orpo": -won.mean() - 0.1 * logsigmoid((odds_w / odds_l).log()),
        }[settings.objective]


def moved_objective(architecture, settings):
    """An objective whose model has left its reference behind, with plain copies of the two."""
    model = tiny_model(architecture)
    if not settings.full:
        config = peft.LoraConfig(target_modules="all-linear", fan_in_fan_out=architecture == "gpt2")
        model = peft.get_peft_model(model, config).get_base_model()
    reference, plain = copy.deepcopy(model).requires_grad_(False), copy.deepcopy(model)
    if settings.checkpointing:
        enable_checkpointing(model)
    objective = Objective(model, settings).train()
    for weight in model.parameters():
        weight.data += 0.03 * torch.randn_like(weight) * weight.requires_grad
    plain.load_state_dict(model.state_dict())
    return objective, plain, reference


def assert_equals_plain(architecture, **options):
    settings = Settings(k=7, **options)
    objective, plain, reference = moved_objective(architecture, settings)
    found, expected = (
        objective(BATCH, SEED)["loss"],
        torch.stack(list(plain_losses(plain, reference, settings))),
    )
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5)
    (found.mean() + expected.mean()).backward()
    gradients = [
        torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.requires_grad])
        for model in (objective, plain)
    ]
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
