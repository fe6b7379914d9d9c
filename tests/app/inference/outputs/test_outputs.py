import csv
from dataclasses import replace
from pathlib import Path

import pytest

from unifast.app.inference.outputs import format_for
from unifast.app.inference.outputs.terminal import print_notes, print_table
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.conversation import Utterance
from unifast.data.transcripts import read_transcript

HOSTILE = '=1+1 </p><script>a()</script>" onclick="a() --> [red]{{7*7}} \x1b[2J & é'


def scores(words="Hello.", speaker="Ann", labels=("glad", "sad"), conversation="talk"):
    glad, sad = (dict(zip(labels, pair, strict=True)) for pair in ((0.75, 0.25), (0.4, 0.6)))
    rows = [
        (Utterance("1", speaker, 0.0, 2.0, words), glad, {"text": glad, "audio": sad}),
        (Utterance("2", "Bo", 2.0, 3.0), {}, {}),
        (Utterance("3", speaker, 3.0, 4.0), sad, {"audio": sad}),
    ]
    return Scores(list(labels), [ScoredUtterance.of(conversation, *row) for row in rows], [words])


def render(suffix, given):
    return format_for(Path("out" + suffix))(given, None)


def test_the_table_lines_up_and_wraps_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "64")
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    print_table(scores("So many words that they need two lines.", speaker="张伟"))
    assert capsys.readouterr().out.splitlines()[:3] == [
        "time  speaker  emotion  p     from         text",
        "0:00  张伟     glad     0.75  words+voice  So many words that",
        "                                           they need two lines.",
    ]


def test_the_table_shows_markup_and_steers_no_terminal(capsys):
    print_table(scores(HOSTILE))
    shown = capsys.readouterr().out
    assert HOSTILE.replace("\x1b", " ") in shown
    assert "words+voice" in shown


@pytest.mark.parametrize("suffix", [".json", ".csv", ".vtt", ".html"])
def test_a_recording_with_no_speech_can_be_written(suffix):
    assert render(suffix, Scores(["glad"], [], ["No speech was found."]))


def test_an_unlikely_emotion_is_unsure_for_people_and_named_for_programs(capsys):
    given = replace(scores(), unsure_below=0.7)
    print_table(given)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[2] for line in lines[1:4]] == ["glad", "-", "unsure"]
    assert lines[5:7] == [
        "speaker  turns  talking  emotions",
        "Ann      2      0:03     glad 50%, unsure 50%",
    ]
    assert "<v Ann>[unsure]" in render(".vtt", given)
    assert [row["emotion"] for row in csv.DictReader(render(".csv", given).splitlines())] == [
        "glad",
        "",
        "sad",
    ]


def test_a_long_conversation_ends_with_its_moments(capsys):
    given = scores("Hooray!")
    print_table(replace(given, utterances=given.utterances * 10))
    *_, mood, strongest, shifts = capsys.readouterr().out.split("\n\n")
    assert mood.split()[:3] == ["from", "mood", "0:00"]
    assert strongest.splitlines()[1].split() == ["glad", "0.75", "0:00", "Ann", "Hooray!"]
    assert "sad to glad" in shifts


def test_several_conversations_end_with_an_index_and_clips_share_a_table(capsys):
    clips = [scores(conversation=name).utterances[0] for name in ("a", "b")]
    print_table(replace(scores(), utterances=[*scores().utterances, *clips]))
    talk, both, index = (part.splitlines() for part in capsys.readouterr().out.split("\n\n"))
    assert (talk[0], len(talk), len(both)) == ("talk", 5, 3)
    assert index[1:] == ["talk          3      0:04    2         glad 50%, sad 50%"]


def test_a_flood_of_notes_is_cut_short(capsys):
    print_notes(replace(scores(), notes=[HOSTILE * 99] * 99))
    shown = capsys.readouterr().err
    assert ("\x1b" in shown, len(shown) < 10_000) == (False, True)
    assert shown.endswith("79 more notes are in .json and .html.\nScored 2 utterances on cpu.\n")


def test_a_spreadsheet_gets_numbers_as_they_are_and_formulas_as_text():
    text = render(".csv", scores("-1+cmd", "@Ann", labels=("-1", "+0.5")))
    first, _, last = csv.DictReader(text.splitlines())
    assert (first["text"], first["speaker"]) == ("'-1+cmd", "'@Ann")
    assert (first["emotion"], last["emotion"]) == ("-1", "+0.5")
    assert text.isascii()


def test_subtitles_read_back_as_the_words_and_times(tmp_path):
    given = scores("a < b & c --> d")
    late = replace(given.utterances[0], start=3599.9996, end=3725.5)
    (path := tmp_path / "a.vtt").write_text(render(".vtt", replace(given, utterances=[late])))
    (turn,) = read_transcript(path)
    assert (turn.speaker, turn.start, turn.end, turn.text) == ("Ann", 3600, 3725.5, late.text)


def test_a_last_turn_with_no_end_still_gets_a_subtitle():
    turn = ScoredUtterance.of("talk", Utterance("1", "Ann", 5.0, None, "Bye."), {"glad": 1.0}, {})
    assert "00:00:05.000 --> 00:00:10.000" in render(".vtt", Scores(["glad"], [turn], []))
