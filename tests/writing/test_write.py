import json
import random
import re
from itertools import pairwise

import pytest
from click.testing import CliRunner
from mock_server import MockServer, Reply

import outwright
from outwright.cli import main
from outwright.errors import InputError, ModelError
from outwright.outlines.parsing import parse_outline
from outwright.text.lexicon import common_words
from outwright.text.words import count_words
from outwright.writing.brief import make_brief
from outwright.writing.genre import guess_kind
from outwright.writing.names import token_filter, without_narrator
from outwright.writing.prose import Said, joined, prose_lines, without_stubs
from outwright.writing.tense import in_past_tense

POINTS = [
    "Mara finds a rusty key in a coat.",
    "Mara opens the shed by the lake.",
    "Mara repairs the broken boat.",
    "Mara rows to the island.",
]
TOLD = dict(
    zip(
        POINTS,
        [
            "In a coat Mara found a key that was rusty.",
            "Down by the lake, Mara opened the shed.",
            "The boat was broken, and Mara repaired it.",
            "At last Mara rowed out to the island.",
        ],
        strict=True,
    )
)
OPENING = "It rained all that spring."
VOCABULARY = sorted(common_words())


@pytest.fixture(autouse=True)
def own_journals(tmp_path, monkeypatch):
    monkeypatch.setattr("outwright.writing.journal.cache_folder", lambda: tmp_path)


def point_of(call):
    return re.search(r"point for this part: (.*)", call.prompt)[1]


def writer(share=1.0, dress="{}"):
    """A model that tells its point, and then pads to `share` of the length asked."""
    chance = random.Random(0)

    def reply(call):
        asked = int(re.search(r"next (\d+) words", call.prompt)[1])
        sentences = [] if "Develop that" in call.prompt else [TOLD.get(point_of(call), f"{point_of(call)}.")]
        while count_words(" ".join(sentences)) < share * asked:
            sentences.append(f"The {' '.join(chance.sample(VOCABULARY, 7))}.")
        return dress.format(" ".join(sentences))

    return reply


def write(replies, outline=POINTS, **options):
    with MockServer(replies) as server:
        draft = outwright.write(outline, base_url=server.url, **{"kind": "story"} | options)
    # One-token calls are the client's check that a prompt wasn't cut.
    return draft, [call for call in server.calls if call.max_tokens > 1]


@pytest.mark.parametrize("share", [0.2, 1, 2])
def test_the_length_is_met_whatever_the_model_writes(share):
    draft, calls = write(writer(share), words=800)
    assert 720 <= draft.words == count_words(draft.text) <= 880
    assert draft.usage.calls == len(calls) <= 70
    for part in draft.sections:
        assert part.met and TOLD[part.point] in draft.text[part.start : part.end]


def test_headings_opening_and_streaming():
    outline = "# Boat\n## Land\n- {}\n- {}\n## Water\n- {}\n- {}\n## Summary".format(*POINTS)
    chunks = []
    draft, _ = write(writer(), outline, words=300, opening=OPENING, on_text=chunks.append)
    assert "".join(chunks) == draft.text and len(chunks) > 5
    assert draft.text.startswith(f"# Boat\n\n## Land\n\n{OPENING} ")
    places = [
        draft.text.index(mark)
        for mark in (*list(TOLD.values())[:2], "## Water", *list(TOLD.values())[2:], "## Summary")
    ]
    assert places == sorted(places)
    assert [part.point for part in draft.sections] == [*POINTS, "Summary"]
    assert all(a.start < a.end <= b.start for a, b in pairwise(draft.sections))


@pytest.mark.parametrize(
    ("last", "words", "budgets"),
    [
        ("Conclusion", 300, [100, 100, 100]),
        ("Conclusion", 1001, [441, 440, 120]),
        ("Conclusion", 5000, [2400, 2400, 200]),
        ("Mara rows home.", 1001, [334, 334, 333]),
    ],
)
def test_a_summing_up_stays_short(last, words, budgets):
    brief = make_brief(
        parse_outline("\n".join(f"- {each}" for each in [*POINTS[:2], last])), None, None, words
    )
    assert [point.words for point in brief.points] == budgets


