"""One model's scores under one condition: the unit of every table and plot."""

from collections.abc import Sequence
from dataclasses import dataclass

from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.metrics import Metrics

_MEASURES = ("accuracy", "weighted_f1", "macro_f1", "log_loss", "calibration_error")
_COUNTS = ("utterances", "unscored", "absent_share")


@dataclass(frozen=True)
class Result:
    method: str
    objective: str
    weight: float
    seed: int
    condition: Condition
    modalities: tuple[str, ...]
    metrics: Metrics
    heads: Sequence[Metrics]

    @property
    def harms(self) -> dict[str, float]:
        """Each way in which the data was made worse, other than a choice of modalities."""
        amounts = self.condition.simulate.model_dump(exclude={"subset", "missing_in"})
        amounts["waveform"] = bool(self.condition.waveform)
        amounts["labelled_modality"] = bool(amounts["labelled_modality"])
        return {name: amount for name, amount in amounts.items() if amount}

    def record(self) -> dict[str, object]:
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
                name: sum(head[name] for head in self.heads) / len(self.heads)
                for name in ("visible_train_labels", "visible_validation_labels", "best_epoch")
            },
            **{f"f1_{label}": score for label, score in self.metrics["f1"].items()},
        }


def by_method(results: Sequence[Result]) -> dict[str, list[Result]]:
    methods = dict.fromkeys(result.method for result in results)
    return {name: [result for result in results if result.method == name] for name in methods}


def in_best_condition(results: Sequence[Result]) -> list[Result]:
    """The results of the condition that is nearest to the whole, unharmed data."""
    best = min(results, key=lambda result: (sum(result.harms.values()), -len(result.modalities)))
    return [result for result in results if result.condition == best.condition]
