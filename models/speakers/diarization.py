"""Who speaks when, by the sound of their voices."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from unifast.data.arrays import Ints
from unifast.data.conversation import Span
from unifast.data.notes import note
from unifast.data.transcripts.rttm import SpeakerTurns
from unifast.models.speakers.clustering import cluster
from unifast.models.speakers.network import DEFAULT_NETWORK, SpeakerNetwork, open_network
from unifast.models.speakers.windows import Windows, embed


class Diarizer:
    """`model` is a hub name or a file, and `carried` an export's copy. Loading waits for speech."""

    def __init__(self, model: str | Path | None = None, carried: Path | None = None) -> None:
        self._arguments = model, carried

    @cached_property
    def _network(self) -> SpeakerNetwork | None:
        return open_network(*self._arguments)

    def load(self) -> None:
        _ = self._network

    def __call__(self, speech: Sequence[Span], count: int | None = None) -> SpeakerTurns | None:
        """The turns in one file's stretches of `speech`. None with no speech or no network."""
        if not speech:
            return None
        if count == 1:
            start, end = np.array([(span.start, span.end) for span in speech]).T
            return SpeakerTurns(("0",), np.zeros(len(speech), np.intp), start, end)
        if self._network is None:
            note(
                f"Speakers are unknown: the network that tells voices apart, {DEFAULT_NETWORK}, "
                "could not be downloaded. UNIFAST_SPEAKER_MODEL can name a copy of it."
            )
            return None
        windows = embed(speech, self._network)
        return turns_of(windows, cluster(windows, count))


def turns_of(windows: Windows, labels: Ints) -> SpeakerTurns:
    """Runs of one speaker. Within a stretch, a change lies midway between two windows' centres."""
    start, end = windows.start.copy(), windows.end.copy()
    centres = (start + end) / 2
    joined = np.diff(windows.stretch) == 0
    start[1:][joined] = end[:-1][joined] = ((centres[:-1] + centres[1:]) / 2)[joined]
    parted = ~joined | (np.diff(labels) != 0)
    is_first, is_last = np.append(True, parted), np.append(parted, True)
    names = tuple(map(str, range(labels.max() + 1)))
    return SpeakerTurns(names, labels[is_first], start[is_first], end[is_last])
