"""Voice as windows of samples."""

from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path

import numpy as np

from unifast.data.conversation import Span
from unifast.data.media.audio import SAMPLE_RATE, read_sound
from unifast.data.media.augmentation import Degradation, degrade
from unifast.models.encoders.base import Backend, MediaEncoder, Piece
from unifast.models.encoders.settings import AudioSettings

_SHORTEST = SAMPLE_RATE // 10
_LONGEST = 30 * SAMPLE_RATE  # all that Whisper has positions for


class AudioEncoder(MediaEncoder[AudioSettings]):
    modality = "audio"
    batch_length = 24 * SAMPLE_RATE

    def cut_file(self, path: Path, spans: Sequence[Span]) -> Iterator[list[Piece]]:
        for sound in read_sound(path, spans):
            is_usable = len(sound) >= _SHORTEST and sound.any()
            yield np.array_split(sound, ceil(len(sound) / _LONGEST)) if is_usable else []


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
