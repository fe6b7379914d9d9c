import csv
import shutil

import numpy as np
import pytest
from safetensors.torch import load_file

from unifast import InputError, Scorer
from unifast.app.evaluation.run import evaluate
from unifast.app.export.run import export
from unifast.app.training import train
from unifast.app.training.dataset import prepare
from unifast.app.training.tuning import tune_encoders
from unifast.data.simulation import simulate

pytestmark = pytest.mark.usefixtures("undrawn_plots")

LINES = {"glad": "What a lovely {}!", "cross": "I hate this awful {}."}
THINGS = ["day", "house", "song", "plan", "meal", "trip", "film", "town", "game", "room"]


@pytest.fixture
def rows():
    return [
        {"speaker": f"s{n}", "text": f"{line.format(thing)} {n}", "label": label}
        for n in range(6)
        for thing in THINGS
        for label, line in LINES.items()
    ]


@pytest.fixture
def tuning(quick):
    plan = {"layers": {"text": 1}, "epochs": 1, "learning_rate": 0.001}
    return quick.changed({"tuning": plan, "encoders.text.layers": [1, 2], "training.epochs": 2})


def tuned_features(manifest, settings):
    dataset = prepare(manifest, settings, {})
    return dataset, tune_encoders(dataset, dataset.turns, settings)[0].features["text"]


def test_only_the_top_layers_change(rows, write_manifest, tuning):
    dataset, after = tuned_features(write_manifest(rows), tuning)
    (lower, upper), (new_lower, new_upper) = (
        np.hsplit(values, 2) for values in (dataset.turns.features["text"], after)
    )
    np.testing.assert_allclose(new_lower, lower, atol=1e-5)

    def separation(values):
        glad, cross = (values[dataset.turns.label == number] for number in (0, 1))
        return np.linalg.norm(glad.mean(0) - cross.mean(0)) / np.linalg.norm(glad.std(0))

    assert separation(new_upper) > 1.2 * separation(upper)


def test_hidden_and_test_labels_reach_no_encoder(rows, write_manifest, tuning):
    settings = tuning.changed({"simulate.hidden_labels": 0.5})
    dataset, before = tuned_features(write_manifest(rows), settings)
    (fold,) = dataset.folds
    visible = [
        row
        for split in ("train", "validation")
        for part in [fold[split]]
        for row in part[simulate(dataset.turns[part], part, split, settings.simulate, 0).labelled]
    ]

    def after_flipping(numbers):
        for row in numbers:
            rows[row]["label"] = "glad" if rows[row]["label"] == "cross" else "cross"
        return tuned_features(write_manifest(rows), settings)[1]

    np.testing.assert_allclose(after_flipping({*range(len(rows))} - {*visible}), before, atol=1e-5)
    assert abs(after_flipping(visible[:5]) - before).max() > 1e-3


def test_each_fold_keeps_its_encoder_through_saving_and_export(
    rows, write_manifest, tuning, tmp_path, monkeypatch
):
    manifest, run = write_manifest(rows), tmp_path / "run"
    monkeypatch.setenv("UNIFAST_CACHE", str(tmp_path / "cache"))
    metrics = train(manifest, run, tuning.changed({"data.folds": 2}))
    shutil.rmtree(tmp_path / "cache")
    first, second = (load_file(run / f"text-{number}.safetensors") for number in (1, 2))
    assert any((first[name] != second[name]).any() for name in first)
    assert evaluate(run)["log_loss"] == pytest.approx(metrics["test"]["log_loss"], rel=1e-3)

    export(run, tmp_path / "exported")
    ours, theirs = (
        [turn.probabilities["glad"] for turn in Scorer.load(folder).score(manifest).utterances]
        for folder in (run, tmp_path / "exported")
    )
    assert theirs == pytest.approx(ours, abs=1e-3)

    (run / "text-2.safetensors").write_bytes(b"lost")
    with pytest.raises(InputError, match=r"text-2\.safetensors: damaged"):
        Scorer.load(run).score(manifest)


def test_voice_and_face_encoders_tune_too(synthetic, quick, trained, tmp_path):
    settings = quick.changed({"tuning": {"layers": {"audio": 1, "visual": 1}, "epochs": 1}})
    assert train(synthetic, tmp_path, settings)["test"]["accuracy"] > 0.8
    ours, frozen = (
        next(csv.DictReader((run / "predictions.csv").read_text().splitlines()))
        for run in (tmp_path, trained)
    )
    assert ours["p_happy"] != frozen["p_happy"]


@pytest.mark.parametrize(
    ("layers", "message"),
    [({"text": 3}, "runs 2 layers"), ({"audio": 1}, "no encoder reads audio")],
)
def test_layers_that_are_not_there_are_refused(rows, write_manifest, tuning, layers, message):
    with pytest.raises(InputError, match=message):
        tuned_features(write_manifest(rows), tuning.changed({"tuning.layers": layers}))
