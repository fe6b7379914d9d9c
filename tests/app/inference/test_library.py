"""What `Scorer.score` takes and gives in Python."""

import json
import sys
import wave
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from unifast import InputError, Scorer, save_scores
from unifast.app.inference.memory import as_wave_file
from unifast.data.media.audio import SAMPLE_RATE
from unifast.models.fusion.settings import FusionSettings

TURNS = [{"speaker": "Ann", "text": "I love it!"}, {"speaker": "Bo", "text": "I hate it."}]


def probabilities(scores):
    return np.array([list(turn.probabilities.values()) for turn in scores.utterances])


def with_card(scorer, **changes):
    model = replace(scorer.model, card=scorer.card.model_copy(update=changes))
    other = Scorer(replace(scorer.runtime, model=model))
    other._encoding._encoders = scorer._encoding._encoders  # to load no weights again
    return other


def test_turns_score_as_their_file_does(starter, file):
    expected = probabilities(starter.score(str(file("a.txt", "Ann: I love it!\nBo: I hate it."))))
    assert probabilities(starter.score(TURNS)) == pytest.approx(expected, abs=1e-5)


def test_a_table_with_gaps_and_other_columns_scores_as_turns(starter):
    table = pd.DataFrame(
        {"speaker": [7, None], "text": ["Hello.", None], "topic": "x"}, dtype=object
    )
    scores = starter.score(table.fillna(np.nan).to_dict("records"))
    assert [(t.speaker, t.modalities) for t in scores.utterances] == [("7", ["text"]), (None, [])]
    assert scores.notes == ["The turns' keys topic were not used."]


def test_inputs_that_share_batches_score_as_they_do_alone(starter, file, speech, tmp_path):
    clip, words = file("a.wav", sound=speech), file("a.txt", "Ann: Hello there.")
    cut = file("b.jsonl", '{"text": "We won \\ud83d"}')
    alone = [
        starter.score(clip, transcript=words, embeddings=True),
        starter.score(cut, embeddings=True),
    ]
    for together in (
        starter.score(source, embeddings=True) for source in (tmp_path, [clip, words, cut])
    ):
        assert probabilities(together) == pytest.approx(
            np.vstack([*map(probabilities, alone)]), abs=1e-4
        )
        np.testing.assert_allclose(
            together.embeddings, np.vstack([one.embeddings for one in alone]), atol=1e-3
        )


def test_a_note_that_concerns_several_files_stands_once(starter, file, speech, tmp_path):
    for name in ("a.wav", "old/a.wav", "b.wav"):
        file(name, sound=0 * speech)
    assert starter.score(tmp_path).notes == [
        "3 files: No speech was found. (a.wav, b.wav, old/a.wav)"
    ]


def test_an_array_scores_as_its_file_does(starter, file, speech):
    voice = {"modalities": "audio", "speakers": "none"}
    scores = starter.score(speech, sample_rate=SAMPLE_RATE, **voice)
    expected = probabilities(starter.score(file("a.wav", sound=speech), **voice))
    assert probabilities(scores) == pytest.approx(expected, abs=1e-2)
    assert [turn.audio for turn in scores.utterances] == [None] * len(expected)


