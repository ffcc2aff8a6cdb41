import pytest
from mock_server import MockServer

from outwright.checking import check
from outwright.errors import ModelError

POINT, TEXT = ["Mara finds the key."], "Mara found the key."


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("covered", "covered"),
        ("**Contradicted**", "contradicted"),
        ("The point is not covered.", "missing"),
        ("Covered. Nothing is missing.", "covered"),
        ("<think>missing?</think>covered", "covered"),
    ],
)
def test_a_server_gives_the_verdict(answer, verdict):
    with MockServer(answer) as server:
        report = check(POINT, TEXT, base_url=server.url)
    assert (report.points[0].verdict, report.judge) == (verdict, "mock")


def test_an_unclear_answer_is_asked_again_and_then_an_error():
    with MockServer(["Covered or missing, who knows", "missing"]) as server:
        assert check(POINT, TEXT, base_url=server.url).points[0].verdict == "missing"
    with MockServer("Hello!") as server, pytest.raises(ModelError, match="no verdict"):
        check(POINT, TEXT, base_url=server.url)
    assert len(server.calls) == 3


def test_only_the_best_passages_of_a_long_text_are_sent():
    filler = " ".join(f"Train {number} left on time." for number in range(200))
    with MockServer("covered") as server:
        check(POINT, f"{filler} {TEXT}", base_url=server.url)
    (call,) = server.calls
    assert TEXT in call.prompt
    assert "Train 100" not in call.prompt


def test_a_local_chat_model_can_judge(small_model):
    report = check(POINT, TEXT, model=small_model)
    assert report.judge == small_model.name
    assert report.points[0].support == (report.points[0].verdict == "covered")
