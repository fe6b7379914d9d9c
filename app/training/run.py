"""`unifast train`: from data to a finished run."""

from pathlib import Path

from unifast.app import run_folder
from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.metrics import Metrics, Predictions, measure
from unifast.app.files import csv_text, json_text, write_whole
from unifast.app.origin import Origin, contents_of
from unifast.app.settings import Settings
from unifast.app.training.adapting.run import adapt
from unifast.app.training.adapting.source import SourceModel
from unifast.app.training.dataset import Dataset, prepare
from unifast.app.training.fitting import History, Workspace, check_trainable
from unifast.app.training.outcome import Outcome
from unifast.app.training.report import run_report
from unifast.app.training.trial import Trial
from unifast.data.conversation import SPLITS
from unifast.data.errors import InputError
from unifast.data.joining import FeatureFiles, Paths, as_paths
from unifast.data.turns import UNKNOWN
from unifast.models.folder import save_model


def train(
    data: Paths,
    run: str | Path,
    settings: Settings,
    feature_files: FeatureFiles | None = None,
    *,
    source: str | Path | None = None,
    head: str | None = None,
    overwrite: bool = False,
) -> Metrics:
    """Train into the folder `run`. After an interruption, the same call carries on.

    `source` is a run to adapt, or "starter", and `head` names its head if that is a user's class.
    """
    paths, run, feature_files = as_paths(data), Path(run), feature_files or {}
    check_trainable(settings)
    start = SourceModel.load(source, head) if source else None
    if start and run.exists() and run.samefile(start.folder):
        raise InputError(
            f"{run}: is the model to adapt, which stays as it is; choose another --out"
        )
    inputs = [*paths, *map(Path, feature_files.values())]
    run_folder.check_destination(run, inputs, overwrite=overwrite)
    with run_folder.exclusive(run):
        # Again, as another command may have finished meanwhile.
        run_folder.check_destination(run, inputs, overwrite=overwrite)
        if start:
            outcome = adapt(start, paths, settings, feature_files)
            work = run_folder.workspace(run)
        else:
            dataset = prepare(paths, settings, feature_files)
            work = run_folder.workspace(run, settings.to_yaml(), dataset.fingerprint)
            outcome = Outcome.of(
                Trial.fit(dataset, settings, Workspace(work, run / run_folder.LOGS))
            )
        metrics = _write(
            outcome, work / "results", settings, _origin(outcome, paths, feature_files)
        )
        run_folder.publish(work, run)
    return metrics


def _write(outcome: Outcome, folder: Path, settings: Settings, origin: Origin) -> Metrics:
    trial, dataset = outcome.trial, outcome.trial.dataset
    as_trained = Condition("as trained", settings.simulate)
    test = trial.predict("test", as_trained)
    metrics: Metrics = {
        "validation": trial.measure("validation", as_trained),
        "test": test and measure(test, dataset.labels, dataset.corpus),
        "labels": dataset.labels,
        "modalities": list(trial.turns.features),
        "heads": trial.heads,
        "unreadable": dataset.unreadable,
        "notes": dataset.notes,
    }
    report = run_report(trial, metrics, trial.history, outcome.source)
    metrics["finding"] = report.finding
    save_model(folder, outcome.card, outcome.heads, trial.backend.tuned)
    for name, content in {
        run_folder.SETTINGS: settings.to_yaml(),
        run_folder.ORIGIN: origin.model_dump_json(),
        run_folder.PREDICTIONS: _predictions_csv(dataset, test),
        run_folder.HISTORY: _history_csv(trial.history),
        **report.files(),
        run_folder.METRICS: json_text(metrics),
    }.items():
        write_whole(folder / name, content)
    return metrics


def _origin(outcome: Outcome, paths: list[Path], feature_files: FeatureFiles) -> Origin:
    dataset = outcome.trial.dataset
    ids = [turn.id for turn in dataset.corpus.utterances]
    return Origin(
        paths=[path.absolute() for path in paths],
        feature_files={name: Path(file).absolute() for name, file in feature_files.items()},
        folds=[
            {split: [ids[row] for row in fold[split]] for split in SPLITS} for fold in outcome.folds
        ],
        classes=dataset.classes,
        contents=dict(zip(ids, contents_of(dataset.corpus, dataset.turns.features), strict=True)),
        inherited=list(outcome.inherited),
    )


def _history_csv(history: History) -> str:
    header = ["fold", "stage", "head", "epoch"]
    header += ["train_loss", "objective", "validation_loss", "validation_score"]
    return csv_text(header, [[row.get(name) for name in header] for row in history])


def _predictions_csv(dataset: Dataset, test: Predictions | None) -> str:
    header = ["id", "label", "emotion", *(f"p_{label}" for label in dataset.labels)]
    if test is None:
        return csv_text(header, [])
    utterances = [dataset.corpus.utterances[row] for row in test.rows]
    rows = [
        [turn.id, turn.label, *[""] * (1 + len(shares))]
        if emotion == UNKNOWN
        else [turn.id, turn.label, dataset.labels[emotion], *shares.round(6)]
        for turn, emotion, shares in zip(utterances, test.emotion, test.probabilities, strict=True)
    ]
    return csv_text(header, rows)
