import json
import shutil

import numpy as np
import pytest

from unifast import InputError, Scorer
from unifast.app.commands.evaluate import evaluate as command
from unifast.app.evaluation.metrics import Predictions, measure
from unifast.app.evaluation.run import evaluate
from unifast.app.files import csv_text
from unifast.data.cache import digest
from unifast.data.corpora import read_corpus

pytestmark = pytest.mark.usefixtures("undrawn_plots")


def test_a_run_evaluates_to_its_own_test_figures(toy, quick):
    run = toy.train(quick.changed({"simulate.missing_rate": 0.5}))
    recorded = json.loads((run / "metrics.json").read_text())["test"]
    again = evaluate(run)
    assert again["confusion"] == recorded["confusion"]
    assert again["log_loss"] == pytest.approx(recorded["log_loss"])


def test_a_subset_of_modalities(trained):
    assert evaluate(trained, modalities=["audio"])["absent_share"] == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="not smell"):
        evaluate(trained, modalities=["smell"])


def test_what_was_trained_on_is_never_evaluated(toy, quick, write_manifest):
    run = toy.train(quick)
    _, files = toy.write()
    unsplit = [{**row, "split": ""} for row in toy.rows]
    assert evaluate(run, write_manifest(unsplit, "all.csv"), files)["utterances"] == 40
    with pytest.raises(InputError, match="trained or validated on all of it"):
        evaluate(run, write_manifest(unsplit[:50], "seen.csv"), files)


def test_new_data_is_evaluated_whole(trained, write_manifest):
    rows = [{"text": "I miss her", "label": "sad"}, {"text": "We won", "label": "excited"}]
    assert evaluate(trained, write_manifest(rows))["utterances"] == 2


def test_labels_are_mapped_as_in_training(write_manifest):
    lines = {"Joy": "I love it, thank you!", "mad": "I hate you, idiot!", "bored": "Hm."}
    data = str(write_manifest([{"text": text, "label": label} for label, text in lines.items()]))
    with pytest.raises(InputError, match=r"line 3: unknown label 'mad'.*label_map"):
        evaluate("starter", data)
    result = evaluate("starter", data, overrides=["data.label_map={mad: anger, bored: null}"])
    assert (result["utterances"], result["accuracy"]) == (2, 1)
    assert "none is left out" in result["notes"][0]


def test_other_data_need_not_have_the_runs_own_columns(toy, quick, write_manifest):
    usual = write_manifest(toy.rows, "usual.csv")
    for row in toy.rows:
        row["Mood"] = row.pop("label")
    run = toy.train(quick.changed({"data.columns": {"label": "Mood"}, "training.epochs": 0}))
    renamed, files = toy.write()
    assert evaluate(run, usual, files)["confusion"] == evaluate(run, renamed, files)["confusion"]


def test_a_run_of_format_1_knows_its_rows_in_any_order(toy, quick, write_manifest):
    run = toy.train(quick.changed({"training.epochs": 1}))
    manifest, files = toy.write()
    folds = json.loads((run / "data.json").read_text())["folds"]
    keys = {row["id"]: digest(row["id"], None)[:16] for row in toy.rows}
    stored = {"path": manifest, "feature_files": files, "folds": folds, "keys": keys}
    (run / "data.json").write_text(json.dumps(stored, default=str))
    assert evaluate(run)["utterances"] == 40

    renamed = {name: file.with_stem(f"{name}-2") for name, file in files.items()}
    for name, file in renamed.items():
        np.savez(file, ids=np.arange(200, 0, -1), values=toy.values[name])
    backwards = write_manifest([{"label": row["label"]} for row in toy.rows[::-1]], "back.csv")
    result = evaluate(run, backwards, renamed)
    assert result["utterances"] == 40
    assert "Left out 160 utterances" in result["notes"][0]


def test_the_output_is_checked_before_any_work(tmp_path):
    (out := tmp_path / "scores.json").write_text("mine")
    (tmp_path / "metrics.json").write_text("the run's")
    with pytest.raises(InputError, match="add --overwrite"):
        command(str(tmp_path), out=out)
    with pytest.raises(InputError, match="one of the inputs"):
        command(str(tmp_path), out=tmp_path / "metrics.json", overwrite=True)


def test_metrics_by_hand_with_an_unscored_utterance(write_manifest):
    corpus = read_corpus(write_manifest([{"id": row} for row in range(5)]))
    shares = np.array([[0.85, 0.15], [0.25, 0.75], [0.25, 0.75], [np.nan] * 2, [0.5, 0.5]])
    label = np.array([0, 0, 1, 1, -1])
    result = measure(Predictions(np.arange(5), label, ~np.isnan(shares), shares), "ab", corpus)
    assert (result["accuracy"], result["unscored"], result["utterances"]) == (0.5, 1, 4)
    assert result["f1"] == pytest.approx({"a": 2 / 3, "b": 1 / 2})
    assert result["calibration_error"] == pytest.approx((0.15 + 2 * 0.25) / 3)


def test_an_external_modality_is_optional_until_none_is_left(toy, quick):
    scorer = Scorer.load(toy.train(quick))
    manifest, files = toy.write()
    scores = scorer.score(manifest, features={"audio": files["audio"]})
    assert {tuple(turn.modalities) for turn in scores.utterances} == {("audio",)}
    assert "no encoder for visual" in scores.notes[0]
    with pytest.raises(InputError, match="nothing that this model can use"):
        scorer.score(manifest)
    with pytest.raises(InputError, match=r"visual\.npz: .*width 7.*width 12"):
        scorer.score(manifest, features={"audio": files["visual"]})


def test_other_conversations_in_a_manifest_change_no_score(trained, write_manifest):
    ours = [{"conversation": "a", "id": text, "text": text} for text in ("Hello.", "Go away!", "")]
    others = [{"conversation": "b", "id": "b", "text": "A much longer turn, to pad the batch."}]
    scorer = Scorer.load(trained)
    alone = scorer.score(write_manifest(ours)).utterances
    together = scorer.score(write_manifest(others + ours)).utterances[1:]
    for first, second in zip(alone, together, strict=True):
        assert first.probabilities == pytest.approx(second.probabilities, abs=1e-5)
    assert [turn.emotion is None for turn in alone] == [False, False, True]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("model.json", '{"format": 3}', "has format 3"),
        ("model.json", "{", "not valid JSON"),
        ("model.safetensors", "junk", "damaged"),
    ],
)
def test_a_damaged_model_folder_is_named(trained, tmp_path, file, content, message):
    copy = shutil.copytree(trained, tmp_path / "copy")
    (copy / file).write_text(content)
    with pytest.raises(InputError, match=f"{file}.*{message}"):
        Scorer.load(copy)


def test_text_stays_text_in_a_spreadsheet():
    assert csv_text(["id"], [["=1+1"], [-1.5]]).split() == ["id", "'=1+1", "-1.5"]
