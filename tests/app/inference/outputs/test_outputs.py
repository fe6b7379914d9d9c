from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from unifast.app.inference.outputs import format_for
from unifast.app.inference.outputs.terminal import print_table
from unifast.app.inference.outputs.timeline import timeline_html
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


def untimed(given):
    return replace(given, utterances=[replace(t, start=None, end=None) for t in given.utterances])


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def find(self, name):
        return [attributes for tag, attributes in self.elements if tag == name]


def test_users_text_adds_nothing_to_the_page_but_text():
    plain = Page(render(".html", scores()))
    hostile = Page(render(".html", scores(HOSTILE, HOSTILE, (HOSTILE, "sad"), HOSTILE)))
    assert [(tag, list(given)) for tag, given in hostile.elements] == [
        (tag, list(given)) for tag, given in plain.elements
    ]
    assert f"{HOSTILE} {HOSTILE}" in hostile.text


def test_the_page_needs_no_other_file_and_holds_the_reusable_part():
    html = render(".html", scores())
    assert timeline_html(scores()) in html
    assert not any(mark in html for mark in ("src=", "<link", "url(", "@import", "http:", "https:"))


def test_each_turn_has_its_place_in_its_speakers_lane():
    page = Page(timeline_html(scores()))
    blocks = [(a["data-start"], a["style"].split("; background")[0]) for a in page.find("a")]
    assert blocks == [
        ("0.0", "left: 0.0%; width: 50.0%"),
        ("3.0", "left: 75.0%; width: 25.0%"),
        ("2.0", "left: 50.0%; width: 25.0%"),
    ]
    rows = {f"#{row['id']}" for row in page.find("li") if "id" in row}
    assert {block["href"] for block in page.find("a")} == rows
    assert "wordsglad 75% voicesad 60%" in " ".join(page.text.split())


def test_turns_with_no_times_take_even_steps():
    blocks = Page(timeline_html(untimed(scores()))).find("a")
    assert ["width: 33.333%" in block["style"] for block in blocks] == [True] * 3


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
