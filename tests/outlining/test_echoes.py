import pytest
from mock_server import MockServer

from outwright.models.loading import load_generator
from outwright.outlining.asking import Asker
from outwright.outlining.naming import give_headings
from outwright.outlining.passages import Passages
from outwright.outlining.ranking import shares_most_words
from outwright.outlining.sections import Section
from outwright.prompts.recipe import Recipe
from outwright.reading import parse_text

ECHO = "The herring fleet and the mud in its harbour"


@pytest.mark.parametrize(
    ("heading", "other", "expected"),
    [
        ("Why whales beach", "Why whales die and beach", True),
        ("A leading harbour pilot", "A leading pilot and a fierce critic", True),
        ("Whales", "Why whales beach", False),
        ("The herring fleet's northern voyage", "The herring fleet's winter repairs", False),
    ],
)
def test_an_echo_shares_two_thirds_of_the_shorter_headings_words(heading, other, expected):
    assert shares_most_words(heading, other, "en") == shares_most_words(other, heading, "en") == expected


def name(text, sections, answer):
    """The prompts that were sent, to a model that is taken to be trained."""
    passages = Passages(parse_text(text))
    with MockServer(answer) as server:
        asker = Asker(passages, lambda: load_generator(None, server.url), Recipe(), {})
        give_headings(sections, "objective", passages, asker)
    return [call.prompt for call in server.calls]


@pytest.mark.parametrize("second_try", ["Silt in the harbour", ECHO])
def test_a_heading_that_echoes_its_parent_is_asked_for_again_but_beats_a_key_phrase(second_try):
    def answer(call):
        if "north" in call.prompt:
            return "The herring fleet"
        return ECHO if "Storms" in call.prompt else second_try

    text = "Storms wrecked the quay. Silt filled the harbour. The herring fleet lay idle. It moved north."
    child = Section(range(3), 0)
    name(text, [Section(range(4), 0, children=[child])], answer)
    assert child.heading == second_try


def test_no_prompt_is_sent_twice():
    prompts = name("Silt filled the harbour.", [Section(range(1), 0)], "Napoleon at Kelby")
    assert len(prompts) == 1
