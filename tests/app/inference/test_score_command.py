import json
import shutil

import pytest

from unifast import Scorer
from unifast.app.commands.score import score
from unifast.app.inference.batch import score_each
from unifast.app.inference.inputs import gather
from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.data.errors import InputError


def test_a_batch_scores_the_good_files_and_names_each_bad_one(unifast, tmp_path):
    folder = tmp_path / "calls"
    for place in (folder / "monday", folder / "tuesday"):
        place.mkdir(parents=True)
        shutil.copy(SAMPLE_TRANSCRIPT, place)
    shutil.copy(SAMPLE_RECORDING, folder / "monday")
    (folder / "empty.wav").touch()
    (folder / "letter.mp4").write_text("Dear Sir,\n" * 50)

    done = unifast("score", folder, tmp_path / "lost.mp3", "--out", tmp_path / "all.json")

    assert (done.returncode, done.stdout) == (1, "")
    assert [line for line in done.stderr.splitlines() if "error" in line.lower()] == [
        f"error: {folder / 'empty.wav'}: the file is empty",
        f"error: {folder / 'letter.mp4'}: not audio or video, or damaged or cut off",
        f"error: {tmp_path / 'lost.mp3'}: No such file or directory",
        "error: 3 of 5 inputs could not be scored",
    ]
    turns = json.loads((tmp_path / "all.json").read_text())["utterances"]
    assert {turn["conversation"]: turn["modalities"] for turn in turns} == {
        f"{folder / 'monday' / SAMPLE_RECORDING.name}: moving-day": ["text", "audio"],
        f"{folder / 'tuesday' / SAMPLE_TRANSCRIPT.name}: moving-day": ["text"],
    }


def test_inputs_that_share_batches_score_as_they_do_alone(tmp_path):
    (tmp_path / "cut.jsonl").write_text('{"text": "We won \\ud83d"}')
    (tmp_path / "lost.csv").write_text("text,audio\nHello.,lost.wav")
    inputs, scorer = gather([SAMPLE_RECORDING, SAMPLE_TRANSCRIPT, tmp_path]), Scorer.load()
    scores, failures = score_each(scorer, inputs)
    alone = [scorer.score(one.path, transcript=one.transcript) for one in inputs[:2]]
    assert failures == 1
    assert [turn.probabilities for turn in scores.utterances] == [
        pytest.approx(turn.probabilities, abs=1e-4) for one in alone for turn in one.utterances
    ]


def test_a_model_that_cannot_be_had_says_how_to_give_a_folder(unifast, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    done = unifast("score", SAMPLE_TRANSCRIPT)
    (message,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert "distilroberta-base" in message
    assert "--encoder text=FOLDER" in message


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "out.pdf"}, "must end in one of .json, .csv, .vtt, .html"),
        ({"transcript": "a.vtt", "out": "a.vtt"}, "is one of the inputs"),
        ({"model": "."}, "not a model folder"),
    ],
)
def test_a_wrong_option_is_refused(tmp_path, options, message):
    shutil.copy(SAMPLE_TRANSCRIPT, tmp_path / "a.vtt")
    with pytest.raises(InputError, match=message):
        score([SAMPLE_RECORDING], **{key: tmp_path / name for key, name in options.items()})
