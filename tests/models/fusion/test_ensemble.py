from dataclasses import replace

import numpy as np
import pytest
import torch

from unifast.data.turns import Turns
from unifast.models.calibration import softmax
from unifast.models.fusion.base import Fused, FusionHead
from unifast.models.fusion.ensemble import Ensemble


class Adding(FusionHead):
    """Reads each present modality's features as its logits."""

    def __init__(self, gain=1.0):
        super().__init__({"text": 3, "audio": 3}, 3, None)
        self.gain = gain

    def forward(self, batch):
        each = torch.stack(list(batch.features.values()), dim=1) * batch.present[..., None]
        return Fused(self.gain * each.sum(1), each, [], [], [])


def noisy_turns(count, seed):
    """The text's logits are honest, and the audio's claim four times what they know."""
    random = np.random.default_rng(seed)
    label = random.integers(3, size=count)
    text, audio = (
        (gain * signal * (signal * np.eye(3)[label] + random.normal(size=(count, 3))))
        for signal, gain in ((1.5, 1), (0.5, 4))
    )
    features = {"text": text.astype(np.float32), "audio": audio.astype(np.float32)}
    return Turns(features, np.ones((count, 2), bool), np.arange(count), label * 0, label)


def test_the_heads_logits_are_averaged():
    turns = noisy_turns(5, 0)
    both = Ensemble([Adding(1), Adding(3)]).logits(turns)
    np.testing.assert_allclose(both, Ensemble([Adding(2)]).logits(turns), rtol=1e-5)


@pytest.mark.parametrize("kept", [["text"], ["audio"], ["text", "audio"]])
def test_confidence_matches_accuracy_with_each_set_of_modalities(kept):
    ensemble = Ensemble([Adding()])
    ensemble.calibrate(noisy_turns(3000, 0))
    new = noisy_turns(3000, 1).keeping(kept)
    shares = softmax(ensemble.logits(new))
    assert shares.max(1).mean() == pytest.approx((shares.argmax(1) == new.label).mean(), abs=0.03)


def test_a_set_that_validation_lacks_gets_the_overall_temperature():
    turns = noisy_turns(300, 0)
    ensemble = Ensemble([Adding(5)])
    ensemble.calibrate(replace(turns, present=turns.present & [True, False]))
    assert ensemble.temperatures.tolist() == pytest.approx([5] * 4, rel=0.2)


def test_a_few_labels_do_not_leave_it_unsure():
    ensemble, new, gaps = Ensemble([Adding()]), noisy_turns(2000, 99).keeping(["text"]), []
    for seed in range(20):
        ensemble.calibrate(noisy_turns(25, seed))
        shares = softmax(ensemble.logits(new))
        gaps.append(shares.max(1).mean() - (shares.argmax(1) == new.label).mean())
    assert abs(np.mean(gaps)) < 0.04
