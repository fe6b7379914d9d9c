"""Real voices, through the real network."""

import numpy as np
import pytest

from unifast.data.conversation import Span
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.media.writing import write_media
from unifast.models.speakers.diarization import Diarizer
from unifast.models.speech.detection import find_speech

LINE = 3.0  # seconds


@pytest.fixture(scope="module")
def diarizer(speaker_network):
    return Diarizer(speaker_network)


@pytest.fixture
def scene(real_data, tmp_path):
    """RAVDESS lines in turn. Each is an emotion, and the actors who all say it at once."""

    def speech(*lines):
        sound = np.zeros((len(lines), int(LINE * SAMPLE_RATE)), np.float32)
        for row, (emotion, *actors) in zip(sound, lines, strict=True):
            for actor in actors:
                (clip,) = real_data.glob(f"ravdess/*/03-01-{emotion:02}-01-01-01-{actor}.*")
                (line,) = read_sound(clip, [Span(clip, 0.5, 0.5 + LINE)])
                row[: len(line)] += 0.03 * line / line.std()
        write_media(tmp_path / "scene.wav", sound=sound.ravel())
        return find_speech(tmp_path / "scene.wav")

    return speech


def by_line(turns, lines):
    speakers = [turns.main_speaker(LINE * line, LINE * (line + 1)) for line in range(lines)]
    return [speakers.index(speaker) for speaker in speakers]


def test_one_actor_stays_one_through_every_emotion(diarizer, scene):
    assert diarizer(scene(*((emotion, 14) for emotion in range(1, 9)))).names == ("0",)


def test_actors_are_counted_and_told_apart_while_their_emotions_change(diarizer, scene):
    speech = scene(*((emotion, actor) for emotion in (1, 3, 5) for actor in (13, 14, 16)))
    assert by_line(diarizer(speech), 9) == [0, 1, 2] * 3


def test_two_who_speak_at_once_are_no_third(diarizer, scene):
    speech = scene((1, 13), (1, 14), (2, 13, 14), (3, 13), (3, 14), (4, 13, 14), (5, 13), (5, 14))
    assert len(diarizer(speech).names) == 2


def test_two_women_on_one_line_are_two(diarizer, real_data):
    turns = diarizer(find_speech(real_data / "recordings/call.wav"))
    diane, sheila, *later = (turns.main_speaker(time, time + 1) for time in (12, 16, 19, 25))
    assert (len(turns.names), later) == (2, [diane, sheila])
    assert diane != sheila


def test_a_count_is_obeyed(diarizer, scene):
    speech = scene((1, 13), (1, 14), (3, 13), (3, 14))
    assert [len(diarizer(speech, count).names) for count in (1, 2, 3)] == [1, 2, 3]


def test_a_moment_of_sound_or_of_silence_is_one_voice(diarizer, tmp_path):
    write_media(file := tmp_path / "a.wav", sound=np.zeros(SAMPLE_RATE, np.float32))
    assert diarizer([]) is None
    for count in (None, 4):
        assert diarizer([Span(file, 0, 0.01), Span(file, 0.5, 0.9)], count).speaker.shape == (2,)
    assert diarizer([Span(file, 0, 1)]).names == ("0",)