@pytest.mark.parametrize(
    "given",
    [
        lambda x: x.tolist(),
        lambda x: x[None],
        lambda x: np.stack([x, x], axis=1),
        lambda x: (x * 2**15).astype(np.int16),
        lambda x: (x * 2**15).astype(np.int64),
        lambda x: (x * 2**15).astype(np.float32),
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: (x * 2**7 + 2**7).astype(np.uint8),
    ],
)
def test_samples_may_have_any_usual_type_and_shape(given):
    sound = 0.5 * np.sin(np.arange(1000) / 9)
    with as_wave_file(given(sound), 44_100) as path, wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(2000), "<i2").reshape(1000, -1)
        assert file.getframerate() == 44_100
    assert samples[:, -1] / 2**15 == pytest.approx(sound, abs=0.01)
    assert not path.exists()


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (np.zeros(9), {}, "needs its sample_rate"),
        ([0.1, 0.2], {}, "needs its sample_rate"),
        (np.zeros(9), {"sample_rate": 44.1}, "whole number of hertz"),
        (np.zeros(0), {"sample_rate": 8000}, "empty"),
        (np.zeros((20, 30)), {"sample_rate": 8000}, r"not the shape \(20, 30\)"),
        (np.full(9, np.nan), {"sample_rate": 8000}, "NaN"),
        (TURNS, {"sample_rate": 8000}, "expected real numbers"),
        ("a.wav", {"sample_rate": 8000}, "a file has its own"),
        (None, {}, "not NoneType"),
        (TURNS[0], {}, "not dict"),
        (pd.DataFrame(TURNS), {}, "to_dict"),
        ("", {}, "the path is empty"),
        ("Hello there. " * 40, {}, "no such file"),
        ([], {}, "the list is empty"),
        (["Hello.", "Bye."], {}, "none of the 2 inputs.*Hello.: no such file"),
        ([*TURNS, "Bye."], {}, "turn 3: expected a dict"),
        ([{"words": "Hi."}], {}, "turn 1: text: Field required"),
        ([{"text": np.zeros(2)}], {}, "turn 1: text"),
        ([{"text": "Hi.", "start": 2, "end": 1}], {}, "before its start"),
        (TURNS, {"transcript": "a.vtt"}, "takes no transcript"),
        ("a.wav", {"transcript": 3}, "transcript: expected a path"),
        (TURNS, {"speaker": 2}, "did you mean 'speakers'"),
        (TURNS, {"modalities": ["audio"]}, "nothing that this model can use"),
    ],
)
def test_bad_input_is_refused_with_the_cause(starter, source, options, message):
    with pytest.raises(InputError, match=message):
        starter.score(source, **options)


def test_results_go_into_pandas(starter):
    scores = starter.score(TURNS)
    table = scores.to_pandas()
    assert table[["speaker", "text"]].to_dict("records") == TURNS
    assert table.filter(regex="^p_").to_numpy() == pytest.approx(probabilities(scores))
    assert list(table.text_emotion) == list(table.emotion)
    assert table.start.dtype == float


def test_features_and_embeddings_are_what_the_heads_were_given_and_made(starter):
    scores = starter.score([*TURNS, {"text": ""}], embeddings=True)
    assert {name: rows.shape for name, rows in scores.features.items()} == {
        name: (3, width) for name, width in starter.card.widths.items()
    }
    for rows in (scores.features["text"], scores.embeddings):
        assert np.isnan(rows).any(axis=1).tolist() == [False, False, True]
        assert not np.allclose(rows[0], rows[1])
    assert np.isnan(scores.features["audio"]).all()


def test_several_inputs_give_features_where_there_are_no_embeddings(starter, file, monkeypatch):
    monkeypatch.setattr("unifast.app.inference.scorer.is_exported", lambda _: True)
    scores = starter.score([file("a.txt", "I love it!"), file("b.txt", "No.")], embeddings=True)
    assert (len(scores.features["text"]), scores.embeddings) == (2, None)


def test_scores_are_saved_below_the_home_folder(starter, tmp_path, monkeypatch):
    scores = starter.score(TURNS)
    monkeypatch.setenv("HOME", str(tmp_path))
    save_scores(scores, "~/a.json")
    assert (tmp_path / "a.json").is_file()


def test_the_heads_run_once_unless_each_modality_is_asked_for(starter, file, speech, monkeypatch):
    calls, run = [], type(starter.model).probabilities
    monkeypatch.setattr(
        type(starter.model), "probabilities", lambda *given: calls.append(1) or run(*given)
    )
    manifest = file("a.csv", f"text,audio\nHello.,{file('a.wav', sound=speech).name}")
    (turn,) = starter.score(manifest, by_modality=False).utterances
    assert (len(calls), turn.modalities, turn.by_modality) == (1, ["text", "audio"], {})


