import re
from xml.etree import ElementTree

import numpy as np
import pytest
from typer.testing import CliRunner

from unifast import InputError, h_score
from unifast.app.cli import app


def analyze(*arguments):
    """The rows of each table, by its title."""
    output = CliRunner().invoke(app, ["analyze", *map(str, arguments)], catch_exceptions=False)
    tables = (table.splitlines() for table in output.stdout.split("### ")[1:])
    return {
        title: [re.split(r" ?\| ?", line)[1:-1] for line in lines if line.startswith("|")][2:]
        for title, *lines in tables
    }


@pytest.fixture
def arrays(tmp_path, monkeypatch):
    """Two views share the label, and the first buries it under columns that vary together."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    label, speaker = random.integers(3, size=(2, 400))

    def normal(*shape):
        return random.normal(size=shape)

    made = {
        "good": np.c_[3 * np.eye(3)[label] + normal(400, 3), normal(400, 4) @ normal(4, 29)],
        "partner": np.c_[3 * np.eye(3)[label] + normal(400, 3), normal(400, 5)],
        "voice": 3 * np.eye(3)[speaker] + normal(400, 3),
        "label": label,
        "speaker": speaker,
    }
    for name, values in made.items():
        np.save(name, values)
    return made


def test_hscore_ranks_files_for_each_set_of_labels(arrays, tmp_path):
    tables = analyze(
        *("hscore", "voice.npy", "good.npy", "--out", "out"),
        *("--labels", "label.npy", "--labels", "speaker.npy"),
    )
    best = tables["Candidates for label.npy"][0]
    assert best[:3] == ["good.npy", "32", f"{h_score(arrays['good'], arrays['label']):.3f}"]
    assert tables["Candidates for speaker.npy"][0][0] == "voice.npy"
    assert float(tables["Transferability"][0][2]) < 0.1
    assert "good.npy" in "".join(
        ElementTree.parse(tmp_path / "out/hscore.svg").getroot().itertext()
    )


@pytest.mark.parametrize("command", ["hscore", "select", "agreement"])
def test_a_file_in_the_way_is_refused_before_anything_is_read(tmp_path, command):
    (tmp_path / f"{command}.md").write_text("mine")
    with pytest.raises(InputError, match=rf"{command}\.md: exists"):
        analyze(command, "absent.npy", "--out", tmp_path)


def test_overwrite_replaces_the_findings(arrays, tmp_path):
    (tmp_path / "hscore.md").write_text("mine")
    analyze("hscore", "good.npy", "--labels", "label.npy", "--out", ".", "--overwrite")
    assert "good.npy" in (tmp_path / "hscore.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", [str, bytes])
def test_labels_are_read_as_a_manifests_are(arrays, kind):
    spellings = np.array([["calm", "Calm "], ["cross", " CROSS"], ["glad", "Glad"]])
    typed = spellings[arrays["label"], np.arange(400) % 2]
    typed[300:] = ""
    np.save("typed", typed.astype(kind)[:, None])
    np.save("good", np.asfortranarray(arrays["good"].astype(">f8")))
    (row,) = analyze("hscore", "good.npy", "--labels", "typed.npy")["Candidates for typed.npy"]
    assert row[2] == f"{h_score(arrays['good'][:300], arrays['label'][:300]):.3f}"


def test_ratings_are_not_taken_for_classes(arrays):
    np.save("rating", np.linspace(-0.2, 3, 400))
    with pytest.raises(InputError, match=r"rating\.npy: numbers such as -0\.2 are ratings"):
        analyze("hscore", "good.npy", "--labels", "rating.npy")


def test_files_with_ids_are_matched_by_them(arrays):
    ids, order = np.arange(400), np.random.default_rng(1).permutation(400)
    np.savez("x", ids=ids, values=arrays["good"])
    np.savez("y", ids=order, values=arrays["label"][order])
    (by_id,) = analyze("hscore", "x.npz", "--labels", "y.npz")["Candidates for y.npz"]
    assert by_id[2] == f"{h_score(arrays['good'], arrays['label']):.3f}"


def test_only_training_rows_are_fitted(arrays):
    np.save("split", np.repeat(["train", "Train", "dev", "test"], 100))
    arguments = ("hscore", "good.npy", "--labels", "label.npy", "--split", "split.npy", "--probe")
    ((*_, score, _, _, accuracy),) = analyze(*arguments)["Candidates for label.npy"]
    assert score == f"{h_score(arrays['good'][:200], arrays['label'][:200]):.3f}"
    assert float(accuracy) > 90


def test_select_keeps_the_label_where_pca_keeps_the_noise(arrays):
    arguments = ("select", "good.npy", "partner.npy", "--labels", "label.npy", "--width", 2)
    (rows,) = analyze(*arguments, "--out", "out").values()
    accuracy = {method: float(score) for method, _, score in rows}
    assert min(accuracy["raw"], accuracy["CCA"], accuracy["balanced CCA"]) > 90
    assert accuracy["PCA"] < 60


def test_agreement_is_high_only_between_related_views(arrays):
    rows = analyze("agreement", "good.npy", "partner.npy", "voice.npy", "--out", "out")["Agreement"]
    soft_hgr = [map(float, re.findall(r"-?[\d.]+", row[3])) for row in rows]
    related, *unrelated = ((value - chance) / spread for value, chance, spread in soft_hgr)
    assert related > 3 > max(unrelated)


def test_every_layer_of_a_corpus_is_a_candidate(synthetic):
    encoders = ("text=sentence-transformers/all-MiniLM-L6-v2", "audio=openai/whisper-tiny@1,3")
    options = [f"--encoder={encoder}" for encoder in encoders]
    rows = analyze("hscore", synthetic, *options)["Candidates for label"]
    assert sorted(row[0] for row in rows) == [
        *(f"audio (whisper-tiny) layer {layer}" for layer in (1, 3)),
        *(f"text (all-MiniLM-L6-v2) layer {layer}" for layer in range(1, 7)),
    ]


def test_a_corpus_test_split_is_never_read(toy):
    def found():
        manifest, files = toy.write()
        options = [f"--features={name}={file}" for name, file in files.items()]
        return [
            analyze(command, manifest, *options) for command in ("hscore", "select", "agreement")
        ]

    before = found()
    toy.values["audio"][160:] = 0
    assert found() == before
    toy.values["audio"][:40] = 0
    assert all(new != old for new, old in zip(found(), before, strict=True))


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.ones((399, 2)), "unequal row counts: bad.npy has 399, and label.npy 400"),
        (np.full((400, 2), np.nan), "bad.npy: non-finite"),
        (np.array([{}] * 400), "bad.npy: holds Python objects"),
    ],
)
def test_a_bad_file_is_named(arrays, values, message):
    np.save("bad", values)
    with pytest.raises(InputError, match=message):
        analyze("hscore", "bad.npy", "--labels", "label.npy")
