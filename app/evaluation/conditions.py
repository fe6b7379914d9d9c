"""The circumstances under which a model is trained and tested."""

from dataclasses import dataclass

from unifast.data.media.augmentation import Degradation
from unifast.data.settings import SimulationSettings


@dataclass(frozen=True)
class Condition:
    name: str
    simulate: SimulationSettings
    waveform: Degradation | None = None  # of the test's sound
