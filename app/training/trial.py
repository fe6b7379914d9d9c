"""Heads fitted to a dataset's folds, and their scores under a condition."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.metrics import Metrics, Predictions, measure
from unifast.app.settings import Settings
from unifast.app.training.dataset import Dataset
from unifast.app.training.fitting import Fitted, History, Workspace, fit, fitted_to
from unifast.app.training.tuning import tune_encoders
from unifast.data.conversation import Split
from unifast.data.datamodule import ConversationDataModule
from unifast.data.simulation import simulate
from unifast.data.turns import Turns
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.model import of_fold, predict


@dataclass(frozen=True)
class FoldModel:
    """Only `validated` may be scored on validation. Without a refit, the two are one."""

    validated: Ensemble
    final: Ensemble
    heads: list[dict[str, float]]  # what each saw, and when it stopped
    history: History


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    turns: Turns
    settings: Settings
    backend: TorchBackend  # with any fine-tuned weights
    folds: Sequence[FoldModel]

    @classmethod
    def fit(cls, dataset: Dataset, settings: Settings, workspace: Workspace | None = None) -> Self:
        turns, settings = fitted_to(dataset.turns, dataset.folds, settings)
        turns, backend = tune_encoders(dataset, turns, settings)
        count, batch_size, models = len(dataset.folds), settings.training.batch_size, []
        for index, fold in enumerate(dataset.folds):
            own = of_fold(turns, backend.tuned, index, count)
            data = ConversationDataModule(own, fold, settings.simulate, settings.seed, batch_size)
            part = workspace.within(f"fold-{index + 1}") if workspace and count > 1 else workspace
            models.append(fit_fold(data, len(dataset.labels), settings, part))
            gc.collect()  # the Trainers' reference cycles still hold this fold's rows
        return cls(dataset, turns, settings, backend, models)

    @property
    def heads(self) -> list[dict[str, float]]:
        return [head for model in self.folds for head in model.heads]

    @property
    def history(self) -> History:
        numbered = enumerate(self.folds, start=1)
        return [{"fold": number, **row} for number, model in numbered for row in model.history]

    def seen(self, fold: int, split: Split, condition: Condition) -> Turns:
        """That split of one fold, as its heads get it."""
        rows = self.dataset.folds[fold][split]
        own = of_fold(self.turns, self.backend.tuned, fold, len(self.folds))[rows]
        return simulate(own, rows, split, condition.simulate, self.settings.seed)

    def predict(self, split: Split, condition: Condition) -> Predictions | None:
        """That split of every fold, each by its own heads."""
        parts = []
        for index, (fold, model) in enumerate(zip(self.dataset.folds, self.folds, strict=True)):
            if len(rows := fold[split]):
                seen = self.seen(index, split, condition)
                ensemble = model.final if split == "test" else model.validated
                parts.append((rows, seen, predict(ensemble.logits, seen)))
        return Predictions.pooled(parts) if parts else None

    def measure(self, split: Split, condition: Condition) -> Metrics | None:
        predictions = self.predict(split, condition)
        if predictions is None:
            return None
        return measure(predictions, self.dataset.labels, self.dataset.corpus)


def fit_fold(
    data: ConversationDataModule, classes: int, settings: Settings, workspace: Workspace | None
) -> FoldModel:
    plan = settings.training
    history: History = []

    def heads(stage: str, train: Turns, epochs: list[int] | None = None) -> list[Fitted]:
        fits = []
        for member in range(plan.heads):
            part = workspace and workspace.within(f"{stage}-head-{member + 1}")
            own, length = data.training_on(train), epochs[member] if epochs else None
            fits.append(fit(own, classes, settings, part, member, length))
            history.extend({"stage": stage, "head": member + 1, **row} for row in fits[-1].history)
        return fits

    fits = heads("training", data.train)
    validated = Ensemble([fitted.head for fitted in fits])
    validated.prepare(data.train)
    validated.calibrate(data.validation)
    final = validated
    if plan.refit:
        epochs = [fitted.best_epoch for fitted in fits]
        refits = heads("refitting", data.train + data.validation, epochs)
        final = Ensemble([fitted.head for fitted in refits])
        final.prepare(data.train + data.validation)
        final.calibrate_as(validated)
    seen = {
        "train_utterances": len(data.train),
        "visible_train_labels": int(data.train.labelled.sum()),
        "visible_validation_labels": int(data.validation.labelled.sum()),
        "train_absent_share": float(1 - data.train.present.mean()),
    }
    described = [{"best_epoch": one.best_epoch, "epochs": one.epochs, **seen} for one in fits]
    return FoldModel(validated, final, described, history)
