"""Speech without what a recording's set-up decides: its gain, and the silence around it."""

import numpy as np

from unifast.data.arrays import Floats
from unifast.data.media.audio import SAMPLE_RATE

_FRAME = SAMPLE_RATE // 50
_MARGIN = 5  # frames kept on each side, for soft consonants
_RANGE = 25.0  # decibels under the loud frames that still count as speech
_RISE = 0.35  # of the way from the noise floor to the loud frames, likewise
_LEVEL = 0.05  # the root mean square of the speech


def trim_and_level(sound: Floats) -> Floats:
    frames = sound[: len(sound) // _FRAME * _FRAME].reshape(-1, _FRAME)
    power = frames.var(axis=1, dtype=np.float64) + 1e-12
    decibels = 10 * np.log10(power)
    floor, loud = np.quantile(decibels, [0.05, 0.97])
    speech = np.flatnonzero(decibels >= max(loud - _RANGE, floor + _RISE * (loud - floor)))
    kept = sound[max(0, speech[0] - _MARGIN) * _FRAME : (speech[-1] + 1 + _MARGIN) * _FRAME]
    return np.asarray(kept * (_LEVEL / np.sqrt(power[speech].mean())), np.float32)
