"""Test scores of a config and of its parts, from one training a seed.

Usage: python benchmarks/accuracy.py DATA [--features M=FILE] [--set KEY=VALUE] [--seeds N]
"""

import argparse
import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np

from unifast.app.evaluation.baselines import LinearBaseline, MajorityBaseline
from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.metrics import Predictions, measure
from unifast.app.settings import Settings, settings_for
from unifast.app.training.dataset import Dataset, prepare
from unifast.app.training.trial import Trial
from unifast.data.datamodule import ConversationDataModule
from unifast.data.turns import Turns
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.model import predict

MEASURES = ("accuracy", "weighted_f1", "macro_f1", "calibration_error")
Row = tuple[str, Turns, np.ndarray]  # a name, test turns and their probabilities


def fold_rows(trial: Trial, fold: int, extras: list[str]) -> Iterator[Row]:
    settings, classes = trial.settings, len(trial.dataset.labels)
    test = trial.seen(fold, "test", Condition("as trained", settings.simulate))
    model = trial.folds[fold].final
    networks = Ensemble(model.members)  # not prepared, so with no discriminant or temperature
    for name, ensemble in (("model", model), ("networks", networks)):
        yield name, test, predict(ensemble.logits, test)
        for modality in test.features:
            alone = test.keeping([modality])
            yield f"{name}, {modality} alone", alone, predict(ensemble.logits, alone)

    split = trial.dataset.folds[fold]
    data = ConversationDataModule(trial.turns, split, settings.simulate, settings.seed, 2)
    if "baselines" in extras:
        refit = settings.training.refit
        linear = LinearBaseline.fit(data.train, data.validation, classes, refit=refit)
        yield "linear", test, linear.probabilities(test)
        yield "majority", test, MajorityBaseline.fit([data.train], classes).probabilities(test)
    if "speakers" in extras:
        heads = deepcopy(model.members)
        heads[0].settings = heads[0].settings.model_copy(update={"speaker_baseline": True})
        own = Ensemble(heads)
        own.prepare(data.train + data.validation if settings.training.refit else data.train)
        own.calibrate_as(model)
        # Each speaker's turns of one emotion, taken for a speaker of their own.
        constant = replace(test, speaker=test.speaker * classes + test.label)
        yield "speaker baseline", test, predict(own.logits, test)
        yield "speaker baseline, one emotion each", test, predict(own.logits, constant)


def scores(dataset: Dataset, settings: Settings, extras: list[str]) -> dict[str, dict]:
    """Each row's metrics, on the pooled test parts of the folds."""
    started = time.process_time()
    trial = Trial.fit(dataset, settings)
    seconds = time.process_time() - started
    parts: dict[str, list] = {}
    for index, fold in enumerate(dataset.folds):
        for name, turns, probabilities in fold_rows(trial, index, extras):
            parts.setdefault(name, []).append((fold["test"], turns, probabilities))
    found = {
        name: measure(Predictions.pooled(each), dataset.labels, dataset.corpus)
        for name, each in parts.items()
    }
    found["model"]["cpu_seconds"] = seconds
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--features", action="append", default=[])
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--also", nargs="*", choices=["baselines", "speakers"], default=[])
    arguments = parser.parse_args()

    settings = settings_for(arguments.data, None, arguments.set)
    dataset = prepare(arguments.data, settings, dict(f.split("=", 1) for f in arguments.features))
    runs = [
        scores(dataset, settings.changed({"seed": seed}), arguments.also)
        for seed in range(arguments.seeds)
    ]
    print("| row |", " | ".join(MEASURES), "|\n|" + " --- |" * (1 + len(MEASURES)))
    for name in runs[0]:
        columns = 100 * np.array([[run[name][key] for run in runs] for key in MEASURES])
        spread = columns.std(axis=1, ddof=min(1, len(runs) - 1))
        cells = [f"{m:.1f} ± {s:.1f}" for m, s in zip(columns.mean(axis=1), spread, strict=True)]
        print(f"| {name} |", " | ".join(cells), "|")
    print(f"\n{np.mean([run['model']['cpu_seconds'] for run in runs]):.0f} CPU-seconds a training")


if __name__ == "__main__":
    main()
