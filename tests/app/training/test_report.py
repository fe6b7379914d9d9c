import json

import numpy as np
import pytest

from unifast.app.evaluation.conditions import Condition
from unifast.app.training.dataset import prepare
from unifast.app.training.report import Source, run_report
from unifast.app.training.trial import Trial


@pytest.fixture
def report(toy, quick, tmp_path, read_report, undrawn_plots):
    """Of a model fitted to the toy as it stands."""

    def report(changes=None, *, labelled=True, **options):
        settings = quick.changed({"training.epochs": 2, **(changes or {})})
        manifest, files = toy.write()
        trial = Trial.fit(prepare(manifest, settings, files), settings)
        whole = Condition("as trained", settings.simulate)
        metrics = {
            split: trial.measure(split, whole) if labelled else None
            for split in ("validation", "test")
        }
        for name, text in run_report(trial, metrics | {"notes": []}, **options).files().items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return read_report(tmp_path)

    return report


def without(toy, rows):
    """Take those rows out of both feature files."""
    manifest, files = toy.write()
    kept = np.setdiff1d(np.arange(200), rows)
    for name, file in files.items():
        np.savez(file, ids=[f"u{row}" for row in kept], values=toy.values[name][kept])
    toy.write = lambda: (manifest, files)


def test_a_runs_page_agrees_with_its_metrics_and_its_data(toy, quick, read_report):
    for row in toy.rows[160:]:
        row["label"] = row["label"].replace("glad", "calm")
    without(toy, range(190, 200))
    run = toy.train(quick)
    found, test = read_report(run), json.loads((run / "metrics.json").read_bytes())["test"]
    tables, scores = found["tables"], found["tables"]["Scores"]

    names = {"accuracy": "accuracy", "weighted F1": "weighted_f1", "macro F1": "macro_f1"}
    for column, name in names.items():
        assert scores["this model"][column]["value"] == pytest.approx(100 * test[name])
    assert f"scores {100 * test['weighted_f1']:.1f} ± " in found["finding"]
    assert "Validation accuracy is" in found["finding"]

    trained, tested = ([row["label"] for row in rows] for rows in (toy.rows[:120], toy.rows[160:]))
    commonest = max(toy.names, key=trained.count)
    assert scores["majority baseline"]["accuracy"]["value"] == 100 * tested.count(commonest) / 40

    assert test["f1"]["glad"] is None
    assert tables["F1 by class"]["glad"]["this model"] == "–"
    assert tables["F1 by class"]["calm"]["test utterances"]["value"] == tested.count("calm")
    cross = tables["Confusion: this model"]["cross"]
    unscored = 100 * tested[30:].count("cross") / tested.count("cross")
    assert cross["(no modality)"]["value"] == pytest.approx(unscored)
    assert sum(cell["value"] for cell in [*cross.values()][1:]) == pytest.approx(100)
    curve = found["plots"]["Weighted F1 against the missing rate"][0]["lines"][0]
    assert curve["y"][3] == tables["With modalities missing"]["50% missing"]["weighted F1"]["value"]


def test_a_model_is_set_beside_its_source_and_the_baselines(toy, report):
    label = [toy.names.index(row["label"]) for row in toy.rows]
    always_wrong = Source("starter", np.roll(np.eye(3, dtype=np.float32)[label], 1, axis=1))
    history = [
        {"epoch": epoch, "train_loss": loss, "objective": 0.0, "validation_loss": None}
        for epoch, loss in ((1, 0.9), (2, 0.7), (1, 0.8))
    ]
    found = report({"training.epochs": 6}, source=always_wrong, history=history)
    assert found["tables"]["Scores"]["source model"]["accuracy"]["value"] == 0
    assert found["tables"]["Scores"]["linear baseline"]["accuracy"]["value"] > 95
    assert "beats the source model (+" in found["finding"]
    assert "cannot be told apart from the linear baseline" in found["finding"]
    assert "Validation" not in found["finding"]
    (loss,) = found["plots"]["Training"]
    assert [line["y"] for line in loss["lines"]] == [[0.9, 0.7], [0.8]]


def test_with_no_labels_it_says_how_the_answers_moved(report):
    all_calm = Source("starter", np.eye(3, dtype=np.float32)[[0] * 200])
    found = report(labelled=False, source=all_calm)
    calm = found["tables"]["Answers"]["calm"]
    assert calm["source model"]["value"] == 100
    assert f"the answer for {100 - calm['this model']['value']:.1f}% of 40" in found["finding"]


def test_a_run_with_no_test_split_speaks_of_validation(toy, report):
    for row in toy.rows[160:]:
        row["split"] = "train"
    found = report({"data.modalities": ["audio"]})
    assert "on 40 validation utterances" in found["finding"]
    assert "test" not in json.dumps([found["tables"], found["captions"]])
    assert "The objective did not run" in found["notes"][0]


def test_one_test_conversation_proves_nothing(toy, report):
    for row in toy.rows[160:]:
        row["conversation"] = "only"
    found = report({"data.modalities": ["audio"]})
    assert "seems to beat" in found["finding"]
    assert "margin" not in json.dumps(found["tables"])
    assert "There is no interval" in found["captions"]["Scores"]
