import pytest
from data.made_up import articles, prose

from outwright.data import build_detail, build_news, mask


def news(texts, **columns):
    return [
        {"id": str(n), "article": text, "highlights": "A.\nB."}
        | {c: cells[n] for c, cells in columns.items()}
        for n, text in enumerate(texts)
    ]


def splits(dataset):
    return {row["document"]: row["split"] for row in dataset.rows}


def test_splits_are_by_document_and_depend_on_the_seed_not_the_order():
    rows = articles(100)
    dataset = build_detail(rows)
    assert dataset.report()["rows"] == {"train": 291, "dev": 0, "test": 9}
    assert len({(row["document"], row["split"]) for row in dataset.rows}) == 100
    assert splits(build_detail(rows[::-1])) == splits(dataset) != splits(build_detail(rows, seed=1))


@pytest.mark.parametrize("seed", range(3))
def test_near_copies_stay_on_one_side(seed):
    texts = [prose(n, 20) for n in range(15)]
    edited = [f"{prose(('new', n), 1)} {prose(n, 17)}" for n in range(15)]
    found = splits(build_news(news(texts + edited), dev=0.3, test=0.3, seed=seed))
    assert all(found[str(n)] == found[str(n + 15)] for n in range(15))
    assert len(set(found.values())) == 3


def test_given_splits_are_kept_and_their_leaks_removed_from_train():
    texts = [prose(0, 20), prose(0, 20).upper(), prose(1, 20), prose(1, 19), prose(2, 20)]
    rows = news(texts, split=["train", "test", "train", "Validation", "train"])
    dataset = build_news(rows)
    assert splits(dataset) == {"1": "test", "3": "dev", "4": "train"}
    assert [dropped.id for dropped in dataset.dropped] == ["0", "2"]
    assert set(splits(build_news(rows, resplit=True, dev=0, test=0)).values()) == {"train"}


def test_a_group_stays_together():
    rows = news([prose(n, 9) for n in range(30)], book=[n % 10 for n in range(30)])
    found = splits(build_news(rows, group_by="Book"))
    assert all(found[str(n)] == found[str(n % 10)] for n in range(30))
    assert list(found.values()).count("test") == 3


@pytest.mark.parametrize(
    "number",
    [
        "+44 20 7946 0958",
        "+1 (202) 555-0143",
        "(202) 555-0143",
        "1-800-555-0143",
        "202.555.0143",
        "020 7946 0958",
        "01 99 00 12 34",
        "030/23125 123",
        "13800138000",
        "010-12345678",
    ],
)
def test_phone_numbers_are_masked(number):
    assert mask(f"Call {number}. 电话{number}。") == "Call [PHONE]. 电话[PHONE]。"


def test_addresses_are_masked():
    assert (
        mask("Ask jo.o'neil+x@mail.example.org. 请写信给li@example.com谢谢")
        == "Ask [EMAIL]. 请写信给[EMAIL]谢谢"
    )


@pytest.mark.parametrize(
    "text",
    [
        "1990-1995",
        "on 01-02-2024 10:30",
        "2024-01-02",
        "$1,234,567,890",
        "192.168.100.1000",
        "ISBN 0306406152",
        "ISBN 978-0-306-40615-7",
        "0.0123456789",
        "+3.14159265358",
        "@handle",
        "100 200 300 400",
    ],
)
def test_other_numbers_are_not(text):
    assert mask(text) == text
