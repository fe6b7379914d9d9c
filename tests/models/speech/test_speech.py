import shutil
import subprocess
from itertools import pairwise

import numpy as np
import pytest

from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.data.conversation import Span
from unifast.data.errors import InputError
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.media.writing import write_media
from unifast.data.transcripts import read_transcript
from unifast.models.speech.decoding import loop_start
from unifast.models.speech.detection import find_speech, stretches
from unifast.models.speech.network import load_whisper
from unifast.models.speech.transcription import transcribe
from unifast.models.speech.whisper import Transcript, Whisper, whisper_settings
from unifast.models.speech.words import Word, timed_words

TIME = np.arange(8 * SAMPLE_RATE) / SAMPLE_RATE


@pytest.fixture(scope="module")
def whisper():
    return Whisper(lambda: load_whisper(whisper_settings("openai/whisper-tiny"), "cpu"))


def plucked_chords():
    root = 220 * 2 ** (np.array([0, 5, 7, 3])[(2 * TIME).astype(int) % 4] / 12)
    notes = sum(np.sin(2 * np.pi * root * ratio * TIME) for ratio in (1, 1.26, 1.5, 2, 3))
    return 0.15 * notes * np.exp(-6 * (TIME % 0.5))


@pytest.mark.parametrize(
    "sound",
    [
        0 * TIME,
        0 * TIME[:100],
        np.random.default_rng(0).normal(0, 0.1, len(TIME)),
        plucked_chords(),
    ],
    ids=["silence", "an instant", "noise", "music"],
)
def test_no_speech_is_found_in(tmp_path, sound):
    write_media(tmp_path / "a.wav", sound=sound.astype(np.float32))
    assert find_speech(tmp_path / "a.wav") == []


def test_a_monologue_is_cut_where_it_is_quietest_and_loses_nothing():
    chance = np.full(1000, 0.9, np.float32)
    chance[[5, 300, 700]] = 0.1, 0.6, 0.5
    assert list(stretches(chance)) == [(0, 300), (300, 700), (700, 1000)]


def test_a_click_and_a_murmur_are_no_speech():
    chance = np.zeros(200, np.float32)
    chance[10:12], chance[50:90], chance[120:150] = 1, 0.4, 0.8
    assert list(stretches(chance)) == [(116, 154)]


def test_words_go_back_to_their_own_turns_from_packed_windows(whisper):
    sentences = transcribe(find_speech(SAMPLE_RECORDING), whisper)
    assert {one.language for one in sentences} == {"en"}
    assert all(one.span.end <= other.span.start for one, other in pairwise(sentences))
    heard = [
        " ".join(
            one.text
            for one in sentences
            if turn.start < (one.span.start + one.span.end) / 2 < turn.end
        )
        for turn in read_transcript(SAMPLE_TRANSCRIPT)
    ]
    marks = ("empty", "today", "listen", "miss", "smell", "scared", "believe", "stove", "years")
    assert [[mark for mark in marks if mark in text] for text in heard] == [[m] for m in marks]


def test_sentences_end_at_a_full_stop_and_not_at_a_breath_or_a_title():
    words = [
        (" Ask", 0.1, 0.5),
        (" Dr.", 0.5, 1),
        (" Li.", 1, 1.5),
        (" She", 1.7, 1.9),
        (" knows.", 2.3, 3),
    ]
    speech = [Span(SAMPLE_RECORDING, *times) for times in ((1, 3), (3.5, 4.5), (9, 10))]
    sentences = transcribe(speech, lambda *_: [Transcript([Word(*w) for w in words], "en")])
    assert [(one.span.start, one.span.end, one.text) for one in sentences] == [
        (1, 2.6, "Ask Dr. Li."),
        (2.6, 4.5, "She knows."),
        (9, 10, None),
    ]


def test_a_loop_is_found_and_plain_repetition_is_not(whisper):
    def kept(text):
        tokens = whisper.parts.tokenizer.encode(text, add_special_tokens=False).ids
        starts = (loop_start(tokens[:count]) for count in range(len(tokens) + 1))
        return whisper.parts.tokenizer.decode(tokens[: next(filter(None, starts), None)])

    assert kept(" It was good" + " Thank you." * 40 + " Bye") == " It was good Thank you."
    assert kept(" No, no, no, no, no.") == " No, no, no, no, no."


@pytest.mark.parametrize(
    "words",
    [
        [" Où", " êtes-vous?"],
        ["我很", "高", "兴。", "谢谢"],
        ["ดี", "ใ", "จ"],
        [" मैं", " खुश", " हूँ।"],
    ],
)
def test_words_are_whole_and_in_order_in_any_script(whisper, words):
    tokenizer = whisper.parts.tokenizer
    tokens = tokenizer.encode("".join(words), add_special_tokens=False).ids
    found = timed_words(tokenizer, tokens, range(1, len(tokens) + 1))
    assert "".join(word.text for word in found) == "".join(words)
    assert [word.text for word in found] == words
    assert all(one.start < one.end <= other.start for one, other in pairwise(found))


def test_a_window_that_overflows_the_decoder_loses_no_words(whisper, monkeypatch):
    (sound,) = read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING, 0, 12)])
    whole = next(whisper([sound])).words
    monkeypatch.setattr("unifast.models.speech.decoding._POSITIONS", len(whole) + 4)
    halved = next(whisper([sound])).words
    assert abs(len(halved) - len(whole)) <= 2
    assert halved[-1].end == pytest.approx(whole[-1].end, abs=0.5)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_each_window_is_transcribed_in_its_own_language(whisper, tmp_path):
    text = "Bonjour, je suis très content de vous voir aujourd'hui. Comment allez-vous ce matin ?"
    subprocess.run(
        ["espeak-ng", "-v", "fr", "-s", "140", "-w", tmp_path / "a.wav", text], check=True
    )
    (french,) = read_sound(tmp_path / "a.wav", [Span(tmp_path / "a.wav")])
    (english,) = read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING, 0, 4)])
    first, second = whisper([french, english])
    assert (first.language, second.language) == ("fr", "en")
    assert "je suis" in "".join(word.text for word in first.words).lower()
    assert next(whisper([english])) == second


@pytest.mark.parametrize(
    ("name", "language", "message"),
    [
        ("openai/whisper-tiny", "elvish", "knows no language 'elvish'"),
        ("sentence-transformers/all-MiniLM-L6-v2", "en", "not a Whisper model"),
    ],
)
def test_a_wrong_model_or_language_is_named(name, language, message):
    with pytest.raises(InputError, match=message):
        next(Whisper(lambda: load_whisper(whisper_settings(name), "cpu"), language)([TIME]))


def test_a_real_call_is_cut_where_its_speakers_change(real_data, whisper):
    sentences = transcribe(find_speech(real_data / "recordings/call.wav"), whisper)
    assert sentences[0].span.start == pytest.approx(6.7, abs=0.2)
    (texas,) = (one.span for one in sentences if "Texas" in one.text)
    assert texas.start == pytest.approx(14.4, abs=0.5)
