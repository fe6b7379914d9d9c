"""Voice as windows of samples."""

from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path

import numpy as np

from unifast.data.arrays import Floats
from unifast.data.conversation import Span
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.media.augmentation import Degradation, degrade
from unifast.data.media.levelling import trim_and_level
from unifast.models.encoders.base import Backend, MediaEncoder, Piece
from unifast.models.encoders.settings import AudioSettings

_SHORTEST = SAMPLE_RATE // 10
_LONGEST = 30 * SAMPLE_RATE  # all that Whisper has positions for
_LONGEST_LEVELLED = 6 * SAMPLE_RATE  # so that a long turn resembles the clips of a corpus


class AudioEncoder(MediaEncoder[AudioSettings]):
    modality = "audio"
    batch_length = 24 * SAMPLE_RATE

    def cut_file(self, path: Path, spans: Sequence[Span]) -> Iterator[list[Piece]]:
        return map(self._windows, read_sound(path, spans))

    def features(self, mean: Floats, length: int) -> Floats:
        return np.append(mean, np.float32(length / SAMPLE_RATE)) if self.settings.levelled else mean

    def _windows(self, sound: Floats) -> list[Piece]:
        if len(sound) < _SHORTEST or not sound.any():
            return []
        longest = _LONGEST
        if self.settings.levelled:
            sound, longest = trim_and_level(sound), _LONGEST_LEVELLED
        return np.array_split(sound, ceil(len(sound) / longest))


class DegradedAudioEncoder(AudioEncoder):
    def __init__(self, settings: AudioSettings, backend: Backend, how: Degradation) -> None:
        super().__init__(settings, backend)
        self.how = how

    @property
    def identity(self) -> object:
        return super().identity, self.how

    def cut_file(self, path: Path, spans: Sequence[Span]) -> Iterator[list[Piece]]:
        for pieces in super().cut_file(path, spans):
            yield [degrade(piece, self.how) for piece in pieces]
