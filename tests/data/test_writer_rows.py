import pytest
from data.made_up import prose

from outwright.data import build_news, build_stories, statistics
from outwright.errors import InputError

HIGHLIGHTS = "A river rose .\nA bridge fell ."


def test_news_filters():
    rows = [
        {"id": "long", "article": f"By Our Reporter. One two three four five six seven. {prose(0, 50)}"},
        {"id": "short", "article": prose(1, 5)},
        {"id": "choppy", "article": "It rained today. " * 30},
        {"id": "blank", "article": ""},
    ]
    dataset = build_news([row | {"highlights": HIGHLIGHTS} for row in rows] + [{"article": prose(2, 9)}])
    [row] = dataset.rows
    assert (row["opening"], row["text"]) == (prose(0, 1), prose(0, 40))
    assert (row["outline"], row["labelled_by"]) == (["A river rose.", "A bridge fell."], "author")
    assert [dropped.reason for dropped in dataset.dropped] == [
        "under 64 words",
        "no sentence of more than 7 words to open with",
        "no text",
        "no outline, and no teacher to write one",
    ]
    assert "1 texts cut at 40 sentences" in dataset.summary()


def test_stories_are_filtered_by_tokens_and_split_80_10_10():
    rows = [
        {"prompt": "[ WP ] A town wakes.", "story": prose(n, 20), "outline": ["A.", "B."]} for n in range(20)
    ]
    dataset = build_stories([*rows, {"story": prose("long", 100), "outline": ["A.", "B."]}])
    assert dataset.report()["rows"] == {"train": 16, "dev": 2, "test": 2}
    assert dataset.report()["reasons"] == {"over 1,024 tokens": 1}
    assert dataset.rows[0]["opening"] == "A town wakes."
    table = statistics(dataset.rows).to_dict()["tables"]["Texts"]
    assert list(table) == ["train", "dev", "test"]
    assert (table["dev"]["text_words"]["mean"], table["dev"]["points"]["mean"]) == (220, 2)
    assert table["dev"]["text_tokens"]["min"] >= 242


def test_other_column_names_and_a_summary_in_one_paragraph():
    rows = [{"Tale": prose(0, 9), "Gist": "A river rose. A bridge fell."}]
    with pytest.raises(InputError, match=r"--text-column.*tale, gist"):
        build_stories(rows)
    with pytest.raises(InputError, match=r"--outline-column.*tale, gist"):
        build_stories(rows, text_column="Tale")
    [row] = build_stories(rows, text_column="Tale", outline_column="Gist").rows
    assert (row["opening"], row["outline"]) == (prose(0, 1), ["A river rose.", "A bridge fell."])


def test_no_rows_is_an_error_that_gives_the_reasons():
    with pytest.raises(InputError, match="1 dropped: under 64 words"):
        build_news([{"article": prose(0, 1), "highlights": HIGHLIGHTS}])
