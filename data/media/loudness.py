"""How loud the vowels of a file are at any moment."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Floats
from unifast.data.media.audio import SAMPLE_RATE, sound_blocks
from unifast.data.media.container import UnreadableMedia

_FRAME, _HOP, _RATE = 800, 200, SAMPLE_RATE // 200  # samples; samples; frames a second
_BLOCKS_AT_ONCE = 16
# The formants rise as the mouth opens. A hum or a hiss comes from one that is nearly shut.
_BAND_EDGES, _BAND_WEIGHTS = (100, 400, 1000, 3000), np.array([-0.3, 1, 1, -0.2])  # from, in Hz
_COMPRESSION = 0.35  # the power of the energy that is heard as loudness


class Loudness:
    """The sound is decoded once, and only as far as it is asked for. Without any, all is 0."""

    def __init__(self, path: Path) -> None:
        self._coming = _band_energies(path)
        self._energies = np.zeros((0, len(_BAND_EDGES)), np.float32)
        self._known = 0

    def at(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        """On a scale that suits the stretch in which `times` lie."""
        first, last = max(0, int(times.min() * _RATE)), int(times.max() * _RATE) + 2
        while self._known < last and (more := next(self._coming, None)) is not None:
            self._append(more)
        energies = self._energies[first : min(last, self._known)]
        if not len(energies):
            return np.zeros_like(times)
        relative = energies / (np.percentile(energies, 90, axis=0) + 1e-9)
        loudness = relative**_COMPRESSION @ _BAND_WEIGHTS
        return np.asarray(np.interp(times * _RATE - first, np.arange(len(loudness)), loudness))

    def _append(self, more: Floats) -> None:
        known = self._known + len(more)
        if known > len(self._energies):  # room for as much again, so that copying stays linear
            self._energies = np.pad(self._energies, ((0, known), (0, 0)))
        self._energies[self._known : known], self._known = more, known


def _band_energies(path: Path) -> Iterator[Floats]:
    """Runs of `(frames, bands)`. The first frame is centred on 0:00."""
    blocks, held = sound_blocks(path, stereo=False), np.zeros(_FRAME // 2, np.float32)
    bins = np.array(_BAND_EDGES) * _FRAME // SAMPLE_RATE
    taper = np.hanning(_FRAME).astype(np.float32)
    with suppress(UnreadableMedia):
        while fresh := list(islice(blocks, _BLOCKS_AT_ONCE)):
            held = np.concatenate([held, *(block[0] for block in fresh)])
            if len(held) >= _FRAME:
                frames = np.lib.stride_tricks.sliding_window_view(held, _FRAME)[::_HOP]
                held = held[len(frames) * _HOP :]
                yield np.add.reduceat(np.abs(np.fft.rfft(frames * taper)) ** 2, bins, axis=1)
