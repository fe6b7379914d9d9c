"""What an earlier release saved. A fixture is never made again: a new format gets a new one."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest

from unifast import InputError, Scorer
from unifast.app.settings import load_settings
from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT
from unifast.data.conversation import Span
from unifast.data.media.audio import read_sound
from unifast.models.encoders import build_encoder
from unifast.models.encoders.settings import AudioSettings
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.speech.detection import silero_file

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1"


def test_a_model_of_format_1_scores_as_it_did():
    scores = Scorer.load(FORMAT_1, "cpu").score(SAMPLE_RECORDING, transcript=SAMPLE_TRANSCRIPT)
    assert scores.labels == ["happy", "sad", "neutral", "angry", "excited", "frustrated"]
    together_and_alone = [
        [[*shares.values()] for shares in (turn.probabilities, *turn.by_modality.values())]
        for turn in scores.utterances
    ]
    expected = json.loads((FORMAT_1 / "expected.json").read_bytes())
    np.testing.assert_allclose(together_and_alone, expected, atol=1e-3)


def test_its_settings_still_load():
    assert load_settings(FORMAT_1 / "settings.yaml").training.heads == 2


def test_its_weights_have_no_checksum_but_never_give_nan(tmp_path):
    weights = shutil.copytree(FORMAT_1, tmp_path / "run") / "model.safetensors"
    content = weights.read_bytes()
    weights.write_bytes(content[: len(content) // 2].ljust(len(content), b"\xff"))
    with pytest.raises(InputError, match="damaged"):
        Scorer.load(weights.parent, "cpu").score(SAMPLE_TRANSCRIPT)


def test_an_export_of_format_1_scores_and_transcribes_as_it_did(tmp_path):
    """Its networks are tiny and random. Silero's file was left out of the archive, for its size."""
    with tarfile.open(FORMAT_1.with_name("export-format-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.copyfile(silero_file(), tmp_path / "speech.onnx")
    expected, scorer = json.loads((tmp_path / "expected.json").read_bytes()), Scorer.load(tmp_path)

    turns = scorer.score(SAMPLE_RECORDING, transcript=SAMPLE_TRANSCRIPT).utterances
    found = [[*turn.probabilities.values()] for turn in turns]
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-4)
    sounds = read_sound(SAMPLE_RECORDING, [Span(SAMPLE_RECORDING, 1, 2)])
    words = next(scorer.runtime.transcriber(sounds, "en")).words
    assert words[0].text.startswith(expected["heard"])  # its limit on tokens was lower


def test_cached_features_keep_their_keys():
    encoder = build_encoder("audio", AudioSettings(name="prosody"), TorchBackend())
    assert encoder.identity == ("audio", {"name": "prosody", "revision": None, "layers": None}, [])
