import csv
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from unifast import InputError, Scorer
from unifast.app.evaluation.run import evaluate
from unifast.app.export.run import export
from unifast.app.inference.outputs.records import as_csv
from unifast.app.settings import Settings
from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.app.training import train
from unifast.data.cache import digest

pytestmark = pytest.mark.usefixtures("undrawn_plots")

NAMES = np.array(["neutral", "happy", "sad"])
CENTRES = {"audio": 2.6 * np.eye(3, 10), "visual": 2.6 * np.eye(3, 6)}


@dataclass
class Talk:
    """A manifest with ready-made features, and the true labels of all its rows."""

    path: Path
    files: dict
    truth: np.ndarray

    @classmethod
    def write(cls, path, seed, labels=0, *, mix=None, shift=0, modalities=CENTRES, names=NAMES):
        """`labels` is how many rows have one, or those rows. `shift` makes voices sound sadder."""
        random = np.random.default_rng(seed)
        number = random.choice(3, 300, p=mix)
        marked = range(labels) if isinstance(labels, int) else labels
        rows = [f"{n},s{n // 30},{names[number[n]] if n in marked else ''}" for n in range(300)]
        path.write_text("\n".join(["id,speaker,label", *rows]))
        files = {name: path.with_name(f"{path.stem}-{name}.npz") for name in modalities}
        for name, file in files.items():
            values = CENTRES[name][number] + random.normal(size=(300, CENTRES[name].shape[1]))
            values[:, 2] += shift * (name == "audio")
            np.savez(file, ids=np.arange(300), values=values)
        return cls(path, files, names[number])

    def adapt(self, source, changes=None, **options):
        run = self.path.with_suffix(".run")
        train(
            self.path, run, Settings().changed(changes or {}), self.files, source=source, **options
        )
        return run

    def answers(self, model, *modalities):
        scorer = Scorer.load(model)
        files = {name: self.files[name] for name in modalities or scorer.card.widths}
        return np.array([one.emotion for one in scorer.score(self.path, features=files).utterances])

    def accuracy(self, model, *modalities):
        return np.mean(self.answers(model, *modalities) == self.truth)


@pytest.fixture(scope="module")
def source(once, quick):
    """A run that knows voices only."""

    def build(folder):
        folder.mkdir()
        talk = Talk.write(folder / "talk.csv", 0, 300, modalities=["audio"])
        train(talk.path, folder / "run", quick, talk.files)

    return once("voices", build) / "run"


@pytest.fixture
def talk(tmp_path):
    return lambda seed, *labels, **how: Talk.write(tmp_path / f"{seed}.csv", seed, *labels, **how)


def test_with_no_labels_a_shift_is_undone_and_a_face_is_learnt(source, talk):
    how = {"shift": 2, "mix": [0.4, 0.4, 0.2]}
    run, other = talk(1, **how).adapt(source), talk(2, **how)
    assert other.accuracy(source) < 0.8
    assert other.accuracy(run, "audio") > other.accuracy(source) + 0.08
    assert other.accuracy(run, "visual") > 0.85
    assert other.accuracy(run) > 0.93
    assert (
        "Adapting changed the answer" in json.loads((run / "metrics.json").read_text())["finding"]
    )


def test_mostly_neutral_talk_neither_invents_emotion_nor_deafens(source, talk):
    run, other = talk(1, mix=[0.8, 0.1, 0.1]).adapt(source), talk(2)
    assert (other.answers(run) == other.answers(source)).all()
    assert "mostly of one emotion" in (run / "metrics.json").read_text()


@pytest.mark.parametrize("count", [3, 15])
def test_corrections_alone_do_not_turn_the_model_against_itself(source, talk, count):
    voices = {"modalities": ["audio"]}
    wrong = np.flatnonzero(talk(1, **voices).answers(source) != talk(1, **voices).truth)[:count]
    assert len(wrong) == count
    run, other = talk(1, wrong, **voices).adapt(source), talk(2, **voices)
    assert Scorer.load(run).card.labels == Scorer.load(source).card.labels
    assert other.accuracy(run) > other.accuracy(source) - 0.02


def test_a_modality_that_says_nothing_teaches_nothing_and_is_left_out(source, talk):
    data = talk(1)
    np.savez(data.files["visual"], **np.load(talk(2).files["visual"]))
    run = data.adapt(source)
    assert list(Scorer.load(run).card.widths) == ["audio"]
    assert (data.answers(run) == data.answers(source)).all()
    assert "agree too little" in (run / "metrics.json").read_text()


def test_other_labels_are_learnt_and_the_result_adapts_again_and_exports(source, talk, tmp_path):
    quick = {"adapting.strength": 2, "data.folds": 2}
    how = {"names": np.array(["flat", "up", "down"]), "modalities": ["audio"]}
    first = talk(1, 30, **how).adapt(source, quick)
    assert Scorer.load(first).card.labels == ("down", "flat", "up")
    assert talk(2, **how).accuracy(first) > 0.85

    second, other = talk(3, 30, names=how["names"]).adapt(first, quick), talk(4, names=how["names"])
    assert other.accuracy(second) > 0.93
    export(second, tmp_path / "exported")
    assert (other.answers(tmp_path / "exported") == other.answers(second)).all()
    with pytest.raises(InputError, match="trained or validated on all of it"):
        evaluate(second, tmp_path / "1.csv", {"audio": tmp_path / "1-audio.npz"})
    with pytest.raises(InputError, match="is an export"):
        other.adapt(tmp_path / "exported")


