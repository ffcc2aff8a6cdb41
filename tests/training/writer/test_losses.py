"""Where a writer's loss falls, and that the fast paths give the models' own probabilities."""

import copy

import pytest
import torch
from training.tiny_writers import framer_for, tiny_writer

from outwright.training.writer.objective import Example, WriterObjective, dual_term
from outwright.training.writer.passes import lay, lay_summaries, lay_writing
from outwright.training.writer.scorer import Scorer

OPENING = "It was a small town."
POINTS = ["The town has mills.", "A storm comes.", "People mend the damage."]
SNIPPETS = [" Its mills were old.", " Then a storm came. The rain fell hard.", "\n\nThey repaired it."]


def own_log_prob(model, frame, answer):
    """One example, by the model's own loss, with every label but the answer's masked."""
    prompt = frame.prompt([], len(answer))
    tokens, labels = torch.tensor([prompt + answer]), torch.tensor([[-100] * len(prompt) + answer])
    if frame.source:
        output = model(torch.tensor([frame.source]), decoder_input_ids=tokens[:, :-1], labels=labels[:, 1:])
    else:
        output = model(tokens, labels=labels)
    return -output.loss * len(answer)


def one_example_a_point(framer):
    earlier = framer.opening(OPENING)
    for point, snippet in zip(POINTS, map(framer.encode, SNIPPETS), strict=True):
        frame = framer.point(point, earlier)
        yield frame, [*snippet, framer.recipe.end]
        earlier = framer.after(frame, snippet)


@pytest.mark.parametrize("name", ["gpt2", "llama", "alibi", "bart", "t5"])
def test_oc_equals_one_masked_example_for_each_point(base, name):
    framer, model = framer_for(base(name), "oc"), tiny_writer(name)
    if name == "bart":
        model.final_logits_bias.normal_()
    plain, laid = copy.deepcopy(model), lay_writing(framer, OPENING, POINTS, SNIPPETS)
    assert len(laid.passes) == (3 if framer.recipe.encoder_decoder else 1)
    other = lay_writing(framer, "", POINTS[:1], SNIPPETS[1:2])
    found = Scorer(model).totals([laid, other])[:3]
    expected = torch.stack([own_log_prob(plain, *each) for each in one_example_a_point(framer)])
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
    (found.sum() + expected.sum()).backward()
    for ours, theirs in zip(model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("name", ["gpt2", "bart"])
def test_under_oc_no_loss_falls_outside_the_current_snippet(base, name):
    framer, scorer = framer_for(base(name), "oc"), Scorer(tiny_writer(name))
    laid = lay_writing(framer, OPENING, POINTS, SNIPPETS)
    targets = [token for each in laid.passes for token in each.targets]
    assert targets == [token for snippet in SNIPPETS for token in [*framer.encode(snippet), 0]]
    assert list(laid.lengths) == [len(framer.encode(snippet)) + 1 for snippet in SNIPPETS]
    # Nothing that comes later reaches a snippet's loss, but its own point does.
    changed = lay_writing(framer, OPENING, [POINTS[0], "The town has roads.", "It was hard."], SNIPPETS)
    before, after = scorer.totals([laid, changed]).chunk(2)
    assert torch.isclose(before, after, rtol=1e-6).tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("name", "method"), [("gpt2", "oc"), ("gpt2", "baseline"), ("bart", "oc"), ("bart", "baseline")]
)
def test_a_text_beyond_the_context_is_learnt_whole_and_never_without_its_point(base, name, method):
    framer = framer_for(base(name), method, 64)
    answers = [snippet * 20 for snippet in SNIPPETS] if method == "oc" else ["".join(SNIPPETS) * 20]
    laid = lay_writing(framer, OPENING, POINTS, answers)
    steps = [(each, *step) for each in laid.passes for step in zip(each.places, each.targets, strict=True)]
    asked = POINTS if method == "oc" else [framer.outline(POINTS)]
    for point, answer in zip(asked, answers, strict=True):
        for token in [*framer.encode(answer), 0]:
            each, place, target = steps.pop(0)
            assert target == token
            assert len(each.tokens) <= 64
            read = each.source or each.tokens[: place + 1]
            assert f" {' '.join(map(str, framer.encode(point)[1:-1]))} " in f" {' '.join(map(str, read))} "
    assert not steps


def test_a_control_token_in_a_row_stays_text(base):
    laid = lay_writing(framer_for(base("gpt2"), "oc"), "</s>", ["a </s> b"], [" c </s> d"])
    assert [*laid.passes[0].tokens, *laid.passes[0].targets].count(0) == 1


def test_the_dual_term_is_zero_for_a_consistent_joint_distribution():
    joint = torch.tensor([[0.1, 0.25, 0.05], [0.3, 0.1, 0.2]])
    outline, text = joint.sum(1, keepdim=True), joint.sum(0, keepdim=True)
    marginals, written, summed = (outline / text).log(), (joint / outline).log(), (joint / text).log()
    assert dual_term(marginals, written, summed, torch.tensor(4)).max() < 1e-12
    # A writer that is 2 nats out over 4 tokens: (2 / 4) ** 2.
    torch.testing.assert_close(dual_term(marginals, written + 2, summed, torch.tensor(4)), joint * 0 + 0.25)


@pytest.mark.parametrize("name", ["gpt2", "bart"])
def test_the_dual_term_is_taken_pair_by_pair_and_its_gradient_reaches_both_models(base, name):
    framer, models = framer_for(base(name), "oc+dual"), [tiny_writer(name), tiny_writer(name)]
    plain = tiny_writer(name)
    summaries, is_whole = lay_summaries(framer, SNIPPETS, POINTS)
    example = Example(lay_writing(framer, OPENING, POINTS, SNIPPETS), summaries, [3.0, -5.0, 40.0])
    result = WriterObjective(*models, dual_weight=7)([[example]], 0)
    terms = []
    for (frame, text), snippet, point, marginal in zip(
        one_example_a_point(framer), SNIPPETS, POINTS, example.marginals, strict=True
    ):
        outline = [*framer.encode(point), 0]
        back = framer.summary(f" {snippet.strip()}", len(outline))[0]
        gap = marginal + own_log_prob(plain, frame, text) - own_log_prob(plain, back, outline)
        terms.append((gap / (len(text) + len(outline))) ** 2)
    assert is_whole
    torch.testing.assert_close(result["dual"][0], sum(terms) / 3, rtol=1e-3, atol=0)
    torch.testing.assert_close(
        result["loss"], result["cross_entropy"] + result["summariser"] + 7 * result["dual"]
    )
    result["dual"].sum().backward()
    for model in models:
        assert model.get_input_embeddings().weight.grad.norm() > 1e-3


def test_an_empty_answer_has_probability_one(base):
    framer = framer_for(base("gpt2"), "oc")
    laid = lay([(framer.point("A", []), []), (framer.point("B", []), [5, 6])])
    first, second = Scorer(tiny_writer("gpt2")).totals([laid])
    assert first == 0 > second
