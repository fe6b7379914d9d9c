"""Heads fitted to a dataset's folds, and their scores under a condition."""

import gc
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from unifast.app.dataset import Dataset
from unifast.app.fitting import fit, fitted_to
from unifast.app.metrics import Metrics, Predictions, measure
from unifast.app.settings import Settings
from unifast.app.tuning import tune_encoders
from unifast.data.conversation import Split
from unifast.data.settings import SimulationSettings
from unifast.data.simulation import simulate
from unifast.data.turns import Turns
from unifast.models.encoders.degraded import Degradation
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.model import of_fold, predict

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Condition:
    name: str
    simulate: SimulationSettings
    waveform: Degradation | None = None  # of the test's sound


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    turns: Turns
    settings: Settings
    backend: TorchBackend  # with any fine-tuned weights
    ensembles: Sequence[Ensemble]  # by fold
    heads: Sequence[dict[str, float]]  # what each saw, and when it stopped

    @classmethod
    def fit(cls, dataset: Dataset, settings: Settings, checkpoints: Path | None = None) -> Self:
        turns, settings = fitted_to(dataset.turns, dataset.folds, settings)
        turns, backend = tune_encoders(dataset, turns, settings)
        members, classes = settings.training.heads, len(dataset.labels)
        ensembles, described = [], []
        for index, fold in enumerate(dataset.folds):
            own, heads = of_fold(turns, backend.tuned, index, len(dataset.folds)), []
            for member in range(members):
                number = index * members + member + 1
                checkpoint = checkpoints / f"{number}.ckpt" if checkpoints else None
                if checkpoint:
                    log.info("Training head %d of %d.", number, len(dataset.folds) * members)
                gc.collect()  # the last Trainer's reference cycles still hold its data
                fitted = fit(own, fold, classes, settings, checkpoint, member)
                heads.append(fitted.head)
                described.append(fitted.describe())
            ensembles.append(Ensemble(heads))
            ensembles[-1].calibrate(fitted.data.validation)
        return cls(dataset, turns, settings, backend, ensembles, described)

    def predict(self, split: Split, condition: Condition) -> Predictions | None:
        """That split of every fold, each by its own heads."""
        parts, folds = [], self.dataset.folds
        for index, (fold, ensemble) in enumerate(zip(folds, self.ensembles, strict=True)):
            if len(rows := fold[split]):
                own = of_fold(self.turns, self.backend.tuned, index, len(folds))[rows]
                seen = simulate(own, rows, split, condition.simulate, self.settings.seed)
                parts.append((rows, seen, predict(ensemble.logits, seen)))
        return Predictions.pooled(parts) if parts else None

    def measure(self, split: Split, condition: Condition) -> Metrics | None:
        predictions = self.predict(split, condition)
        if predictions is None:
            return None
        return measure(predictions, self.dataset.labels, self.dataset.corpus)