def test_the_report_is_on_held_out_rows_and_beside_the_source(source, talk):
    data = talk(1, 300, shift=2, modalities=["audio"])
    run = data.adapt(source)
    metrics = json.loads((run / "metrics.json").read_text())
    assert metrics["test"]["utterances"] == 300
    assert "beats the source model" in metrics["finding"]

    lines = data.path.read_text().splitlines()
    shuffled = np.random.default_rng(0).permutation(data.truth)
    rows = [
        f"{line.rpartition(',')[0]},{one}" for line, one in zip(lines[1:], shuffled, strict=True)
    ]
    data.path.write_text("\n".join([lines[0], *rows]))
    data.adapt(source, {"adapting.strength": 100}, overwrite=True)
    assert json.loads((run / "metrics.json").read_text())["test"]["accuracy"] < 0.42


@pytest.mark.parametrize("is_format_1", [False, True])
def test_what_the_source_learnt_from_is_never_scored(source, talk, tmp_path, is_format_1):
    copy = shutil.copytree(source, tmp_path / "source")
    origin = json.loads((copy / "data.json").read_text())
    if is_format_1:
        keys = {name: digest(name, None)[:16] for name in origin["contents"]}
        stored = {key: origin[key] for key in ("feature_files", "folds")}
        stored |= {"path": origin["paths"][0], "keys": keys}
        (copy / "data.json").write_text(json.dumps(stored))
    run = talk(0, 300, modalities=["audio"]).adapt(copy, {"adapting.strength": 2})
    scored = csv.DictReader((run / "predictions.csv").read_text().splitlines())
    assert [row["id"] for row in scored] == origin["folds"][0]["test"]


def test_words_in_a_language_that_labels_taught_are_scored(write_manifest, tmp_path):
    lines = {
        "happy": "Estoy muy contenta porque hoy por fin hemos ganado el partido con mis amigos.",
        "sad": "Estoy muy triste porque mi abuela se ha ido y ya no volverá nunca a esta casa.",
    }
    data = write_manifest([{"text": text, "label": label} for label, text in lines.items()])
    train(data, tmp_path / "run", Settings(), source="starter")
    scorer = Scorer.load(tmp_path / "run")
    assert scorer.card.languages == ("en", "es")
    assert [turn.modalities for turn in scorer.score(data).utterances] == [["text"]] * 2


def test_test_labels_and_hidden_labels_reach_nothing(source, talk):
    data, weights = talk(1, 300), []
    for moved in (0, 1):
        rows = [
            f"{n},{np.roll(NAMES, moved)[n % 3]},{'test' if n > 200 else 'train'}"
            for n in range(300)
        ]
        data.path.write_text("\n".join(["id,label,split", *rows]))
        run = data.adapt(source, {"simulate.hidden_labels": 1}, overwrite=True)
        weights.append((run / "model.safetensors").read_bytes())
    assert weights[0] == weights[1]


def test_what_cannot_be_learnt_from_is_refused_and_the_source_stays(source, talk):
    with pytest.raises(InputError, match=r"nothing to learn from.*only audio"):
        talk(1, modalities=["audio"]).adapt(source)
    with pytest.raises(InputError, match=r"line \d+: unknown label 'hapy'; did you mean 'happy'"):
        talk(1, 20, names=np.array(["neutral", "hapy", "sad"])).adapt(source)
    data = talk(1, 20)
    with pytest.raises(InputError, match="is the model to adapt"):
        train(data.path, source, Settings(), data.files, source=source, overwrite=True)


def test_the_starter_learns_from_its_own_corrected_csv(tmp_path):
    starter = Scorer.load()
    before = starter.score(SAMPLE_RECORDING, transcript=SAMPLE_TRANSCRIPT)
    scored = tmp_path / "scores.csv"
    rows = list(csv.DictReader(as_csv(before, tmp_path).removeprefix("\ufeff").splitlines()))
    rows[0]["label"], rows[1]["label"], rows[2]["label"] = "sarcastic", "Sadness", "sad"
    with scored.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)

    train(scored, tmp_path / "run", Settings(), source="starter")
    adapted = Scorer.load(tmp_path / "run")
    assert adapted.card.labels == (*starter.card.labels, "sarcastic")
    for kept in ("languages", "unsure_below", "widths"):
        assert getattr(adapted.card, kept) == getattr(starter.card, kept)
    after = adapted.score(SAMPLE_RECORDING, transcript=SAMPLE_TRANSCRIPT)
    assert after.utterances[1].probabilities["sad"] > before.utterances[1].probabilities["sad"]
    assert after.utterances[0].probabilities["sarcastic"] > 0.15
