import numpy as np

from unifast.data.media.audio import SAMPLE_RATE
from unifast.data.media.levelling import trim_and_level
from unifast.data.synthetic import MOODS, voice


def test_gain_and_the_silence_around_speech_change_nothing():
    speech = np.pad(voice(MOODS["sad"], 120, np.random.default_rng(0)), SAMPLE_RATE // 2)
    kept = trim_and_level(speech)
    assert len(kept) < len(speech) - SAMPLE_RATE // 2
    np.testing.assert_allclose(trim_and_level(np.pad(speech, SAMPLE_RATE) / 30), kept, atol=1e-3)


def test_a_steady_sound_is_kept_whole():
    hum = np.sin(np.arange(SAMPLE_RATE, dtype=np.float32) * np.pi / 8)
    assert len(trim_and_level(hum)) == len(hum)
