"""The report of one run: its scores, and what becomes of them as modalities go missing."""

from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.metrics import Metrics
from unifast.app.reports.comparisons import comparison_tables
from unifast.app.reports.page import render_report
from unifast.app.reports.results import Result
from unifast.app.training.trial import Trial
from unifast.data.conversation import Split

_MISSING_RATES = (0.1, 0.3, 0.5, 0.7)


def run_report(trial: Trial, metrics: Metrics) -> str:
    settings = trial.settings
    split: Split = "test" if metrics["test"] else "validation"
    modalities, how = tuple(trial.turns.features), settings.simulate
    conditions = [Condition("as trained", how)]
    if split == "test" and len(modalities) > 1 and not how.harms_modalities:
        changes: dict[str, dict[str, object]] = {
            **{f"{name} only": {"subset": (name,)} for name in modalities},
            **{f"{rate:.0%} missing": {"missing_rate": rate} for rate in _MISSING_RATES},
        }
        conditions += [
            Condition(name, how.model_copy(update={**change, "missing_in": "test"}))
            for name, change in changes.items()
        ]

    results = [
        Result(
            method=settings.objective.name,
            objective=settings.objective.name,
            weight=settings.objective.weight,
            seed=settings.seed,
            condition=condition,
            modalities=condition.simulate.subset or modalities,
            metrics=scores,
            heads=metrics["heads"],
        )
        for condition in conditions
        if (scores := trial.measure(split, condition))
    ]
    title = f"{split.title()} scores on {trial.dataset.corpus.path.resolve().name}"
    tables = comparison_tables(results, conditions)
    return render_report(title, tables, results, metrics["notes"], settings)
