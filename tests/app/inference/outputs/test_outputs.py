from pathlib import Path

import pytest

from unifast.app.inference.outputs import format_for
from unifast.app.inference.outputs.terminal import print_table
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.conversation import Utterance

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
    return format_for(Path("out" + suffix))(given)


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
