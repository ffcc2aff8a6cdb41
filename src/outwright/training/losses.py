"""The objectives, as pure functions. Unless it says otherwise, each works on one value a row."""

from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from outwright.errors import InputError

IGNORED = -100
Reduction = Literal["mean-of-logs", "log-of-mean"]


def rejected_tokens(opposite_logits: Tensor, accepted: Tensor, k: int, uniform: Tensor | None) -> Tensor:
    """[positions, k] distinct tokens that the opposite attribute favours, but not the accepted one (Eq. 8).

    With `uniform` noise of the logits' shape, they are a multinomial sample without replacement
    (by the Gumbel top-k trick, which needs no softmax). Without it, they are the k likeliest.
    """
    scores = opposite_logits.detach().to(torch.float32, copy=True)
    if uniform is not None:
        scores -= uniform.clamp_min(1e-30).log_().neg_().log_()
    scores.scatter_(1, accepted[:, None], -torch.inf)
    return scores.topk(min(k, scores.shape[1] - 1), sorted=False).indices


def token_log_probs(logits: Tensor, tokens: Tensor) -> Tensor:
    """The log-probabilities of `tokens` [positions, n] under `logits` [positions, vocabulary]."""
    return logits.log_softmax(1, dtype=torch.float32).gather(1, tokens)


def tkpo(log_probs: Tensor, weight: float, tau: float, reduction: Reduction = "mean-of-logs") -> Tensor:
    """One row's loss (Eq. 7), from `log_probs` [positions, 1 + k]: the accepted token, then the rejected."""
    log_ratios = (log_probs.exp() / tau).log_softmax(1)[:, 0]
    preference = -log_ratios.mean() if reduction == "mean-of-logs" else -log_ratios.exp().mean().log()
    return -log_probs[:, 0].mean() + weight * preference


def dpo(chosen: Tensor, rejected: Tensor, beta: float) -> Tensor:
    """Each argument is an answer's summed log-probability, less the reference model's."""
    return -logsigmoid(beta * (chosen - rejected))


def tdpo(chosen: Tensor, rejected: Tensor, chosen_kl: Tensor, rejected_kl: Tensor, beta: float) -> Tensor:
    """As `dpo`, with each answer's summed KL divergence from the reference model to the trained one."""
    return dpo(chosen + chosen_kl, rejected + rejected_kl, beta)


def simpo(chosen: Tensor, rejected: Tensor, beta: float, gamma: float) -> Tensor:
    """Each argument is an answer's mean log-probability."""
    return -logsigmoid(beta * (chosen - rejected) - gamma)


def orpo(chosen: Tensor, rejected: Tensor, weight: float) -> Tensor:
    """Each argument is an answer's mean log-probability."""
    return -chosen - weight * logsigmoid(_log_odds(chosen) - _log_odds(rejected))


def _log_odds(log_prob: Tensor) -> Tensor:
    # An answer that has been learnt by heart would have infinite odds.
    return log_prob - (-log_prob.clamp_max(-1e-7).expm1()).log()


def kl_divergence(from_logits: Tensor, to_logits: Tensor) -> Tensor:
    """KL(from || to) at each position."""
    source = from_logits.log_softmax(1, dtype=torch.float32)
    return (source.exp() * (source - to_logits.log_softmax(1, dtype=torch.float32))).sum(1)


def js_divergence(logits: Tensor, other_logits: Tensor) -> Tensor:
    """The Jensen-Shannon divergence at each position, in nats (Fig. 4c)."""
    first, second = (each.softmax(1, dtype=torch.float32) for each in (logits, other_logits))
    total = first + second
    # Written in the difference, so that divergences far below float32's precision survive.
    gap = ((first - second) / total.clamp_min(1e-38)).clamp(-1 + 1e-7, 1 - 1e-7)
    return (total * ((-gap * gap).log1p() + 2 * gap * gap.atanh())).sum(1) / 4


def token_margin(log_probs: Tensor) -> Tensor:
    """The accepted token's probability less the rejected ones' mean, at each position (Fig. 11)."""
    probs = log_probs.detach().exp()
    return probs[:, 0] - probs[:, 1:].mean(1)


def tkpo_loss(
    logits: Tensor,
    labels: Tensor,
    opposite_logits: Tensor,
    opposite_labels: Tensor | None = None,
    *,
    weight: float = 0.5,
    tau: float = 0.15,
    k: int = 50,
    top_k: bool = False,
    reduction: Reduction = "mean-of-logs",
    generator: torch.Generator | None = None,
) -> Tensor:
    """TKPO's whole loss, cross-entropy included, for use in any training loop.

    Args:
        logits: [batch, length, vocabulary], under the real attribute, unshifted as transformers gives them.
        labels: [batch, length]: the tokens, with -100 at the prompt and the padding.
        opposite_logits: The same answers under the opposite attribute. No gradient flows through them.
        opposite_labels: Their labels, needed where the two prompts differ in length.
        weight: Lambda. The paper uses 0.5 for detail and 0.1 for style.
        tau: The temperature that the probabilities are divided by.
        k: The number of rejected tokens at each position.
        top_k: Reject the k likeliest tokens, instead of sampling them.
        reduction: "mean-of-logs" is the paper's Eq. 7; "log-of-mean" is its listing.
        generator: The source of randomness, on the logits' device.

    Returns:
        The mean loss of the rows that have an answer.
    """
    opposite_labels = labels if opposite_labels is None else opposite_labels
    if logits.shape[:-1] != labels.shape or opposite_logits.shape[:-1] != opposite_labels.shape:
        raise InputError(
            "Logits must be [batch, length, vocabulary] and their labels [batch, length]. "
            "Where the opposite prompt has another length, give opposite_labels too."
        )
    if tau <= 0 or k < 1 or reduction not in ("mean-of-logs", "log-of-mean"):
        raise InputError("tau and k must be positive, and reduction mean-of-logs or log-of-mean.")
    losses = []
    for row, (wanted, again) in enumerate(zip(labels[:, 1:], opposite_labels[:, 1:], strict=True)):
        accepted = wanted[wanted != IGNORED]
        if not torch.equal(accepted, again[again != IGNORED]):
            raise InputError(f"Row {row} must have the same answer in labels and in opposite_labels.")
        if len(accepted):
            opposite = opposite_logits[row, :-1][again != IGNORED]
            noise = None if top_k else torch.rand(opposite.shape, generator=generator, device=opposite.device)
            tokens = torch.cat([accepted[:, None], rejected_tokens(opposite, accepted, k, noise)], 1)
            log_probs = token_log_probs(logits[row, :-1][wanted != IGNORED], tokens)
            losses.append(tkpo(log_probs, weight, tau, reduction))
    if not losses:
        raise InputError("Every label is -100, so there is no answer to learn.")
    return torch.stack(losses).mean()