def test_a_summing_up_on_its_own_has_every_word():
    assert make_brief(parse_outline("- Summary"), None, None, 900).points[0].words == 900


def test_only_the_failing_part_is_redone_and_an_unmet_point_is_named(caplog):
    good = writer()

    def reply(call):
        return (
            "Clouds drifted over distant hills while sheep grazed."
            if point_of(call) == POINTS[2]
            else good(call)
        )

    draft, calls = write(reply, words=48)
    first_drafts = [point_of(call) for call in calls if "Develop that" not in call.prompt]
    assert [first_drafts.count(point) for point in POINTS] == [1, 1, 3, 1]
    assert draft.unmet == [POINTS[2]] and POINTS[2] in caplog.text


def test_an_interrupted_run_resumes_without_asking_again(tmp_path):
    good, broken = writer(), [True]
    with MockServer(
        lambda call: Reply(status=401) if broken and point_of(call) == POINTS[3] else good(call)
    ) as server:
        options = {"words": 400, "kind": "story", "base_url": server.url}
        with pytest.raises(ModelError):
            outwright.write(POINTS, **options)
        broken.clear()
        server.calls.clear()
        draft = outwright.write(POINTS, **options)
    assert POINTS[0] not in map(point_of, server.calls)
    assert not draft.unmet and not list(tmp_path.rglob("*.jsonl"))


def test_prompts_stay_bounded_in_a_long_text():
    draft, calls = write(writer(), words=20_000)
    assert abs(draft.words - 20_000) < 400
    assert max(count_words(call.prompt) for call in calls) < 650


@pytest.mark.parametrize(
    "answer", ["Sure! Let me know if you need more.", "I'm sorry, I can't help with that."]
)
def test_a_model_that_only_chats_is_an_error(answer):
    with pytest.raises(ModelError, match="no whole sentence"):
        write(answer)


@pytest.mark.parametrize(
    ("outline", "language"),
    [
        ("# Gartenarbeit für Anfänger und Fortgeschrittene\n- Boden\n- Wasser\n- Licht", "de"),
        ("# A city guide\n- São Paulo\n- History\n- Climate\n- Economy", "en"),
        ("- Tokyo’s ramen\n- Osaka’s takoyaki\n- Kyoto’s matcha", "en"),
    ],
)
def test_the_language_is_read_from_the_whole_outline(outline, language):
    assert make_brief(parse_outline(outline), None, "article", None).task.language == language


@pytest.mark.parametrize(
    ("method", "steps"),
    [
        ("direct", ["Write a story"]),
        ("oc", ["first part", "Carry", "Carry", "Carry", "polish"]),
        ("dual", ["Write a story", "Sum that up", "Compare", "write it again"]),
        (
            "oc+dual",
            ["first part", "Carry", "Carry", "Carry", "polish", "Sum that up", "Compare", "again", "Refine"],
        ),
    ],
)
def test_the_papers_methods_take_every_step(method, steps):
    text = " ".join(TOLD.values())
    draft, calls = write(
        f"Sure! Here is the story:\n\n{text} {text} And then she", method=method, opening=OPENING
    )
    assert [
        step in call.body["messages"][-1]["content"] for step, call in zip(steps, calls, strict=True)
    ] == [True] * len(steps)
    assert draft.text == f"{OPENING} {text}"
    assert all(TOLD[part.point] in draft.text[part.start : part.end] for part in draft.sections)


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("Sure! Here is the paragraph:\n\nShe left.\n\nLet me know if you'd like changes!", "She left."),
        ("Certainly! Here's a draft of the scene: She left. I hope this helps.", "She left."),
        ("## Part 2\n**Leaving**\nShe left. (120 words)\n---\nWould you like me to go on?", "She left."),
        ('She left. "Wait. Come back', "She left."),
        ('"Sure! Let me know if it leaks," he said.', None),
        ("Here is where the story of the town begins. Of course, nobody knew.", None),
        ("The outline keeps you on track. I hope that he forgave me. Note: the ferry leaves at six.", None),
        ("You need:\n- a spade\n- compost\nThen dig.", "You need:\n\n- a spade.\n\n- compost.\n\nThen dig."),
        ('The sign read "Route 66" in red. A 3" nail held it. 2**10 is not __init__.', None),
        ('She turned.\n\n"I never meant to—"', None),
        ("Here are the next 200 words: She left. Should I continue?", "She left."),
        ("¡Claro! Aquí tienes el párrafo:\nElla se fue.", "Ella se fue."),
        ("She left the house\nat dawn.", "She left the house at dawn."),
        ("She typed <script> and [a](b).", r"She typed \<script> and [a]\(b)."),
        (
            "She walked slowly to the old shed. It was dark. She walked slowly to the old shed again.",
            "She walked slowly to the old shed. It was dark.",
        ),
    ],
)
def test_only_prose_is_kept(answer, kept):
    assert joined(Said("en").fresh(prose_lines(answer, "en")), "en") == (kept or answer)


