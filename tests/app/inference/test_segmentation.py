"""Utterances are cut where the speaker changes. The words are given, so that Whisper is not run."""

from dataclasses import replace

import numpy as np
import pytest

from unifast.app.inference import segmentation
from unifast.app.inference.attribution import by_speaker
from unifast.app.inference.options import Options
from unifast.app.inference.segmentation import add_speakers, segment
from unifast.data.conversation import Span, Utterance
from unifast.data.media.recording import Recording
from unifast.data.notes import collecting_notes
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speakers.diarization import Diarizer
from unifast.models.speech.transcription import Sentence
from unifast.models.speech.words import Word


def rttm(*turns):
    speakers, starts, ends = zip(*turns, strict=True)
    names, speaker = np.unique(speakers, return_inverse=True)
    return SpeakerTurns(tuple(names.tolist()), speaker, np.array(starts), np.array(ends))


def said(turns):
    return [(turn.speaker, turn.start, turn.end, turn.text) for turn in turns]


def timed(text):
    """An utterance with a word every half second, and those words."""
    words = [Word(f" {word}", n / 2, (n + 1) / 2) for n, word in enumerate(text.split())]
    return Utterance("", start=0, end=words[-1].end, text=text), words


def test_an_utterance_is_cut_where_the_speaker_changes():
    turn, words = timed("are you coming yes I am")
    parts = by_speaker(turn, rttm(("Ann", 0, 1.4), ("Bo", 1.6, 3.0)), words)
    assert said(parts) == [("Ann", 0, 1.4, "are you coming"), ("Bo", 1.6, 3, "yes I am")]


def test_a_sentences_end_draws_a_nearby_cut_to_itself():
    turn, words = timed("Are you coming? Yes I am.")
    parts = by_speaker(turn, rttm(("Ann", 0, 1.9), ("Bo", 1.9, 3.0)), words)
    assert [part.text for part in parts] == ["Are you coming?", "Yes I am."]


def test_someone_who_only_speaks_over_another_does_not_cut_in():
    turn, words = timed("and then we all went home")
    parts = by_speaker(turn, rttm(("Ann", 0, 3.0), ("Bo", 1.0, 2.0)), words)
    assert parts == [replace(turn, speaker="Ann")]


@pytest.mark.parametrize(
    "halves", [("Are you coming?", " Yes, I will be."), ("你来吗。", "我会来。")]
)
def test_a_subtitle_is_cut_at_an_estimate_and_a_note_says_so(halves):
    cue, speakers = Utterance("", None, 0, 4, "".join(halves)), rttm(("A", 0, 2.0), ("B", 2.0, 4.0))
    with collecting_notes() as notes:
        parts = add_speakers([cue], speakers)
    assert said(parts) == [("A", 0, 2, halves[0]), ("B", 2, 4, halves[1].strip())]
    assert "estimate" in notes[0]
    assert len(add_speakers([cue], speakers, cut=False)) == 1


@pytest.fixture(scope="module")
def call(real_data):
    """The recording, and its true turns."""
    lines = (real_data / "recordings/call.stm").read_text().splitlines()
    rows = [line.split(maxsplit=5)[2:] for line in lines]
    turns = [Utterance("", who, float(start), float(end), text) for who, start, end, text in rows]
    return Recording.probe(real_data / "recordings/call.wav"), turns


@pytest.fixture(scope="module")
def diarizer(speaker_network):
    return Diarizer(speaker_network)


def test_voices_name_a_transcripts_speakers_down_to_a_short_reply(call, diarizer):
    recording, truth = call
    words = [replace(turn, speaker=None) for turn in truth[2:]]
    turns = segment(recording, words, Options(), transcriber=None, detector=None, diarizer=diarizer)
    names = {"Diane": "Speaker 1", "Sheila": "Speaker 2"}
    assert said(turns) == said(replace(turn, speaker=names[turn.speaker]) for turn in truth[2:])


@pytest.mark.parametrize("is_named", [True, False])
def test_voices_are_left_alone_if_someone_is_named_or_none_is_asked(call, is_named):
    recording, truth = call
    words = [replace(turn, speaker=None) for turn in truth]
    words[0] = truth[0] if is_named else words[0]
    options = Options(speakers="auto" if is_named else "none")
    turns = segment(recording, words, options, transcriber=None, detector=None, diarizer=None)
    assert said(turns) == said(words)


@pytest.mark.parametrize("has_words", [(), ("Sheila",)])
def test_a_voice_that_says_no_word_is_no_speaker(call, diarizer, monkeypatch, has_words):
    recording, truth = call
    sentences = [
        Sentence(Span(recording.path, t.start, t.end), t.text if t.speaker in has_words else None)
        for t in truth[5:]
    ]
    monkeypatch.setattr(segmentation, "transcribe", lambda *_: sentences)
    with collecting_notes() as notes:
        turns = segment(
            recording, [], Options(), transcriber=True, detector=None, diarizer=diarizer
        )
    expected = [("Speaker 1", sentence.text) for sentence in sentences if sentence.text]
    assert [(turn.speaker, turn.text) for turn in turns] == expected
    assert len(notes) == 1
