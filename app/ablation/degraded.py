"""The test's sound, encoded again after noise or a telephone line."""

from collections.abc import Sequence

from unifast.app.evaluation.conditions import Condition
from unifast.app.training.dataset import Dataset
from unifast.data.arrays import Floats
from unifast.data.cache import FeatureCache
from unifast.data.turns import Turns
from unifast.models.encoders.audio import DegradedAudioEncoder
from unifast.models.encoders.base import Backend
from unifast.models.encoders.extraction import extract


def degraded_audio(
    dataset: Dataset, turns: Turns, conditions: Sequence[Condition], backend: Backend
) -> dict[str, Floats]:
    """The audio features of `turns` under each degradation that `conditions` name."""
    rows = sorted({row for fold in dataset.folds for row in fold["test"]})
    tested = [dataset.corpus.utterances[row] for row in rows]
    features = {}
    for how in {condition.waveform for condition in conditions if condition.waveform}:
        encoder = DegradedAudioEncoder(dataset.encoders.audio, backend, how)
        features[str(how)] = values = turns.features["audio"].copy()
        if (heard := extract(encoder, tested, FeatureCache()).features).present.any():
            values[rows] = heard.values
    return features