def test_chinese_filler_is_dropped():
    assert (
        joined(prose_lines("好的，以下是这一段：\n她走了。雨停了。\n希望对你有帮助！", "zh"), "zh")
        == "她走了。雨停了。"
    )


def test_a_story_keeps_to_its_names():
    forbids = token_filter("Mara meets a fisherman.", keep_to_names=True)
    tokens = (" Mara", " M", " The", " Jack", " Tom", "**", " met")
    assert [token for token in tokens if forbids(token)] == [" Jack", " Tom", "**"]


@pytest.mark.parametrize(
    ("point", "past"),
    [
        ("Mara finds the keys and opens a shed.", "Mara found the keys and opened a shed."),
        (
            "He hates their bombs, guns and lies, so he stops.",
            "He hated their bombs, guns and lies, so he stopped.",
        ),
        ("Mara finds the old keys that open a tin can.", "Mara found the old keys that open a tin can."),
        ("She picks red flowers to give him.", "She picked red flowers to give him."),
        ("The old will is lost.", "The old will was lost."),
    ],
)
def test_points_are_put_in_the_past(point, past):
    assert in_past_tense(point) == past


def test_the_narrator_becomes_i():
    point = "The narrator's aunt waved to the narrator, and the young narrator ran."
    assert without_narrator(point, [point]) == "My aunt waved to me, and I ran."
    assert without_narrator("The narrator woke.", [point, "She hid."]) == "The woman woke."


def test_the_kind_is_guessed():
    assert guess_kind(POINTS, "en") == "story"
    assert guess_kind(["Clay holds water.", "Compost improves sandy soil."], "en") == "article"


def test_impossible_requests_are_refused(small_model):
    for words in (5, 10**7):
        with pytest.raises(InputError, match="Ask for"):
            outwright.write(POINTS, words=words)
    with pytest.raises(InputError, match="Qwen"):
        outwright.write(["她找到了钥匙。", "她打开了小屋的门。"], model=small_model)


@pytest.mark.parametrize("method", ["guided", "direct"])
def test_a_small_model_writes(small_model, method):
    draft = outwright.write(POINTS[:2], opening=OPENING, words=100, method=method, model=small_model)
    assert draft.text.startswith(OPENING) and draft.text[-1] in '.!?"”' and "key" in draft.text
    if method == "guided":
        assert 80 <= draft.words <= 120 and "shed" in draft.text[draft.sections[1].start :]


def test_the_command_prints_text_or_json():
    def run(*options):
        with MockServer(writer(dress="Sure! Here is the paragraph:\n\n{}\n\nLet me know!")) as server:
            arguments = ["write", "-", "--words", "100", "--base-url", server.url, *options]
            return CliRunner().invoke(main, arguments, input=POINTS[0]).stdout

    printed = json.loads(run("--format", "json"))
    assert run() == printed["text"] + "\n" and printed["text"].startswith(TOLD[POINTS[0]])
    assert set(printed["usage"]) == {"prompt_tokens", "completion_tokens", "calls"}


@pytest.mark.parametrize(
    ("last", "gap"), [("Then ask around.", " "), ("Surveys: Ask around.", "\n\n"), ('"Ask around."', "\n\n")]
)
def test_a_lone_last_sentence_joins_its_paragraph_unless_it_is_an_item_or_speech(last, gap):
    lines = without_stubs(prose_lines(f"Meetings: Book a hall.\n\n{last}", "en"))
    assert joined(lines, "en") == f"Meetings: Book a hall.{gap}{last}"
