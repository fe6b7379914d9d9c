import csv
import json
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from unifast import InputError, Scorer
from unifast.app.evaluation.run import evaluate
from unifast.app.run_folder import exclusive
from unifast.app.training import train
from unifast.app.training.dataset import prepare
from unifast.data.batch import Batch
from unifast.data.progress import listening
from unifast.data.simulation import simulate
from unifast.data.turns import Turns
from unifast.models.folder import read_card
from unifast.models.fusion.heads import build_head
from unifast.models.module import EmotionModule

pytestmark = pytest.mark.usefixtures("undrawn_plots")


def metrics(run):
    return json.loads((run / "metrics.json").read_text())


def predictions(run):
    with (run / "predictions.csv").open(newline="") as file:
        return [{**row, "label": None} for row in csv.DictReader(file)]


def history(run):
    with (run / "history.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def next_label(toy, row):
    toy.rows[row]["label"] = toy.names[toy.names.index(toy.rows[row]["label"]) - 1]


def simulated(toy, rows, split, settings):
    """What the simulation leaves of those rows of the toy corpus."""
    zeros = np.zeros(200, int)
    turns = Turns(toy.values, np.ones((200, 2), bool), zeros, zeros, zeros)
    return simulate(turns[rows], rows, split, settings.simulate, settings.seed)


def test_the_synthetic_corpus_is_learnt_from_three_raw_modalities(trained):
    result = metrics(trained)
    assert result["modalities"] == ["text", "audio", "visual"]
    assert result["test"]["absent_share"] == 0
    assert read_card(trained).languages == ("en",)
    assert result["test"]["accuracy"] > 0.8
    assert set(result["test"]["by_kind"]) == {"improvised", "scripted"}
    assert list(predictions(trained)[0])[:4] == ["id", "label", "emotion", "p_happy"]


@pytest.fixture
def every_round(quick):
    return quick.changed({"training": {"refit": True, "epochs": 4}})


def test_test_labels_change_no_prediction(toy, every_round):
    before = toy.train(every_round, "before")
    for row in range(160, 200):
        next_label(toy, row)
    after = toy.train(every_round, "after")
    assert predictions(after) == predictions(before)
    assert metrics(after)["test"]["accuracy"] < 0.2 < 0.8 < metrics(before)["test"]["accuracy"]


def test_hidden_labels_change_no_prediction_but_a_visible_one_does(toy, every_round):
    settings = every_round.changed({"simulate.hidden_labels": 0.5})
    before = toy.train(settings, "before")
    parts = {"train": np.arange(120), "validation": np.arange(120, 160)}
    visible = np.concatenate([simulated(toy, r, s, settings).labelled for s, r in parts.items()])
    for row in np.flatnonzero(~visible):
        next_label(toy, row)
    assert predictions(toy.train(settings, "hidden")) == predictions(before)
    assert metrics(before)["heads"][0]["visible_train_labels"] == 60

    next_label(toy, np.flatnonzero(visible)[0])
    assert predictions(toy.train(settings, "visible")) != predictions(before)


def test_a_refit_learns_from_validation_and_is_not_scored_on_it(toy, quick):
    for values in toy.values.values():
        values[:120, 1:] = np.random.default_rng(1).normal(size=values[:120, 1:].shape)
        values[:120, 0] = 0
    settings = quick.changed({"training.patience": 20})
    plain = metrics(toy.train(settings, "plain"))
    refitted = toy.train(settings.changed({"training.refit": True}), "refitted")
    assert metrics(refitted)["validation"] == plain["validation"]
    assert metrics(refitted)["test"]["accuracy"] > plain["test"]["accuracy"] + 0.2
    assert evaluate(refitted)["log_loss"] == pytest.approx(metrics(refitted)["test"]["log_loss"])


def test_the_values_of_an_absent_modality_change_no_prediction(toy, quick):
    settings = quick.changed({"simulate.missing_rate": 0.4})
    before = toy.train(settings, "before")
    present = simulated(toy, np.arange(200), "test", settings).present
    for index, values in enumerate(toy.values.values()):
        values[~present[:, index]] = 1e6
    assert predictions(toy.train(settings, "after")) == predictions(before)
    assert metrics(before)["test"]["absent_share"] == pytest.approx(1 - present[160:].mean())


def test_unlabelled_utterances_feed_the_regulariser(toy, quick):
    for row in toy.rows[:60]:
        row["label"] = ""
    manifest, files = toy.write()
    turns = prepare(manifest, quick, files).turns[:60]
    pull = {}
    for name in ("none", "unifast"):
        head = build_head(turns.widths, 3, quick.fusion)
        head.prepare(turns)
        objective = quick.changed({"objective.name": name}).objective
        EmotionModule(head, objective, quick.training, 0).training_step(Batch.of(turns)).backward()
        pull[name] = head.projections[0][1].weight.grad.abs().sum()
    assert pull["none"] == 0 < pull["unifast"]


def test_an_interrupted_run_resumes_to_the_same_result(toy, quick, monkeypatch):
    unbroken = toy.train(quick, "unbroken")
    epochs, start = [], EmotionModule.on_train_epoch_start

    def fail_once(module):
        epochs.append(module.current_epoch)
        if len(epochs) == 4:
            raise OSError("power cut")
        start(module)

    monkeypatch.setattr(EmotionModule, "on_train_epoch_start", fail_once)
    with pytest.raises(OSError, match="power cut"):
        toy.train(quick)
    resumed = toy.train(quick)
    assert predictions(resumed) == predictions(unbroken)
    assert history(resumed) == history(unbroken)
    assert epochs == [0, 1, 2, 3, 3, 4, 5]


def test_a_terminated_run_does_not_exit_as_a_success(toy, quick, monkeypatch):
    monkeypatch.setattr(
        EmotionModule, "on_train_epoch_start", lambda _: signal.raise_signal(signal.SIGTERM)
    )
    with pytest.raises(SystemExit) as stop:
        toy.train(quick)
    assert stop.value.code == 143


def test_training_stops_when_validation_stops_improving(toy, quick):
    for row in range(120, 160):
        next_label(toy, row)
    run = toy.train(quick.changed({"training.epochs": 50, "training.patience": 2}))
    (fold,) = metrics(run)["heads"]
    assert fold["epochs"] == fold["best_epoch"] + 2 < 50


def test_a_finished_run_is_replaced_only_when_asked_and_only_by_a_whole_one(toy, quick):
    run = toy.train(quick)
    before = predictions(run)
    with pytest.raises(InputError, match="holds a finished run"):
        toy.train(quick)
    with pytest.raises(InputError, match="diverged"):
        toy.train(quick.changed({"training.learning_rate": 1e30}), overwrite=True)
    assert predictions(run) == before
    assert metrics(run)
    assert predictions(toy.train(quick.changed({"seed": 1}), overwrite=True)) != before


def test_a_folder_in_other_use_is_refused(toy, quick, tmp_path):
    with exclusive(tmp_path / "run"), pytest.raises(InputError, match="another command"):
        toy.train(quick)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["report.html", "data.json", "metrics.json"], "is not a run"),
        (["notes.txt"], "is not a run"),
        ([".unfinished/x", "settings.yaml"], "is not a run"),
        (["model.json", "model.safetensors", "metrics.json", "export.json"], "holds an export"),
    ],
)
def test_only_a_run_is_ever_overwritten(toy, quick, tmp_path, files, message):
    for name in files:
        (tmp_path / "run" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "run" / name).write_text("mine")
    with pytest.raises(InputError, match=message):
        toy.train(quick, overwrite=True)
    assert [file.read_text() for file in tmp_path.glob("run/**/*") if file.is_file()] == [
        "mine"
    ] * len(files)


