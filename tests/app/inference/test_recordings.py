"""The starter on recordings and transcripts, through `Scorer`."""

import wave
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import snapshot_download

from unifast import InputError, Scorer
from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.data.conversation import Span
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.synthetic import MOODS, draw_face
from unifast.data.transcripts import read_transcript

TURNS = read_transcript(SAMPLE_TRANSCRIPT)[:3]  # by Nora, Sam and Nora
FACE = draw_face(MOODS["hap"], np.random.default_rng(0))


@pytest.fixture(scope="module")
def sound():
    return next(read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING, 0, TURNS[-1].end)]))


def srt(*times):
    cues = (f"1\n0:0:{start:.3f} --> 0:0:{end:.3f}\nWell then.\n" for start, end in times)
    return "\n".join(cues)


def stereo(path, left, right):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((32767 * np.stack([left, right], axis=1)).astype("<i2").tobytes())
    return path


def test_a_transcript_cuts_its_recording(starter):
    both = starter.score(SAMPLE_RECORDING, transcript=SAMPLE_TRANSCRIPT).utterances
    words = starter.score(SAMPLE_TRANSCRIPT).utterances
    assert len({turn.by_modality["audio"]["sad"] for turn in both}) == len(both) == 9
    for turn, read in zip(both, words, strict=True):
        assert (turn.speaker, turn.modalities) == (read.speaker, ["text", "audio"])
        assert turn.by_modality["text"] == pytest.approx(read.probabilities, abs=1e-5)


def test_a_bare_recording_is_transcribed_and_its_voices_told_apart(
    starter, sound, file, speaker_network
):
    scorer = Scorer(starter.runtime, speaker_network)
    scorer._encoding = starter._encoding  # to load no weights again
    file("a.txt", "Words with no times.\nSo they cannot be placed.")
    scores = scorer.score(file("a.wav", sound=sound).parent, speakers=2)
    for word, speaker in (("empty", "Speaker 1"), ("today", "Speaker 2"), ("listen", "Speaker 1")):
        assert [t.speaker for t in scores.utterances if word in (t.text or "")] == [speaker]
    assert scores.notes == ["Its .txt transcript has no times, so it was not used."]


def test_a_file_that_is_no_speaker_network_is_refused_at_once(starter, file):
    with pytest.raises(InputError, match=r"a\.onnx"):
        Scorer(starter.runtime, file("a.onnx", "Dear Sir,"))


def test_rttm_names_the_speakers_that_the_transcript_does_not(starter, sound, file):
    turns = (f"SPEAKER a 1 {t.start} {t.end - t.start} x x {t.speaker.lower()}\n" for t in TURNS)
    rttm, plain = (
        file("a.rttm", "".join(turns)),
        file("a.srt", srt(*((t.start, t.end) for t in TURNS))),
    )
    filled = starter.score(file("a.wav", sound=sound), transcript=plain, rttm=rttm)
    assert [turn.speaker for turn in filled.utterances] == ["nora", "sam", "nora"]
    assert starter.score(SAMPLE_TRANSCRIPT, rttm=rttm).utterances[0].speaker == "Nora"


def test_channels_name_the_speakers_despite_crosstalk(starter, sound, file, tmp_path):
    time = np.arange(len(sound)) / SAMPLE_RATE
    is_sam = (TURNS[1].start < time) & (time < TURNS[1].end)
    call = stereo(tmp_path / "a.wav", *(sound * np.where(on, 1, 0.1) for on in (~is_sam, is_sam)))
    heard = starter.score(call, channels=True).utterances
    for word, side in (("empty", "left"), ("today", "right"), ("listen", "left")):
        assert [turn.speaker for turn in heard if word in (turn.text or "")] == [side]
    plain = file("a.srt", srt(*((turn.start, turn.end) for turn in TURNS)))
    read = starter.score(call, transcript=plain, channels=True).utterances
    assert [turn.speaker for turn in read] == ["left", "right", "left"]


def test_channels_must_be_two_and_differ(starter, sound, tmp_path):
    with pytest.raises(InputError, match="needs two channels, and it has 1"):
        starter.score(SAMPLE_RECORDING, channels=True)
    with pytest.raises(InputError, match="channels sound the same"):
        starter.score(stereo(tmp_path / "a.wav", sound, sound), channels=True)


def test_silence_gives_no_utterance(starter, sound, file):
    scores = starter.score(file("a.wav", sound=0 * sound))
    assert (scores.utterances, scores.notes) == ([], ["No speech was found."])


def test_a_transcript_may_linger_but_not_go_on_past_its_recording(starter, sound, file):
    recording = file("a.wav", sound=sound[: 4 * SAMPLE_RATE])
    scores = starter.score(
        recording, transcript=file("a.srt", srt((0, 0), (2, 9))), speakers="none"
    )
    assert [turn.modalities for turn in scores.utterances] == [["text"], ["text", "audio"]]
    assert "runs past its recording, to 9.0 s" in scores.notes[0]
    with pytest.raises(InputError, match=r"line 6: the transcript runs past.*a.wav ends at 4.0 s"):
        starter.score(recording, transcript=file("a.srt", srt((0, 2), (5, 6))))


def test_a_transcript_with_no_times_fits_a_recording_only_as_one_turn(starter, sound, file):
    recording = file("a.wav", sound=sound[: 2 * SAMPLE_RATE])
    (turn,) = starter.score(recording, transcript=file("a.txt", "Ann: Hi.")).utterances
    assert (turn.start, turn.end, turn.modalities) == (0, 2, ["text", "audio"])
    with pytest.raises(InputError, match="line 1: has no start and end"):
        starter.score(recording, transcript=file("a.txt", "Ann: Hi.\nBo: Hi."))


def test_a_silent_film_needs_a_face_branch_or_words(starter, trained, file):
    film = file("a.mp4", frames=[FACE] * 4 + [0 * FACE] * 4, rate=1)
    with pytest.raises(InputError, match="has no sound, and no face is being read"):
        starter.score(film, modalities="text,audio")
    read = starter.score(film, transcript=file("a.srt", srt((0, 2))), modalities="text,audio")
    assert (read.utterances[0].modalities, read.notes[0]) == (
        ["text"],
        "The recording has no sound.",
    )
    face, darkness = Scorer.load(trained).score(film).utterances
    assert (face.modalities, darkness.modalities, darkness.emotion) == (["visual"], [], None)


def test_an_encoder_can_be_a_local_copy(starter):
    def copy(name):
        return {"text": Path(snapshot_download(name, allow_patterns="config.json"))}

    turns = [{"text": "I love it!"}]
    local = Scorer.load(device="cpu", encoders=copy(starter.card.encoders.text.name))
    assert local.score(turns) == starter.score(turns)
    with pytest.raises(InputError, match="no encoder for 'smell'"):
        Scorer.load(encoders={"smell": "."})
