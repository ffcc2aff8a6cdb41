import json

import pytest
from data.made_up import article, articles, prose
from mock_server import MockServer, Reply

from outwright.data import build_detail, build_stories, build_style, teacher
from outwright.errors import ModelError

LEVELS = {
    "Keep it brief": "## Earth\n## Rain",
    "Use two levels": "## Earth\n### Loam\n### Grit\n## Rain",
    "Be thorough": "## Earth\n### Loam\nLoam is rich.\n### Grit\nGrit drains.\n## Rain\nRain helps.",
}


def outline(call):
    answer = next((text for cue, text in LEVELS.items() if cue in call.prompt), "Yes.")
    return f"Sure! Here is the outline:\n```markdown\n{answer}\n```\nLet me know if you need more."


@pytest.fixture(autouse=True)
def no_earlier_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(teacher, "cache_folder", lambda: tmp_path)


def test_detail_rows_are_asked_for_concurrently_and_without_the_headings():
    with MockServer(lambda call: Reply(outline(call), delay=0.05)) as server:
        rows = build_detail(articles(4), base_url=server.url, concurrency=3).rows
    assert [row["detail"] for row in rows[:3]] == ["concise", "moderate", "comprehensive"]
    assert (rows[0]["outline"], rows[0]["labelled_by"]) == ("## Earth\n\n## Rain", "model:mock")
    assert 1 < max(call.in_flight for call in server.calls) <= 3
    assert not any("Soil" in call.prompt for call in server.calls)


def test_style_pairs_the_author_with_the_teacher_at_one_detail():
    with MockServer(outline) as server:
        rows = build_style(articles(1), base_url=server.url).rows
    assert [(row["style"], row["detail"], row["labelled_by"], row["outline"][:7]) for row in rows] == [
        ("literary", "moderate", "author", "## Soil"),
        ("objective", "moderate", "model:mock", "## Eart"),
    ]


def test_a_stopped_run_resumes_without_asking_again():
    with MockServer([outline] * 5 + [Reply(status=401)]) as server:
        with pytest.raises(ModelError, match="kept so far: 5"):
            build_detail(articles(3), base_url=server.url, concurrency=1)
        server.replies, server.calls = [outline], []
        assert len(build_detail(articles(3), base_url=server.url).rows) == 9
        build_detail(articles(3), base_url=server.url, seed=1)
    assert len(server.calls) == 4


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Reply("I can't help with that."), "unusable twice"),
        (Reply("## A\n## B\n## C", finish_reason="length"), "unusable twice"),
        (Reply("## Again\n" * 9), "unusable twice"),
        (Reply(""), "gave no answer"),
        (Reply(status=400, error={"message": "Too long", "code": "context_length_exceeded"}), "too long"),
    ],
)
def test_one_bad_document_is_dropped_whole_and_the_rest_go_on(fault, reason):
    def reply(call):
        return fault if prose(1) in call.prompt and "Be thorough" in call.prompt else outline(call)

    with MockServer(reply) as server:
        dataset = build_detail(articles(3), base_url=server.url)
    assert [row["document"] for row in dataset.rows] == ["a0"] * 3 + ["a2"] * 3
    assert reason in dataset.dropped[0].reason


def test_an_unusable_answer_is_asked_for_again():
    with MockServer(["Hmm.", "1. A river rises.\n2. A bridge falls."]) as server:
        rows = [{"story": prose(0)}, {"story": prose(1), "outline": ["Given.", "Too."]}]
        written, given = build_stories(rows, base_url=server.url).rows
    assert (written["outline"], written["labelled_by"]) == (
        ["A river rises.", "A bridge falls."],
        "model:mock",
    )
    assert given["labelled_by"] == "source"
    assert len(server.calls) == 2


def test_masked_details_reach_neither_the_teacher_nor_any_row():
    text = article(0).replace(
        "## Water\n\n", "## Ask jo@example.org\n\nRing 202-555-0143 or jo@example.org now. "
    )
    with MockServer(outline) as server:
        dataset = build_style([{"text": text}], base_url=server.url, mask=True, task="both")
    everything = json.dumps([dataset.rows, [call.body for call in server.calls]])
    assert "example.org" not in everything
    assert "555" not in everything
    assert "1 phone numbers masked" in dataset.summary()


def test_a_real_teacher_outlines_a_story(small_model):
    story = (
        "Mara found a brass key under the mat. It opened the shed by the lake. Inside lay her father's boat, "
        "with a hole in its side. She patched it all summer. In September she rowed to the island."
    )
    [row] = build_stories([{"story": story}], model=small_model).rows
    assert len(row["outline"]) >= 2
    assert "key" in " ".join(row["outline"])
    assert not any(point.endswith(":") for point in row["outline"])
    assert row["labelled_by"] == f"model:{small_model.name}"


def test_an_outline_that_only_quotes_the_story_is_reported():
    with MockServer(prose(0, 3)) as server:
        assert (
            "1 outlines mostly copied"
            in build_stories([{"story": prose(0, 9)}], base_url=server.url).summary()
        )
