import pytest
from reading.samples import plains

from outwright.errors import InputError
from outwright.reading import read_document


def srt(cues):
    def stamp(second):
        return f"00:{second // 60:02}:{second % 60:02},000"

    return "".join(
        f"{i + 1}\n{stamp(3 * i)} --> {stamp(3 * i + 3)}\n{cue}\n\n" for i, cue in enumerate(cues)
    ).encode()


def test_sentences_cross_cues_and_keep_their_times():
    document = read_document(
        srt(["{\\an8}<i>The rain</i>\nhas", "stopped in", "1984", "at last. We", "go.", "Home."])
    )
    assert plains(document) == ["The rain has stopped in 1984 at last.", "We go.", "Home."]
    assert [document.source.time_at(each.start) for each in document.sentences] == [0, 9, 15]
    assert document.source.duration == 18


@pytest.mark.parametrize("rolling", [False, True])
def test_unpunctuated_and_rolling_captions(rolling):
    lines = [f"and then we dug bed {i}" for i in range(40)]
    document = read_document(srt(["\n".join(lines[max(0, i - rolling) : i + 1]) for i in range(40)]))
    assert " ".join(plains(document)) == " ".join(lines)
    assert [document.source.time_at(each.start) for each in document.sentences] == list(range(0, 120, 12))


def test_webvtt_notes_names_and_word_times_are_not_speech():
    text = """WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n
intro\n00:01.000 --> 00:03.000 align:start\n \n<v Ann>Salt<00:01.500><c> &amp;</c><00:02.000><c> sand.</c>\n
NOTE not said\n\n00:03.000 --> 00:03.010\nSalt &amp; sand.\n \n
second cue\n01:00:00.000 --> 01:00:02.000\nThe end.\n"""
    document = read_document(text.encode())
    assert plains(document) == ["Salt & sand.", "The end."]
    assert [second for _, second in document.source.cues] == [1, 3600]


def test_no_cues():
    with pytest.raises(InputError, match="no subtitles"):
        read_document(b"WEBVTT\n")


def test_youtubes_own_format():
    document = read_document(b"0:00:00.400,0:00:02.860\nIt rains.\n\n0:01:02.500,0:01:05.000\nWe go.\n")
    assert (plains(document), document.source.cues) == (["It rains.", "We go."], ((0, 0.4), (11, 62.5)))
