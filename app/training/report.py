"""The report of one run: its scores beside the baselines', and how its training went."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import hypot
from typing import Any, NamedTuple

import numpy as np
import yaml

from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.metrics import MEASURES, Metrics
from unifast.app.reports import sections
from unifast.app.reports.page import Report, name_of
from unifast.app.reports.plots import Line, Panel, Plot
from unifast.app.reports.results import Comparison
from unifast.app.reports.table import Cell, Number, Table, counted
from unifast.app.training.comparison import LINEAR, MAJORITY, MODEL, SOURCE, compared, of_source
from unifast.app.training.trial import Trial
from unifast.data.arrays import Floats
from unifast.data.conversation import Split
from unifast.data.turns import UNKNOWN

_HISTORY = {
    "loss": {"train_loss": "training", "validation_loss": "validation"},
    "weighted F1": {"validation_score": "validation"},
    "objective": {"objective": "training"},
}


class Source(NamedTuple):
    """The model that a run started from."""

    name: str
    probabilities: Floats  # for each row of the dataset, over the run's labels; NaN if unscored


def run_report(
    trial: Trial,
    metrics: Metrics,
    history: Sequence[Mapping[str, Any]] = (),
    source: Source | None = None,
) -> Report:
    """On the test split if that has labels, and else on validation."""
    name, notes = name_of(trial.dataset.corpus), list(metrics["notes"])
    if source:
        notes.append(f"The {SOURCE} is “{source.name}”.")
    if trial.settings.objective.name != "none" and trial.turns.present.sum(axis=1).max() < 2:
        notes.append("The objective did not run, as no utterance has two modalities.")
    parts: list[Table | Plot]
    if metrics["test"] or metrics["validation"]:
        split: Split = "test" if metrics["test"] else "validation"
        comparison = compared(trial, split, source.probabilities if source else None)
        if LINEAR not in comparison.methods:
            notes.append("There are no baselines, as they need labels to train on.")
        title = f"{split.title()} scores on {name}"
        finding = _finding(comparison) + _validation_gap(metrics)
        parts = [*_scores(comparison), *_history(history), _splits(trial, metrics)]
    else:
        title = f"Adapted to {name}"
        finding, shares = _unlabelled(trial, source)
        parts = [*shares, *_history(history)]
    unused = {"encoders", "tuning", "fusion", "training"} if source else {"adapting"}
    settings = yaml.safe_dump(
        trial.settings.model_dump(mode="json", exclude=unused), sort_keys=False
    )
    return Report(title, finding, parts, notes, settings)


def _finding(comparison: Comparison) -> str:
    whole = comparison.conditions[0]
    f1, accuracy = (comparison.score(name, MODEL, whole) for name in ("weighted_f1", "accuracy"))
    by_verdict: dict[str, list[str]] = {}
    for other in comparison.methods[1:]:
        lead = comparison.difference("weighted_f1", (MODEL, whole), (other, whole))
        assert isinstance(lead, Number)
        verdict = "cannot be told apart from"
        if lead.significant:
            verdict = "beats" if lead.value > 0 else "loses to"
        elif lead.margin is None and lead.value:
            verdict = "seems to beat" if lead.value > 0 else "seems to lose to"
        by_verdict.setdefault(verdict, []).append(
            f"the {other} ({replace(lead, significant=False)})"
        )
    verdicts = [f"{verdict} {' and '.join(others)}" for verdict, others in by_verdict.items()]
    tested = counted(comparison.sample.utterances, f"{comparison.split} utterance")
    finding = f"This model scores {f1} weighted F1 and {accuracy} accuracy on {tested}"
    finding += f": in weighted F1 it {', and '.join(verdicts)}." if verdicts else "."
    if isinstance(f1, Number) and f1.margin is None:
        finding += " These are all of one conversation, so others may go differently."
    if comparison.split == "validation":
        finding += " There is no labelled test split, and these utterances helped to choose the "
        finding += "model, so expect less on new data."
    return finding


def _validation_gap(metrics: Metrics) -> str:
    """A warning, where the test is 5 points and two standard errors below validation."""
    if not (metrics["validation"] and metrics["test"]):
        return ""
    splits = metrics["validation"], metrics["test"]
    validation, test = (one["accuracy"] for one in splits)
    errors = [
        (one["accuracy"] * (1 - one["accuracy"]) / one["utterances"]) ** 0.5 for one in splits
    ]
    if validation - test < max(0.05, 2 * hypot(*errors)):
        return ""
    return (
        f" Validation accuracy is {100 * validation:.1f}, well above the test's: validation may be "
        "too small, or share speakers or words with training, so believe the test."
    )


def _scores(comparison: Comparison) -> Iterator[Table | Plot]:
    whole, methods = comparison.conditions[0], comparison.methods
    caption = f"In percent, but for log loss. ECE is the calibration error. {comparison.interval}"
    if LINEAR in methods:
        caption += (
            f" The {LINEAR} is a logistic regression on each modality's features, tuned inside "
            f"the training data. The {MAJORITY} always gives the commonest label in training."
        )
    rows: list[list[Cell]] = [
        [
            method,
            *(comparison.score(name, method, whole) for name in MEASURES),
            sections.mean_cell([result.metrics["calibration_error"]]),
            sections.mean_cell([result.metrics["log_loss"]], ".3f", 1),
        ]
        for method in methods
        for result in comparison.of(method, whole)
    ]
    yield Table("Scores", caption, ["model", *MEASURES.values(), "ECE", "log loss"], rows)
    if others := methods[1:]:
        rows = [
            [other, *(comparison.difference(m, (MODEL, whole), (other, whole)) for m in MEASURES)]
            for other in others
        ]
        caption = "In points, on the same utterances. † marks an interval that excludes zero."
        yield Table("This model's lead", caption, ["over", *MEASURES.values()], rows)
    if corpora := comparison.by_corpus():
        rows = [
            [
                name,
                Number(own.sample.utterances, ","),
                own.score("accuracy", MODEL, whole),
                *(own.score("weighted_f1", method, whole) for method in methods),
            ]
            for name, own in corpora.items()
        ]
        header = ["corpus", "utterances", "accuracy", "weighted F1"]
        header += [f"{other}, weighted F1" for other in others]
        yield Table("Each corpus", "In percent, each over its own classes.", header, rows)
    as_trained = comparison.under(whole)
    yield sections.f1_by_class(as_trained, whole)
    yield sections.confusion(as_trained, MODEL, whole)
    if len(comparison.conditions) > 1:
        yield _missing_modalities(comparison)
        yield from sections.curves(comparison, LINEAR)
    yield sections.reliability(as_trained, [one for one in methods if one != MAJORITY], whole)


def _missing_modalities(comparison: Comparison) -> Table:
    methods = [method for method in (MODEL, LINEAR) if method in comparison.methods]
    header = ["condition", "accuracy", "weighted F1"]
    header += [f"{other}, weighted F1" for other in methods[1:]]
    rows: list[list[Cell]] = [
        [
            result.condition.name,
            comparison.score("accuracy", MODEL, result.condition),
            *(comparison.score("weighted_f1", one, result.condition) for one in methods),
            Number(result.metrics["unscored"], ","),
        ]
        for result in comparison.results
        if result.method == MODEL
    ]
    return Table(
        "With modalities missing",
        "In percent. At a missing rate, each modality of an utterance goes with that chance, but "
        "one stays. An utterance with no modality counts as wrong.",
        [*header, "with no modality"],
        rows,
    )


def _history(history: Sequence[Mapping[str, Any]]) -> Iterator[Plot]:
    heads: list[list[Mapping[str, Any]]] = []
    for row in history:
        if row.get("stage", "training") == "training":
            if not heads or row["epoch"] <= heads[-1][-1]["epoch"]:
                heads.append([])
            heads[-1].append(row)
    panels = []
    for y_label, columns in _HISTORY.items():
        lines = [
            Line(name, [row["epoch"] for row in known], [row[column] for row in known])
            for column, name in columns.items()
            for rows in heads
            if (known := [row for row in rows if row.get(column) is not None])
        ]
        if any(any(line.y) for line in lines):
            panels.append(Panel("epoch", y_label, lines))
    if panels:
        yield Plot("Training", "From history.csv, with a line for each head of each fold.", panels)


def _splits(trial: Trial, metrics: Metrics) -> Table:
    folds = trial.dataset.folds
    labels = {
        "train": sections.mean_cell([one["visible_train_labels"] for one in trial.heads], ",.0f", 1)
    }
    rows: list[list[Cell]] = []
    for split in ("train", "validation", "test"):
        scores = metrics.get(split) or {}
        if size := sum(len(fold[split]) for fold in folds) / len(folds):
            rows.append(
                [
                    split,
                    Number(size, ",.0f"),
                    labels.get(split, Number(scores.get("utterances", 0) / len(folds), ",.0f")),
                    *(sections.mean_cell([scores.get(one)]) for one in ("accuracy", "weighted_f1")),
                ]
            )
    caption = "Scores are in percent."
    if len(folds) > 1:
        caption += f" Counts are the mean of {len(folds)} folds."
    header = ["split", "utterances", "with a visible label", "accuracy", "weighted F1"]
    return Table("Splits", caption, header, rows)


def _unlabelled(trial: Trial, source: Source | None) -> tuple[str, list[Table]]:
    """With nothing to score against, all that can be shown is how the answers moved."""
    finding = (
        "No held-out utterance has a label, so nothing here shows how often the model is right."
    )
    as_trained = Condition("as trained", trial.settings.simulate)
    own = trial.predict("test", as_trained) or trial.predict("validation", as_trained)
    if own is None:
        return finding, []
    emotions = {MODEL: own.emotion}
    if source:
        emotions[SOURCE] = of_source(source.probabilities, own, trial.turns).emotion
    both = np.all([emotion != UNKNOWN for emotion in emotions.values()], axis=0)
    if not both.any():
        return finding, []
    rows: list[list[Cell]] = [
        [label, *(Number(100 * float(np.mean(one[both] == index))) for one in emotions.values())]
        for index, label in enumerate(trial.dataset.labels)
    ]
    held_out = counted(int(both.sum()), "held-out utterance")
    tables = [Table("Answers", f"In percent of {held_out}.", ["emotion", *emotions], rows)]
    if source:
        changed = Number(100 * float(np.mean((emotions[MODEL] != emotions[SOURCE])[both])))
        finding = f"Adapting changed the answer for {changed}% of {held_out}. {finding}"
        header = ["utterances", "count", "answer changed, %"]
        row: list[Cell] = ["held out", Number(int(both.sum()), ","), changed]
        tables.append(Table("Change", f"Against the {SOURCE}.", header, [row]))
    return finding, tables
