from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from outwright.text.sentences import MAX_WORDS, sentence_spans, split_sentences
from outwright.text.words import count_words


def test_repeated_sentences_each_get_their_own_offsets():
    assert sentence_spans("The kettle is on. " * 8) == [(18 * i, 18 * i + 17) for i in range(8)]


@pytest.mark.parametrize(
    ("language", "pieces"),
    [
        ("zh", ["“雨停了。”", "她合上伞。", "我们继续走。"]),
        ("en", ["“雨停了。”", "她合上伞。", "我们继续走。"]),
        ("zh", ["雨停了。”", "她合上伞。"]),
        ("zh", ["• 它们将被 autobuilder 重建。", "因为 make 很快。", "debian 也是。"]),
        ("en", ["It is\nwrapped here.\n", "Dr. Lee came. ", '"Why?" she asked.']),
        ("en", ["No stop here\n\n", "Next one."]),
        ("en", ["- One here. ", "Two here."]),
        ("en", ["(a) One ends in .Z here. ", "Two here."]),
        ("en", ["1. One here. ", "Two here."]),
        ("de", ["Am 3. Mai kam er. ", "Er ging."]),
    ],
)
def test_boundaries(language, pieces):
    assert split_sentences("".join(pieces), language) == [piece.strip() for piece in pieces]


@pytest.mark.parametrize("unit", ["and so we went on ", "我们继续走"])
def test_text_without_punctuation_is_broken_into_units(unit):
    pieces = split_sentences(unit * 400)
    assert all(10 < count_words(piece) <= MAX_WORDS for piece in pieces)
    assert sum(map(count_words, pieces)) == 2000


def test_a_very_long_line_is_split_as_short_ones_are():
    assert split_sentences("雨停了。“好。”" * 20_000, "zh") == ["雨停了。", "“好。”"] * 20_000


@given(st.text(alphabet='aB1 .?\n\r"“”。雨😀()', max_size=200) | st.text())
def test_nothing_is_lost(text):
    spans = sentence_spans(text)
    assert all(before[1] <= after[0] for before, after in pairwise(spans))
    assert "".join("".join(text[start:end].split()) for start, end in spans) == "".join(text.split())
