import pickle
from pathlib import Path

import numpy as np
import pytest

from unifast import InputError
from unifast.data.corpora import read_corpus


def fields(meld=False):
    keys = [0, 1] if meld else ["Ses01F_impro01", "Ses05M_script01_1"]

    def each(value):
        return dict.fromkeys(keys, value)

    def features(width, fill=1.0):
        return each([np.full(width, fill, ">f4"), np.full(width, 2 * fill, ">f4")])

    return {
        "ids": each([0, 1]) if meld else {key: [f"{key}_F000", f"{key}_M000"] for key in keys},
        "speakers": each([[1, 0, 0], [0, 0, 1]] if meld else ["F", "M"]),
        "labels": each([np.int64(4), 5]),
        "text": features(5),
        "text3": features(5, 3.0),
        "audio": each(np.ones((2, 4))),
        "visual": each(np.array([[1.0, 1, 1], [0, 0, 0]])),
        "sentences": each(["Hi.", "No."]),
        "train": {keys[0]},
        "test": [keys[1]],
        "unused": each([0, 0]),
    }


def save(path, content, layout, protocol=2):
    path.write_bytes(pickle.dumps([content[name] for name in layout.split()], protocol))
    return path


NINE = "ids speakers labels text audio visual sentences train test"
TWELVE = NINE.replace("text", "text text text3 text3")


@pytest.mark.parametrize("protocol", [0, 2, 5])
@pytest.mark.parametrize(
    ("layout", "meld", "widths"),
    [
        (NINE, False, [5, 4, 3]),
        (TWELVE, False, [5, 4, 3]),
        (NINE + " unused", True, [5, 4, 3]),
        (TWELVE + " unused", True, [5, 4, 3]),
        (NINE.replace(" visual", "") + " unused", True, [5, 4]),
    ],
)
def test_layouts(tmp_path, layout, meld, widths, protocol):
    corpus = read_corpus(save(tmp_path / "f.pkl", fields(meld), layout, protocol))
    first, second = corpus.conversations[0].utterances
    assert [one.values.shape[1] for one in corpus.features.values()] == widths
    assert corpus.features["text"].values[1, 0] == (4 if "text3" in layout else 2)
    assert (first.label, first.text) == ("joy" if meld else "excited", "Hi.")
    assert first.speaker != second.speaker
    assert [talk.split for talk in corpus.conversations] == ["train", "test"]
    assert "fine-tuned" in corpus.notes[0]


def test_cosmics_ten_fields_are_not_taken_for_melds(tmp_path):
    layout = "speakers labels text text text3 text3 sentences train test validation"
    corpus = read_corpus(save(tmp_path / "f.pkl", fields() | {"validation": []}, layout))
    assert (corpus.name, corpus.utterances[0].label) == ("iemocap", "excited")
    assert {name: one.values[1, 0] for name, one in corpus.features.items()} == {"text": 4}


def test_a_row_of_zeros_is_absent(tmp_path):
    corpus = read_corpus(save(tmp_path / "f.pkl", fields(), NINE))
    assert corpus.features["visual"].present.tolist() == [True, False, True, False]


def test_multiemo_takes_its_features_from_the_sibling_files(tmp_path):
    content = fields()
    save(tmp_path / "Speakers.pkl", content, NINE)
    for width, name in enumerate(("Text", "Audio", "Visual"), start=7):
        values = {key: np.ones((2, width)) for key in content["ids"]}
        (tmp_path / f"{name}Features.pkl").write_bytes(pickle.dumps(values))
    assert [one.values.shape[1] for one in read_corpus(tmp_path).features.values()] == [7, 8, 9]


def test_a_pickle_cannot_run_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "f.pkl").write_bytes(pickle.dumps([Payload()]))
    with pytest.raises(InputError, match="only containers and NumPy arrays"):
        read_corpus(tmp_path / "f.pkl")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("audio", np.full((2, 4), np.nan), "audio, dialogue Ses05M_script01_1: non-finite"),
        ("audio", np.ones((2, 9)), "audio, dialogue Ses05M_script01_1: rows of widths 4, 9"),
        ("audio", np.array([[None]]), "an array of type object"),
        ("labels", [0, 9], "dialogue Ses05M_script01_1: unknown label 9"),
        ("labels", [0], "differ in number"),
    ],
)
def test_faults_name_the_dialogue(tmp_path, field, value, message):
    content = fields()
    content[field]["Ses05M_script01_1"] = value
    with pytest.raises(InputError, match=message):
        read_corpus(save(tmp_path / "f.pkl", content, NINE))
