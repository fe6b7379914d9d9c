"""Heads fitted to a dataset's folds, and their scores under a condition."""

import gc
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from unifast.app.dataset import Dataset
from unifast.app.fitting import fitted_to
from unifast.app.metrics import Metrics, Predictions, measure
from unifast.app.rounds import FoldModel, fit_fold
from unifast.app.settings import Settings
from unifast.app.tuning import tune_encoders
from unifast.data.conversation import Split
from unifast.data.datamodule import ConversationDataModule
from unifast.data.settings import SimulationSettings
from unifast.data.simulation import simulate
from unifast.data.turns import Turns
from unifast.models.encoders.degraded import Degradation
from unifast.models.encoders.torch_backend import TorchBackend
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
    folds: Sequence[FoldModel]

    @classmethod
    def fit(cls, dataset: Dataset, settings: Settings, checkpoints: Path | None = None) -> Self:
        turns, settings = fitted_to(dataset.turns, dataset.folds, settings)
        turns, backend = tune_encoders(dataset, turns, settings)
        count, batch_size, models = len(dataset.folds), settings.training.batch_size, []
        for index, fold in enumerate(dataset.folds):
            if checkpoints and count > 1:
                log.info("Fold %d of %d.", index + 1, count)
            own = of_fold(turns, backend.tuned, index, count)
            data = ConversationDataModule(own, fold, settings.simulate, settings.seed, batch_size)
            folder = checkpoints and checkpoints / f"fold-{index + 1}"
            models.append(fit_fold(data, len(dataset.labels), settings, folder))
            gc.collect()  # the Trainers' reference cycles still hold this fold's rows
        return cls(dataset, turns, settings, backend, models)

    @property
    def heads(self) -> list[dict[str, float]]:
        return [head for model in self.folds for head in model.heads]

    def predict(self, split: Split, condition: Condition) -> Predictions | None:
        """That split of every fold, each by its own heads."""
        parts, folds = [], self.dataset.folds
        for index, (fold, model) in enumerate(zip(folds, self.folds, strict=True)):
            if len(rows := fold[split]):
                own = of_fold(self.turns, self.backend.tuned, index, len(folds))[rows]
                seen = simulate(own, rows, split, condition.simulate, self.settings.seed)
                ensemble = model.final if split == "test" else model.validated
                parts.append((rows, seen, predict(ensemble.logits, seen)))
        return Predictions.pooled(parts) if parts else None

    def measure(self, split: Split, condition: Condition) -> Metrics | None:
        predictions = self.predict(split, condition)
        if predictions is None:
            return None
        return measure(predictions, self.dataset.labels, self.dataset.corpus)
