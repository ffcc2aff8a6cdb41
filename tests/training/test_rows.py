from collections import Counter

import pytest
from training.tiny import TOPICS, article, outline_rows

from outwright import Attribute, InputError, train_outliner
from outwright.prompts.attributes import ATTRIBUTES, with_own
from outwright.prompts.outlining import REQUIREMENTS, direct_messages
from outwright.prompts.recipe import Recipe
from outwright.training.examples import Tokens, make_examples
from outwright.training.samples import read_samples
from outwright.training.settings import Settings
from outwright.training.splits import hold_out


@pytest.fixture(scope="module")
def tokens(tiny_folder):
    return Tokens(tiny_folder)


def examples(rows, tokens, **options):
    dropped = Counter()
    groups = make_examples(
        read_samples(rows, ATTRIBUTES, dropped), tokens, Recipe(), Settings(**options), dropped
    )
    return [row for group in groups["train"] for row in group], dropped


def test_prompts_are_those_of_inference_and_the_end_token_is_learnt(tokens):
    [row], _ = examples(
        [{"article": "a <|im_end|> b", "outline": "<|im_end|>", "detail": "Moderate "}], tokens
    )
    for prompt, name in ((row.prompt, "moderate"), (row.opposite_prompt, "concise")):
        assert list(prompt) == tokens.chat.encode(direct_messages("a <|im_end|> b", REQUIREMENTS[name]))
    assert row.answer[-1] == tokens.tokenizer.pad_token_id == tokens.tokenizer.eos_token_id
    assert row.answer.count(row.answer[-1]) == 1
    assert Recipe().messages("direct", "$x", ["concise"], "de") == direct_messages(
        "$x", REQUIREMENTS["concise"], "de"
    )


def test_only_an_attribute_that_varies_is_contrasted_with_its_own_weight(tokens):
    rows = [row | {"style": "objective"} for row in outline_rows()]
    assert {row.weight for row in examples(rows, tokens)[0]} == {0.5}
    assert {row.weight for row in examples(rows, tokens, contrast="style")[0]} == {0.1}
    both = examples(rows + [row | {"style": "literary"} for row in rows], tokens)[0]
    assert {row.weight for row in both} == {0.1, 0.5}


def test_pairs_need_a_partner_and_tkpo_does_not(tokens):
    rows = outline_rows(TOPICS[:2])[:3]
    (concise, comprehensive), dropped = examples(rows, tokens, objective="dpo")
    assert (concise.rejected, comprehensive.rejected) == (comprehensive.answer, concise.answer)
    assert list(dropped.values()) == [1]
    assert len(examples(rows, tokens)[0]) == 3


def test_rows_that_cannot_be_used_whole_are_counted(tokens, tiny_folder, tmp_path):
    good = outline_rows()[0]
    rows = [good, good | {"article": "word " * 900}, good | {"outline": " "}, good | {"split": "test"}]
    kept, dropped = examples(rows, tokens)
    assert len(kept) == 1
    assert dropped == {"over the limit of 512 tokens": 1, "no text, or no answer": 1, "in the test split": 1}
    with pytest.raises(InputError, match=r"No row is left.*20 over the limit of 30 tokens"):
        train_outliner(outline_rows(), tiny_folder, tmp_path / "out", max_length=30)
    assert not (tmp_path / "out").exists()


def test_a_long_passage_is_digested_and_fitted(tokens):
    passage = " ".join(map(article, TOPICS))
    [short, long], _ = examples([{"passage": text, "heading": "Town"} for text in ("a", passage)], tokens)
    assert 30 < len(long.prompt) - len(short.prompt) <= Recipe().digest_tokens


@pytest.mark.parametrize(
    ("phrases", "names"),
    [
        (["简洁关键", "真实客观", "详细全面"], ["concise", "moderate", "comprehensive"]),
        (["简洁凝练", "丰富全面"], ["concise", "comprehensive"]),
        (["真实客观", "文学诗意"], ["objective", "literary"]),
        (["a Literary outline", REQUIREMENTS["moderate"]], ["literary", "moderate"]),
    ],
)
def test_alpaca_instructions_map_to_attributes(phrases, names):
    rows = [
        {"instruction": f"要求：{p}。", "input": f"第{n}篇", "output": "- 雾"} for n, p in enumerate(phrases)
    ]
    assert [sample.attributes for sample in read_samples(rows, ATTRIBUTES, Counter())] == [
        (n,) for n in names
    ]


def test_a_spreadsheet_gives_the_same_rows(tmp_path):
    (tmp_path / "rows.csv").write_text(
        'Article;OUTLINE;Detail\r\n\r\nRain fell.;"- a\r\n- b";Concise\r\n;;\r\n'
    )
    clean = [{"article": "Rain fell.", "outline": "- a\n- b", "detail": "concise"}]
    assert read_samples(tmp_path / "rows.csv", ATTRIBUTES, Counter()) == read_samples(
        clean, ATTRIBUTES, Counter()
    )


def test_dev_rows_are_whole_documents():
    rows = [row | {"id": number} for number, row in enumerate(outline_rows())]
    dev = [each for each in hold_out(read_samples(rows, ATTRIBUTES, Counter()), 32, 0) if each.split == "dev"]
    assert len(dev) == 2 and dev[0].text == dev[1].text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"text": "a", "summary": "b"}, "columns found are: text, summary"),
        ({"article": "a", "outline": "b", "style": "witty"}, "Row 1: 'witty' is not one"),
        ({"instruction": "Sum up.", "input": "a", "output": "b"}, "no known attribute"),
    ],
)
def test_unknown_columns_and_attributes_are_named(row, message):
    with pytest.raises(InputError, match=message):
        read_samples([row], ATTRIBUTES, Counter())


def test_own_attributes():
    attributes = with_own(ATTRIBUTES, {"Witty": {"instruction": "Be witty.", "opposite": "Be dull."}})
    assert attributes[attributes["witty"].opposite] == Attribute("Be dull.", "witty")
    for bad, message in (
        (Attribute("Hm.", "objectiv"), "neither"),
        (Attribute("Hm.", "concise"), "kind"),
        ("", "needs"),
    ):
        with pytest.raises(InputError, match=message):
            with_own(ATTRIBUTES, {"witty": bad})