def test_a_run_stopped_while_it_replaces_another_carries_on(toy, quick, monkeypatch):
    settings = quick.changed({"training.epochs": 1})
    run, move = toy.train(settings), Path.replace
    (run / "text-1.safetensors").write_text("the old run's")
    (run / "notes.txt").write_text("mine")

    def fail_last(file, target):
        if target == run / "metrics.json":
            raise OSError("power cut")
        return move(file, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fail_last)
        with pytest.raises(OSError, match="power cut"):
            toy.train(settings, overwrite=True)
    assert metrics(toy.train(settings))["test"]
    assert not (run / "text-1.safetensors").exists()
    assert (run / "notes.txt").read_text() == "mine"
    with pytest.raises(InputError, match="is an input"):
        train(run / "predictions.csv", run, settings, overwrite=True)


def test_each_epoch_is_shown_recorded_and_logged(toy, every_round):
    shown = []
    with listening(lambda stage, done, total: shown.append((stage, done / total))):
        run = toy.train(every_round.changed({"training.loggers": ["csv"]}))
    assert ("training-head-1", 1) in shown
    rows = history(run)
    first, last = rows[0], rows[3]
    assert [row["epoch"] for row in rows if row["stage"] == "training"] == ["1", "2", "3", "4"]
    assert float(last["train_loss"]) < float(first["train_loss"])
    assert float(last["objective"]) > float(first["objective"])
    assert (rows[-1]["stage"], rows[-1]["validation_loss"]) == ("refitting", "")

    best = rows[metrics(run)["heads"][0]["best_epoch"] - 1]
    assert float(best["validation_score"]) == pytest.approx(
        metrics(run)["validation"]["weighted_f1"]
    )
    (logged,) = run.glob("logs/csv/training-head-1/*/metrics.csv")
    assert last["validation_loss"][:6] in logged.read_text()


