import numpy as np
import pytest
import torch

from unifast.data.batch import Batch
from unifast.data.turns import Turns
from unifast.models.calibration import softmax
from unifast.models.fusion.context import LayerSettings
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.fusion.late import LateHead

SETTINGS = LayerSettings(width=8, window=0)


def turns(present):
    random, rows = np.random.default_rng(0), np.arange(len(present))
    features = {name: random.normal(size=(len(rows), 4)) for name in ("text", "audio")}
    single = {name: values.astype(np.float32) for name, values in features.items()}
    return Turns(single, np.array(present, bool), rows, rows, (single["audio"][:, 0] > 0) * 1)


def joined(text, audio, *, neutral_leak=0.0, voice_knows=(1, 1, 1, 1)):
    """The head's answer to both, to text alone and to audio alone, if its experts say this."""
    head = LateHead({"text": 4, "audio": 4}, 4, SETTINGS).requires_grad_(False)
    head.neutral_leak[0], head.label_mask[1] = neutral_leak, torch.tensor(voice_knows)
    for expert, says in zip(head.experts, (text, audio), strict=True):
        expert.classifier[-1].weight.zero_()
        expert.classifier[-1].bias.copy_(torch.tensor(says).log())
    return softmax(Ensemble([head]).logits(turns([[1, 1], [1, 0], [0, 1]])))


def test_it_is_the_product_and_a_lone_modality_speaks_for_itself():
    text, audio = np.array([0.4, 0.3, 0.2, 0.1]), np.array([0.1, 0.6, 0.2, 0.1])
    np.testing.assert_allclose(
        joined(text, audio), [text * audio / (text @ audio), text, audio], 1e-5
    )


def test_plain_words_do_not_outvote_an_emotional_voice():
    text, audio = np.array([0.91, 0.03, 0.03, 0.03]), np.array([0.1, 0.8, 0.05, 0.05])
    assert joined(text, audio)[0].argmax() == 0
    odds = text * audio + 0.5 * (text * audio[0] + text[0] * audio) * [0, 1, 1, 1]
    np.testing.assert_allclose(
        joined(text, audio, neutral_leak=0.5), [odds / odds.sum(), text, audio], 1e-5
    )
    assert odds.argmax() == 1


@pytest.mark.parametrize("audio", [[0.97, 0.01, 0.01, 0.01], [0.1, 0.1, 0.1, 0.7]])
def test_a_modality_has_no_say_on_a_label_that_it_does_not_know(audio):
    both, _, voice = joined([0.2, 0.1, 0.1, 0.6], audio, neutral_leak=0.5, voice_knows=(1, 1, 1, 0))
    assert (both[3], voice[3]) == pytest.approx((0.6, 0.25))


def test_it_can_be_trained_and_absent_values_reach_nothing():
    torch.manual_seed(0)
    data, head = turns([[1, 1], [0, 1]] * 50), LateHead({"text": 4, "audio": 4}, 2, SETTINGS)
    data.features["text"][1::2] = np.nan
    head.prepare(data)
    batch, optimiser = Batch.of(data), torch.optim.Adam(head.parameters(), 0.02)
    for _ in range(60):
        optimiser.zero_grad()
        head.task_loss(head(batch), batch).backward()
        optimiser.step()
    assert (Ensemble([head]).logits(data).argmax(1) == data.label).mean() > 0.9
