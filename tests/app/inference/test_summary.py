import json
from dataclasses import asdict

import pytest

from unifast.app.inference.results import ScoredUtterance
from unifast.app.inference.summary import Summary
from unifast.data.conversation import Utterance

LABELS = ("neutral", "happy", "angry")


def summary(*rows, unsure_below=0.0):
    """A row is a speaker, an emotion, its probability, and perhaps a start and an end."""
    turns = []
    for number, (speaker, emotion, top, *times) in enumerate(rows):
        shares = {name: top if name == emotion else (1 - top) / 2 for name in LABELS if emotion}
        turn = Utterance(str(number), speaker, *times)
        turns.append(ScoredUtterance.of("talk", turn, shares, {}))
    return Summary.of("talk", turns, unsure_below)


def test_a_speaker_has_their_shares_and_their_time_with_overlap_counted_once():
    found = summary(
        ("Ann", "happy", 0.9, 744, 750),
        ("Ann", "happy", 0.8, 748, 752),
        ("Bo", None, 0, 752, 753),
        ("Ann", "angry", 0.4, 760, 761),
        unsure_below=0.5,
    )
    ann, bo = found.speakers
    assert (found.start, found.end) == (744, 761)
    assert (ann.turns, ann.seconds) == (3, 9)
    assert ann.emotions == pytest.approx({"happy": 2 / 3, "unsure": 1 / 3})
    assert (bo.seconds, bo.emotions) == (1, {})


def test_the_mood_follows_the_conversation_in_turns_when_it_has_no_times():
    found = summary(*[("Ann", "neutral", 0.9)] * 4, *[("Ann", "angry", 0.9)] * 5)
    assert (found.start, found.speakers[0].seconds) == (None, None)
    assert [(part.start, part.end, part.emotions.get("angry")) for part in found.mood] == [
        (0, 3, None),
        (3, 6, pytest.approx(2 / 3)),
        (6, 9, 1),
    ]


def test_much_laughter_hides_no_anger_and_neutral_or_unsure_is_no_moment():
    found = summary(
        *[("Ann", "happy", 0.95)] * 8,
        ("Bo", "angry", 0.6),
        ("Bo", "neutral", 0.99),
        ("Bo", "angry", 0.4),
        unsure_below=0.5,
    )
    assert [moment.id for moment in found.strongest] == ["0", "1", "2", "3", "8"]


def test_a_shift_is_within_one_speaker_and_not_back_to_neutral():
    found = summary(
        ("Ann", "neutral", 0.9), ("Bo", "happy", 0.9), ("Ann", "angry", 0.7), ("Ann", "neutral", 1)
    )
    (shift,) = found.shifts
    assert (shift.id, shift.previous, shift.emotion) == ("2", "neutral", "angry")
    assert shift.change == pytest.approx(0.75)


@pytest.mark.parametrize("times", [(), (5, 5), (5,), (0, 1)])
def test_one_turn_is_summarised_whatever_its_times(times):
    found = summary((None, "happy", 0.9, *times))
    assert json.loads(json.dumps(asdict(found), allow_nan=False))["mood"][0]["turns"] == 1
