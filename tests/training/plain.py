"""The objectives written straight from their equations, on an ordinary padded batch."""

import copy

import peft
import torch
from torch.nn.functional import logsigmoid
from torch.nn.utils.rnn import pad_sequence
from training.tiny import random_batch, tiny_model

from outwright.training.objectives import Objective
from outwright.training.weights import enable_checkpointing

BATCH = random_batch()
ROWS = [row for group in BATCH for row in group]
SEED = 7


def padded(model, prompts, answers):
    """Logits and labels of an ordinary padded batch."""
    rows = list(zip(prompts, answers, strict=True))
    ids = pad_sequence([torch.tensor(p + a) for p, a in rows], True)
    labels = pad_sequence([torch.tensor([-100] * len(p) + a) for p, a in rows], True, -100)
    ids, labels = ids.to(model.device), labels.to(model.device)
    return model(input_ids=ids, attention_mask=ids > 0).logits.float(), labels


def distributions(model, prompt, answer):
    logits, labels = padded(model, [getattr(r, prompt) for r in ROWS], [getattr(r, answer) for r in ROWS])
    return [own[:-1][wanted[1:] >= 0].softmax(-1) for own, wanted in zip(logits, labels, strict=True)]


def plain_tkpo(settings, row, real, opposite):
    source, ratios = torch.Generator(real.device).manual_seed(hash((SEED, row.number)) % 2**32), []
    for p, q, token in zip(real, opposite.detach().clone(), row.answer, strict=True):
        q[token] = 0
        if settings.sampling == "multinomial":
            # This is how torch.multinomial draws without replacement.
            q = q / -torch.rand(len(q), generator=source, device=q.device).log()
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


def gradient(model):
    return torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.requires_grad])
