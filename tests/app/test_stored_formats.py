"""What an earlier release saved. A fixture is never made again: a new format gets a new one."""

import json
from pathlib import Path

import numpy as np

from unifast import Scorer
from unifast.app.settings import load_settings
from unifast.app.starter import SAMPLE_RECORDING, SAMPLE_TRANSCRIPT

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