def test_two_processes_train_one_model(toy, quick, unifast, tmp_path):
    manifest, files = toy.write()
    (tmp_path / "quick.yaml").write_text(quick.to_yaml())
    done = unifast(
        *("train", manifest, "--out", tmp_path / "two", "--config", tmp_path / "quick.yaml"),
        *(f"--features={name}={file}" for name, file in files.items()),
        *("--set", "training.processes=2"),
    )
    assert done.returncode == 0, done.stderr
    assert metrics(tmp_path / "two")["test"]["accuracy"] > 0.8
    assert predictions(tmp_path / "two") != predictions(toy.train(quick))


def test_cross_validation_tests_every_utterance_once(toy, quick):
    run = toy.train(quick.changed({"data.folds": 3, "training.heads": 2}))
    assert [row["id"] for row in predictions(run)] == [row["id"] for row in toy.rows]
    assert evaluate(run)["log_loss"] == pytest.approx(metrics(run)["test"]["log_loss"])


def test_a_modality_absent_in_training_is_not_in_the_model(toy, quick):
    run = toy.train(quick.changed({"simulate.subset": ["visual"]}))
    assert list(Scorer.load(run).card.widths) == ["visual"]


def test_normalisation_comes_from_the_training_rows(toy, quick):
    mean = load_file(toy.train(quick) / "model.safetensors")["0.heads.0.scalers.0.mean"]
    torch.testing.assert_close(mean, torch.tensor(toy.values["audio"][:120].mean(0)).float())


def test_a_held_out_label_that_training_lacks_is_an_error(toy, quick):
    toy.rows[170]["label"] = "gald"
    with pytest.raises(InputError, match="line 172: unknown label 'gald'"):
        toy.train(quick)


def test_a_label_that_only_a_drawn_test_split_has_is_no_class(toy, quick):
    for row in toy.rows:
        del row["split"]
    manifest, files = toy.write()
    toy.rows[prepare(manifest, quick, files).folds[0]["test"][0]]["label"] = "rare"
    run = toy.train(quick.changed({"training.epochs": 1}))
    assert metrics(run)["labels"] == toy.names
    assert "Only the test split has rare" in metrics(run)["notes"][0]
    assert evaluate(run)["utterances"] == metrics(run)["test"]["utterances"] == 39


def test_ratings_are_not_classes_but_whole_numbers_may_be(toy, quick):
    for row in toy.rows:
        row["label"] = toy.names.index(row["label"]) - 1
    run = toy.train(quick.changed({"training.epochs": 0}))
    assert {row["emotion"] for row in predictions(run)} <= {"-1", "0", "1"}
    toy.rows[3]["label"] = -0.2
    with pytest.raises(InputError, match=r"line 5: numbers such as -0\.2 are ratings, not classes"):
        toy.train(quick, "rated")


def test_a_label_that_may_mean_missing_is_a_class_only_if_listed(toy, quick):
    toy.rows[3]["label"] = "NA"
    manifest, files = toy.write()
    with pytest.raises(InputError, match="line 5: the label 'na' may be a class or a missing"):
        prepare(manifest, quick, files)
    assert (
        "na" in prepare(manifest, quick.changed({"data.labels": [*toy.names, "NA"]}), files).labels
    )


def test_unreadable_clips_are_listed_and_all_unreadable_is_an_error(synthetic, quick, tmp_path):
    copy = shutil.copytree(synthetic, tmp_path / "copy")
    settings = quick.changed({"data.modalities": ["text", "audio"], "training.epochs": 1})
    first, *others = sorted(copy.rglob("*.wav"))
    first.write_bytes(b"")
    (clip,) = train(copy, tmp_path / "one", settings)["unreadable"]
    assert (clip["id"], clip["modality"]) == (first.stem, "audio")

    for file in others:
        file.write_bytes(b"RIFF")
    with pytest.raises(InputError, match="audio is unreadable throughout"):
        train(copy, tmp_path / "all", settings)


def test_real_videos_train_and_score_through_all_three_encoders(real_data, quick, write_manifest):
    clips = [*sorted(real_data.glob("cremad/*.flv")), *sorted(real_data.glob("meld/clips/*.mp4"))]
    splits = ["train"] * 4 + ["validation", "test"]
    manifest = write_manifest(
        [
            {"text": f"Line {n}.", "video": clip, "label": "ab"[n % 2], "split": splits[n % 6]}
            for n, clip in enumerate(clips)
        ]
    )
    run = manifest.with_name("run")
    train(manifest, run, quick.changed({"encoders.visual.frames": 4}))
    scored = Scorer.load(run).score(manifest).utterances
    assert [turn.modalities for turn in scored] == [["text", "audio", "visual"]] * 12
