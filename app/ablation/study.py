"""The comparison itself: search each method's weight on validation, then run every seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from unifast.app.ablation.cells import Cell, CellRunner, Outcome
from unifast.app.ablation.grid import BASELINE, Grid, Method
from unifast.app.ablation.scale import weight_scales
from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.intervals import Sample
from unifast.app.evaluation.metrics import Metrics
from unifast.app.reports.results import Result
from unifast.app.settings import Settings
from unifast.data.conversation import MODALITIES
from unifast.data.settings import SimulationSettings

_MEASURES = ("accuracy", "weighted_f1", "macro_f1", "log_loss", "calibration_error")
_COUNTS = ("utterances", "unscored", "absent_share")


@dataclass(frozen=True)
class Run(Result):
    """`objective` and `weight` are those that ran."""

    objective: str
    weight: float
    heads: Sequence[Metrics]
    is_baseline_again: bool  # its objective had no pair of modalities, and nothing else differs

    def record(self) -> dict[str, Any]:
        """A row of `results.csv`."""
        return {
            "objective": self.objective,
            "weight": self.weight,
            "seed": self.seed,
            "method": self.method,
            "condition": self.condition.name,
            "modalities": "+".join(self.modalities),
            **self.condition.simulate.model_dump(exclude={"subset"}),
            "waveform": self.condition.waveform,
            **{name: self.metrics[name] for name in (*_MEASURES, *_COUNTS)},
            **{
                name: fmean(head[name] for head in self.heads)
                for name in ("visible_train_labels", "visible_validation_labels", "best_epoch")
            },
            **{f"f1_{label}": score for label, score in self.metrics["f1"].items()},
            **{
                f"{name}_on_{corpus}": scores[name]
                for corpus, scores in self.metrics["by_corpus"].items()
                for name in ("accuracy", "weighted_f1", "macro_f1")
            },
        }


@dataclass(frozen=True)
class Arm:
    """One method with the conditions that share a training."""

    method: str
    training: SimulationSettings
    conditions: tuple[Condition, ...]

    @property
    def title(self) -> str:
        return "; ".join(condition.name for condition in self.conditions)


@dataclass
class Study:
    grid: Grid
    settings: Settings
    runner: CellRunner
    search: list[dict[str, object]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    @cached_property
    def sample(self) -> Sample:
        dataset = self.runner.dataset
        rows = np.sort(np.concatenate([fold["test"] for fold in dataset.folds]))
        return Sample.of(dataset.corpus, rows, dataset.turns.label[rows], len(dataset.labels))

    def run(self, conditions: Sequence[Condition]) -> list[Run]:
        """In the grid's order of conditions and methods."""
        groups: defaultdict[SimulationSettings, list[Condition]] = defaultdict(list)
        for condition in conditions:
            groups[_in_training(condition.simulate)].append(condition)
        arms = [
            Arm(method, training, tuple(group))
            for method in self.grid.methods
            for training, group in groups.items()
        ]
        seeds = range(self.settings.seed, self.settings.seed + self.grid.seeds)
        chosen = self._choose_weights(arms)
        planned = [(arm, weight, seed) for seed in seeds for arm, weight in chosen.items()]
        modalities, methods = self.runner.dataset.turns.features, self.grid.methods
        runs = [
            Run(
                method=arm.method,
                seed=seed,
                condition=condition,
                modalities=tuple(condition.simulate.subset or modalities),
                metrics=metrics,
                emotion=np.array(emotion),
                objective=self._method(arm).name,
                weight=weight,
                heads=outcome["heads"],
                is_baseline_again=methods[arm.method] != self._method(arm) == methods[BASELINE],
            )
            for (arm, weight, seed), outcome in self._outcomes(planned, "seeds").items()
            for condition, metrics, emotion in zip(
                arm.conditions, outcome["tests"], outcome["emotions"], strict=True
            )
        ]
        return sorted(
            runs, key=lambda run: (conditions.index(run.condition), [*methods].index(run.method))
        )

    def _choose_weights(self, arms: Sequence[Arm]) -> dict[Arm, float]:
        scales = weight_scales(self.grid.methods, self.runner.dataset, self.settings)
        weights = self.grid.weights or (self.settings.objective.weight,)
        runs = [
            (arm, float(f"{scales[arm.method] * weight:.3g}"), self.settings.seed)
            for arm in arms
            for weight in ((0,) if self._method(arm).name == BASELINE else weights)
        ]
        losses: defaultdict[Arm, dict[float, float]] = defaultdict(dict)
        for (arm, weight, _), outcome in self._outcomes(runs, "weights").items():
            losses[arm][weight] = outcome["validation"]["log_loss"]
        chosen = {arm: min(tried, key=tried.__getitem__) for arm, tried in losses.items()}
        self.search = [
            {
                "method": arm.method,
                "conditions": arm.title,
                "weight": weight,
                "validation_log_loss": loss,
                "chosen": weight == chosen[arm],
            }
            for arm, tried in losses.items()
            for weight, loss in tried.items()
        ]
        return chosen

    def _outcomes(
        self, runs: Sequence[tuple[Arm, float, int]], stage: str
    ) -> dict[tuple[Arm, float, int], Outcome]:
        """Those that succeeded. The others join `failures`."""
        cells = {run: self._cell(*run) for run in runs}
        outcomes = self.runner.run(list(cells.values()), stage)
        succeeded = {}
        for (arm, weight, seed), cell in cells.items():
            if error := outcomes[cell.identity].get("error"):
                run = f"{arm.method}, weight {weight:g}, seed {seed} ({arm.title})"
                self.failures.append(f"Failed: {run}: {error}")
            else:
                succeeded[arm, weight, seed] = outcomes[cell.identity]
        return succeeded

    def _cell(self, arm: Arm, weight: float, seed: int) -> Cell:
        settings = self._method(arm).applied(self.settings, weight)
        changes = {"simulate": arm.training, "seed": seed}
        return Cell(settings.model_copy(update=changes), arm.conditions)

    def _method(self, arm: Arm) -> Method:
        """As it runs: with no objective where no training utterance has two modalities."""
        method, dataset = self.grid.methods[arm.method], self.runner.dataset
        paired = dataset.turns.keeping(arm.training.subset or MODALITIES).present.sum(axis=1) > 1
        if arm.training.missing_rate < 1 and any(paired[f["train"]].any() for f in dataset.folds):
            return method
        return Method(name=BASELINE, settings=method.settings)


def _in_training(simulate: SimulationSettings) -> SimulationSettings:
    """The part of a condition that training sees."""
    if simulate.missing_in == "all":
        return simulate
    of_labels = {"hidden_labels", "corrupted_labels", "labelled_modality"}
    return SimulationSettings(**simulate.model_dump(include=of_labels))
