"""The page as it reads with no script. tests/app/server/test_browser.py runs the scripts."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest

from unifast.app.inference.outputs.review import as_html
from unifast.app.inference.outputs.review.palette import Palette
from unifast.app.inference.outputs.review.timeline import Timeline
from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.conversation import Span, Utterance

HOSTILE = '=1+1 </p><!--<script></script>" onclick="a() --> </style>{{7*7}} & é'


def turn(start=None, end=None, speaker="Ann", emotion="sad", top=0.9):
    utterance = Utterance(f"{speaker}{start}", speaker, start, end, "Hello.")
    return ScoredUtterance.of("talk", utterance, {emotion: top}, {})


def timeline(*turns):
    return Timeline(turns, [one.emotion for one in turns])


def scores(words="Hello.", speaker="Ann", label="glad", name="talk", recording="a.wav"):
    glad, sad = ({label: share, "sad": 1 - share} for share in (0.75, 0.4))
    sound = Span(Path(recording), 0.0, 2.0)
    rows = [
        (Utterance("1", speaker, 0.0, 2.0, words, sound), glad, {"text": glad, "audio": sad}),
        (Utterance("2", "Bo", 2.0, 3.0), {}, {}),
        (Utterance("3", speaker, 3.0, 4.0), sad, {"audio": sad}),
        (Utterance("4", "Bo", 4.0, 5.0), glad, {"audio": glad}),
    ]
    return Scores([label, "sad"], [ScoredUtterance.of(name, *row) for row in rows], [words])


class Page(HTMLParser):
    def __init__(self, scores, folder=None):
        super().__init__()
        self.elements, self._text = [], []
        self.feed(as_html(scores, folder))
        self.text = " ".join(" ".join(self._text).split())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if not self.cdata_elem or self.cdata_elem == "title":
            self._text.append(data)


def test_users_text_adds_nothing_to_the_page_but_text():
    plain, hostile = (
        Page(replace(given, failures=["a file"])) for given in (scores(), scores(*[HOSTILE] * 5))
    )
    assert [(tag, list(given)) for tag, given in hostile.elements] == [
        (tag, list(given)) for tag, given in plain.elements
    ]
    assert f"{HOSTILE} {HOSTILE} {HOSTILE} 75%" in hostile.text


def test_it_needs_no_other_file_and_holds_no_full_path(tmp_path):
    html = as_html(scores(recording=tmp_path / "calls/a.wav"), tmp_path)
    assert not re.search(r"<[^>]* src=|<link|url\(|@import|https?:", html)
    assert '"calls/a.wav"' in html
    assert str(tmp_path) not in html


def test_the_overview_comes_before_the_turns_and_links_to_them():
    page = Page(replace(scores(), notes=["The picture was not used."]))
    parts = [
        "The picture was not used.",
        "Ann 0:03 in 2 turns glad 50% sad 50%",
        "Mood",
        "Strongest moments 0:00 Ann glad 75% Hello.",
        "Sharpest shifts 0:03 Ann glad → sad",
        "0:00 Ann Hello. glad 75% words: glad 75% · voice: sad 60%",
        "0:02 Bo not scored",
    ]
    assert re.search(".*".join(map(re.escape, parts)), page.text)
    anchors = {f"#{given['id']}" for _, given in page.elements if "id" in given}
    assert {given["href"] for tag, given in page.elements if tag == "a"} < anchors


def test_an_unlikely_emotion_is_shown_as_unsure():
    assert "0:03 Ann unsure sad? 60%" in Page(replace(scores(), unsure_below=0.7)).text


def test_a_folder_has_an_index_with_the_files_that_failed():
    failure = "c.mp4: not audio or video"
    turns = [*scores(name="monday").utterances, *scores(name="friday").utterances[:1]]
    both = Scores(["glad", "sad"], turns, [f"Not scored: {failure}"], failures=[failure])
    index, _ = Page(both).text.split("All conversations", 1)
    assert f"1 file could not be scored {failure}" in index
    assert index.count(failure) == 1
    assert re.search(r"monday 0:05 4 turns, 2 speakers.* friday 0:02 1 turn", index)


def test_a_recording_with_no_speech_says_so():
    assert "No speech was found." in Page(Scores(["glad"], [], ["No speech was found."])).text


def test_a_mark_is_as_tall_as_its_emotion_is_certain_and_neutral_stays_low():
    sure, weak, calm = timeline(
        turn(0, 1), turn(1, 2, top=0.4), turn(2, 4, emotion="neutral", top=1)
    ).marks
    assert sure.height > weak.height > calm.height > 0
    assert (calm.left, calm.width) == (51, 48)


def test_the_axis_covers_the_scene_and_not_the_time_before_it():
    ticks = timeline(turn(744, 750), turn(800, 811)).ticks(1)
    assert [text for _, text in ticks] == ["12:30", "12:45", "13:00", "13:15"]
    assert ticks[0][0] == pytest.approx(100 * 6 / 67, abs=0.01)


def test_turns_with_no_times_take_even_steps():
    line = timeline(*[turn()] * 4)
    assert [mark.left for mark in line.marks] == [0.5, 25.5, 50.5, 75.5]
    assert line.ticks(1) == [(0, "1"), (25, "2"), (50, "3"), (75, "4")]


def test_a_turn_that_would_hide_another_gets_a_lane_below():
    line = timeline(turn(0, 10), turn(2, 4), turn(9.5, 14), turn(3, 5, "Bo"))
    assert [mark.lane for mark in line.marks] == [0, 1, 0, 2]


def test_a_crowd_shares_a_lane_and_zoom_reaches_single_turns():
    line = timeline(*(turn(step, step + 1, f"s{step % 50}") for step in range(5000)))
    assert [len(lane.speakers) for lane in line.lanes] == [1] * 11 + [39]
    assert 5000 / line.zooms[-1] < 40


def test_no_two_labels_share_a_colour_and_synonyms_look_alike():
    labels = ["anger", "angry", "joy", *(f"label {number}" for number in range(25))]
    assert len(set(Palette(labels).colours.values())) == 28
    assert Palette(["anger", "joy"]).colours == Palette(["angry", "happy"]).colours
