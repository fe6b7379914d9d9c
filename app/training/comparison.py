"""A run's answers beside those of its source model, and of baselines fitted to its folds."""

from collections.abc import Sequence
from dataclasses import replace

from unifast.app.evaluation.baselines import LinearBaseline, MajorityBaseline
from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.intervals import Sample
from unifast.app.evaluation.metrics import Predictions, measure
from unifast.app.reports.results import Comparison, Result
from unifast.app.training.trial import Trial
from unifast.data.arrays import Floats, Ints
from unifast.data.conversation import Split
from unifast.data.turns import Turns

MODEL, SOURCE = "this model", "source model"
LINEAR, MAJORITY = "linear baseline", "majority baseline"

_MISSING_RATES = (0.1, 0.3, 0.5, 0.7)


def compared(trial: Trial, split: Split, source: Floats | None) -> Comparison:
    """`source` is the source model's probabilities, for each row of the dataset."""
    dataset, conditions = trial.dataset, _conditions(trial)
    as_trained = conditions[0]
    answers = {(MODEL, one): found for one in conditions if (found := trial.predict(split, one))}
    own = answers[MODEL, as_trained]
    if source is not None and not trial.settings.simulate.harms_modalities:
        answers[SOURCE, as_trained] = of_source(source, own, trial.turns)
    answers |= _of_baselines(trial, split, conditions)
    results = [
        Result(
            method,
            trial.settings.seed,
            condition,
            condition.simulate.subset or tuple(trial.turns.features),
            scores,
            predictions.emotion,
        )
        for (method, condition), predictions in answers.items()
        if (scores := measure(predictions, dataset.labels, dataset.corpus))
    ]
    sample = Sample.of(dataset.corpus, own.rows, own.label, len(dataset.labels))
    return Comparison(results, sample, split)


def _conditions(trial: Trial) -> list[Condition]:
    simulate, changes = trial.settings.simulate, dict[str, dict[str, object]]()
    if len(trial.turns.features) > 1 and not simulate.harms_modalities:
        changes |= {f"{name} only": {"subset": (name,)} for name in trial.turns.features}
        changes |= {f"{rate:.0%} missing": {"missing_rate": rate} for rate in _MISSING_RATES}
    return [
        Condition("as trained", simulate),
        *(
            Condition(name, simulate.model_copy(update={**change, "missing_in": "all"}))
            for name, change in changes.items()
        ),
    ]


def of_source(source: Floats, own: Predictions, turns: Turns) -> Predictions:
    within = replace(turns, features={})[own.rows].within_corpus(source[own.rows])
    return replace(own, probabilities=within)


def _of_baselines(
    trial: Trial, split: Split, conditions: Sequence[Condition]
) -> dict[tuple[str, Condition], Predictions]:
    """Fitted to each fold, on just the labels and modalities that its heads saw."""
    as_trained, classes = conditions[0], len(trial.dataset.labels)
    refit = split == "test" and trial.settings.training.refit
    parts: dict[tuple[str, Condition], list[tuple[Ints, Turns, Floats]]] = {}
    for index, fold in enumerate(trial.dataset.folds):
        train = trial.seen(index, "train", as_trained)
        validation = trial.seen(index, "validation", as_trained)
        if not (train.labelled & train.usable).any():
            return {}
        if modality := trial.settings.simulate.labelled_modality:
            train, validation = train.keeping([modality]), validation.keeping([modality])
        linear = LinearBaseline.fit(train, validation, classes, refit=refit)
        majority = MajorityBaseline.fit([train, validation] if refit else [train], classes)
        for condition in conditions:
            seen = trial.seen(index, split, condition)
            answers = {LINEAR: linear.probabilities(seen)}
            if condition == as_trained:
                answers[MAJORITY] = majority.probabilities(seen)
            for method, probabilities in answers.items():
                part = (fold[split], replace(seen, features={}), probabilities)
                parts.setdefault((method, condition), []).append(part)
    return {key: Predictions.pooled(folds) for key, folds in parts.items()}
