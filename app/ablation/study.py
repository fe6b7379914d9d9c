"""The comparison itself: search each method's weight on validation, then run every seed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from unifast.app.ablation.cells import Cell, CellRunner, Outcome
from unifast.app.ablation.grid import Grid
from unifast.app.ablation.scale import weight_scales
from unifast.app.evaluation.conditions import Condition
from unifast.app.reports.comparisons import BASELINE
from unifast.app.reports.results import Result
from unifast.app.settings import Settings
from unifast.data.settings import SimulationSettings
from unifast.models.settings import ObjectiveSettings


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

    def run(self, conditions: Sequence[Condition]) -> list[Result]:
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
        runs = [(arm, weight, seed) for seed in seeds for arm, weight in chosen.items()]
        modalities = self.runner.dataset.turns.features
        return [
            Result(
                method=arm.method,
                objective=self.grid.methods[arm.method].name,
                weight=weight,
                seed=seed,
                condition=condition,
                modalities=tuple(condition.simulate.subset or modalities),
                metrics=metrics,
                heads=outcome["heads"],
            )
            for (arm, weight, seed), outcome in self._outcomes(runs, "seeds").items()
            for condition, metrics in zip(arm.conditions, outcome["tests"], strict=True)
        ]

    def _choose_weights(self, arms: Sequence[Arm]) -> dict[Arm, float]:
        scales = weight_scales(self.grid.methods, self.runner.dataset, self.settings)
        weights = self.grid.weights or (self.settings.objective.weight,)
        runs = [
            (arm, float(f"{scales[arm.method] * weight:.3g}"), self.settings.seed)
            for arm in arms
            for weight in ((0,) if arm.method == BASELINE else weights)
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
        objective = self.grid.methods[arm.method].objective(weight)
        if len(arm.training.subset or self.runner.dataset.turns.features) < 2:
            objective = ObjectiveSettings(name=BASELINE, weight=0)  # one view has no pair
        changes = {"objective": objective, "simulate": arm.training, "seed": seed}
        return Cell(self.settings.model_copy(update=changes), arm.conditions)


def _in_training(simulate: SimulationSettings) -> SimulationSettings:
    """The part of a condition that training sees."""
    if simulate.missing_in == "all":
        return simulate
    of_labels = {"hidden_labels", "corrupted_labels", "labelled_modality"}
    return SimulationSettings(**simulate.model_dump(include=of_labels))
