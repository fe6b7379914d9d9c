import csv

import numpy as np
import pytest

from unifast import InputError
from unifast.app.evaluation.run import evaluate
from unifast.app.training import train
from unifast.app.training.dataset import prepare
from unifast.models.folder import read_card

pytestmark = pytest.mark.usefixtures("undrawn_plots")

CENTRES = {"happy": 0, "joy": 0, "sad": 1, "sadness": 1, "angry": 2, "bored": 2, "neutral": 3}


@pytest.fixture
def corpus(tmp_path, write_manifest):
    """Writes a manifest with no ids, and ready-made features that show its labels."""
    files = {}

    def write(name, labels, modality="audio", width=6, **columns):
        rows = [
            {"speaker": f"s{n // 6}", "label": labels[n % len(labels)], **columns}
            for n in range(60)
        ]
        values = np.random.default_rng(len(files)).normal(size=(60, width))
        values += 6 * np.eye(width)[[CENTRES.get(row["label"], 4) for row in rows]]
        np.savez(tmp_path / f"{name}.npz", ids=[str(n + 1) for n in range(60)], values=values)
        files[f"{name}:{modality}"] = tmp_path / f"{name}.npz"
        return write_manifest(rows, f"{name}.csv")

    write.files = files
    return write


def test_synonyms_agree_and_speakers_and_ids_stay_apart(corpus, quick):
    data = [corpus("a", ["happy", "sad"]), corpus("b", ["joy", "sadness", "angry"], "visual")]
    dataset = prepare(data, quick, corpus.files)
    assert dataset.labels == ("happy", "sad", "angry")
    turns = dataset.turns
    assert not {*turns.speaker[:60]} & {*turns.speaker[60:]}
    assert [turn.id for turn in dataset.corpus.utterances[::60]] == ["a/1", "b/1"]
    assert turns.present[::60].tolist() == [[True, False], [False, True]]
    assert turns.label_mask[::60].tolist() == [[True, True, False], [True, True, True]]
    assert all({*turns.corpus[rows]} == {0, 1} for rows in dataset.folds[0].values())

    alone = prepare(data[1], quick, {"visual": corpus.files["b:visual"]})
    assert alone.labels == ("angry", "joy", "sadness")


def test_a_corpus_never_counts_against_a_class_that_it_lacks(corpus, quick, tmp_path):
    data = [corpus("a", ["happy", "angry"]), corpus("b", ["happy", "bored"])]
    settings = quick.changed({"training.epochs": 12})
    metrics = train([str(path) for path in data], str(tmp_path / "run"), settings, corpus.files)
    assert metrics["test"]["accuracy"] == 1  # though angry and bored have the same features
    assert evaluate(tmp_path / "run")["log_loss"] == pytest.approx(
        metrics["test"]["log_loss"], abs=1e-5
    )
    with (tmp_path / "run/predictions.csv").open() as file:
        assert {row["p_bored"] for row in csv.DictReader(file) if row["id"] < "b"} == {"0.0"}


def test_a_corpus_may_be_all_training_all_validation_or_unlabelled(corpus, quick):
    data = [
        corpus("a", ["happy", "sad"], split="train"),
        corpus("b", ["joy", "sadness"], split="dev"),
        corpus("c", [""]),
    ]
    (fold,) = prepare(data, quick, corpus.files).folds
    assert fold["train"].tolist() == [*range(60), *range(120, 180)]
    assert fold["validation"].tolist() == [*range(60, 120)]

    del corpus.files["b:audio"]
    (fold,) = prepare(data[::2], quick, corpus.files).folds
    assert 0 < len(fold["validation"]) < 30
    assert fold["validation"].max() < 60


def test_the_label_map_renames_and_drops(corpus, quick):
    data = [corpus("a", ["happy", "angry"]), corpus("b", ["bored", "cross", "joy"])]
    settings = quick.changed({"data.label_map": {"bored": None, "cross": "anger"}})
    dataset = prepare(data, settings, corpus.files)
    assert dataset.labels == ("angry", "happy")
    assert dataset.turns.label[60:63].tolist() == [-1, 0, 1]


def test_split_files_given_together_are_one_corpus(corpus, quick, write_manifest):
    rows = [{"speaker": "Ross", "text": "Hi", "label": label} for label in ("mad", "sad")]
    files = [write_manifest(rows, f"emory_{part}_final.csv") for part in ("test", "train", "dev")]
    dataset = prepare(files, quick, {})
    assert [rows.tolist() for rows in dataset.folds[0].values()] == [[2, 3], [4, 5], [0, 1]]
    assert len({*dataset.turns.speaker}) == 1
    assert dataset.turns.label_mask is None


def test_what_cannot_be_joined_is_refused_before_encoding(corpus, quick, write_manifest):
    quick = quick.changed({"encoders.audio.name": "no/such-encoder"})
    first = corpus("a", ["happy", "sad"])
    raw = write_manifest([{"audio": "x.wav", "label": "sad"}], "raw.csv")
    with pytest.raises(InputError, match=r"raw\.csv: its audio needs an encoder"):
        prepare([first, raw], quick, corpus.files)
    with pytest.raises(InputError, match="given twice"):
        prepare([first, first], quick, corpus.files)
    tested = corpus("b", ["happy", "bored"], split="test")
    with pytest.raises(InputError, match=r"b\.csv, line 3: unknown label 'bored'.*label_map"):
        prepare([first, tested], quick, corpus.files)
    with pytest.raises(InputError, match="both a and b have the id '1'"):
        prepare([first, tested], quick, {"audio": corpus.files["a:audio"]})
    with pytest.raises(InputError, match=r"c\.npz: .* width 9.*a\.npz have 6"):
        prepare([first, corpus("c", ["sad"], width=9), corpus("b", ["sad"])], quick, corpus.files)


def test_a_run_may_have_no_gradient_epochs(toy, quick):
    run = toy.train(quick.changed({"training": {"epochs": 0, "refit": True}, "unsure_below": 0.4}))
    assert read_card(run).unsure_below == 0.4
    assert evaluate(run)["accuracy"] > 0.9  # by the discriminant, which needs none
