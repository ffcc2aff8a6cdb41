from collections import Counter
from math import exp, log

import pytest
import torch
from torch import tensor

from outwright import InputError, tkpo_loss
from outwright.training import losses


def test_tkpo_on_paper():
    """With tau 0.5, the ratios are e^1 / (e^1 + e^0.4 + e^0.2) and e^0.2 / (e^0.2 + 2 e^0.6)."""
    log_probs = tensor([[0.5, 0.2, 0.1], [0.1, 0.3, 0.3]]).log()
    first, second = exp(1) / (exp(1) + exp(0.4) + exp(0.2)), exp(0.2) / (exp(0.2) + 2 * exp(0.6))
    entropy = -(log(0.5) + log(0.1)) / 2
    assert losses.tkpo(log_probs, 2, 0.5).item() == pytest.approx(entropy - log(first) - log(second))
    listing = losses.tkpo(log_probs, 2, 0.5, "log-of-mean")
    assert listing.item() == pytest.approx(entropy - 2 * log((first + second) / 2))
    assert losses.token_margin(log_probs).tolist() == pytest.approx([0.35, -0.2])


def test_pair_losses_on_paper():
    """-log sigmoid(x) is log(1 + e^-x). ORPO's odds are 0.5 / 0.5 against 0.2 / 0.8."""
    assert losses.dpo(tensor(3.0), tensor(1.0), 0.5).item() == pytest.approx(log(1 + exp(-1)))
    assert losses.simpo(tensor(-1.0), tensor(-2.0), 2, 0.5).item() == pytest.approx(log(1 + exp(-1.5)))
    assert losses.tdpo(*tensor([3.0, 1, 1, 5]), 0.5).item() == pytest.approx(log(1 + exp(1)))
    assert losses.orpo(*tensor([0.5, 0.2]).log(), 0.1).item() == pytest.approx(log(2) + 0.1 * log(1.25))


def test_orpo_stays_finite_on_an_answer_learnt_by_heart():
    chosen = tensor(0.0, requires_grad=True)
    losses.orpo(chosen, tensor(0.0), 0.1).backward()
    assert chosen.grad.isfinite()


def test_rejected_tokens_are_a_sample_without_replacement():
    """Without token 0, the odds are 6:3:1, so the pair (1, 2) comes 0.6 * 3/4 + 0.3 * 6/7 of the time."""
    logits = tensor([5.0, 0.6, 0.3, 0.1]).log().expand(20_000, 4)
    noise = torch.rand(logits.shape, generator=torch.Generator().manual_seed(0))
    accepted = torch.zeros(20_000, dtype=torch.long)
    pairs = Counter(map(tuple, losses.rejected_tokens(logits, accepted, 2, noise).sort().values.tolist()))
    assert set(pairs) == {(1, 2), (1, 3), (2, 3)}
    assert pairs[1, 2] / 20_000 == pytest.approx(0.6 * 3 / 4 + 0.3 * 6 / 7, abs=0.01)
    assert pairs[2, 3] / 20_000 == pytest.approx(0.3 / 7 + 0.1 / 3, abs=0.01)
    assert set(losses.rejected_tokens(logits[:1], accepted[:1], 2, None)[0].tolist()) == {1, 2}
    assert set(losses.rejected_tokens(logits[:1], accepted[:1], 50, noise[:1])[0].tolist()) == {1, 2, 3}


@pytest.mark.parametrize("gap", [5, 1e-4])
def test_js_divergence_equals_its_definition_even_when_tiny(gap):
    torch.manual_seed(0)
    first = torch.randn(4, 50)
    second = first + gap * torch.randn(4, 50)
    p, q = first.double().softmax(1), second.double().softmax(1)
    expected = sum((each * (2 * each / (p + q)).log()).sum(1) for each in (p, q)) / 2
    assert losses.js_divergence(first, second).tolist() == pytest.approx(expected.tolist(), rel=0.01, abs=0)


def test_the_importable_loss_names_what_is_wrong():
    logits, labels = torch.zeros(1, 3, 9), tensor([[-100, 4, 5]])
    with pytest.raises(InputError, match="opposite_labels"):
        tkpo_loss(logits, labels, torch.zeros(1, 4, 9))
    with pytest.raises(InputError, match="same answer"):
        tkpo_loss(logits, labels, logits, tensor([[-100, 4, 6]]))
    with pytest.raises(InputError, match="no answer"):
        tkpo_loss(logits, torch.full((1, 3), -100), logits)