def test_an_unlikely_emotion_is_flagged_and_kept(starter, tmp_path):
    sure, unsure = (with_card(starter, unsure_below=least).score(TURNS) for least in (0.0, 1.0))
    save_scores(unsure, str(tmp_path / "a.json"))
    first = json.loads((tmp_path / "a.json").read_text())["utterances"][0]
    assert (first["unsure"], first["emotion"]) == (True, sure.utterances[0].emotion)
    assert not sure.utterances[0].unsure


FRENCH = {"text": "Je ne pensais vraiment pas qu'ils allaient nous rappeler aussi vite."}
ENGLISH = {"text": "I really did not expect that they would call us back so soon."}


def test_words_in_another_language_are_shown_but_not_scored(starter):
    english = with_card(starter, languages=("en",))
    scores = english.score([ENGLISH, FRENCH, ENGLISH, {"text": "No!"}])
    assert [bool(turn.emotion) for turn in scores.utterances] == [True, False, True, True]
    assert scores.utterances[1].text == FRENCH["text"]
    assert scores.notes == [
        "The words of 1 of 4 utterances are in French, so they are shown but not scored: "
        "this model reads English."
    ]
    assert english.score([{"text": "Non !"}], language="fr").utterances[0].emotion is None
    assert english.score([FRENCH], language="en").utterances[0].emotion
    assert with_card(starter, languages=("en", "fr")).score([FRENCH]).notes == []


def test_the_voice_still_counts_when_the_words_do_not(starter, file, speech):
    clip, words = file("a.wav", sound=speech), file("a.txt", FRENCH["text"])
    scores = with_card(starter, languages=("en",)).score(clip, transcript=words, speakers="none")
    assert scores.utterances[0].modalities == ["audio"]


@pytest.mark.parametrize(("corpus", "is_scored"), [("manifest", True), ("meld", False)])
def test_a_model_that_records_no_language_is_judged_by_its_corpus(starter, corpus, is_scored):
    scores = with_card(starter, languages=(), trained_on={"corpus": corpus}).score([FRENCH])
    assert bool(scores.utterances[0].emotion) == is_scored
    assert "in French" in scores.notes[0]


def test_noise_is_no_voice_and_a_lost_clip_is_named_without_its_folder(starter, file, speech):
    file("noise.wav", sound=np.random.default_rng(0).normal(0, 0.1, 32_000).astype(np.float32))
    file("voice.wav", sound=speech)
    scores = starter.score(file("a.csv", "audio\nnoise.wav\nvoice.wav\nold/lost.wav"))
    assert [bool(turn.emotion) for turn in scores.utterances] == [False, True, False]
    assert scores.notes == [
        "No speech was heard in 1 of 3 utterances.",
        "Left out, as it cannot be read: lost.wav: No such file or directory",
    ]


OWN_HEAD = """
from unifast.models.fusion.late import LateHead

class Mine(LateHead):
    pass
"""


def test_a_model_imports_its_own_head_only_when_that_is_named(toy, quick, file, monkeypatch):
    monkeypatch.syspath_prepend(file("own_late.py", OWN_HEAD).parent)
    fusion = FusionSettings(name="own_late:Mine")
    run = toy.train(quick.changed({"training.epochs": 1}).model_copy(update={"fusion": fusion}))
    del sys.modules["own_late"]
    for head in (None, "own_late:Other"):
        with pytest.raises(InputError, match="own_late:Mine"):
            Scorer.load(run, head=head)
    assert "own_late" not in sys.modules
    manifest, files = toy.write()
    scores = Scorer.load(run, head="own_late:Mine").score(manifest, features=files, embeddings=True)
    assert scores.features["audio"] == pytest.approx(toy.values["audio"], abs=1e-5)
    assert len(scores.embeddings) == 200
