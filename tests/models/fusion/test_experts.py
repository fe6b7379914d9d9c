from dataclasses import replace

import numpy as np
import pytest
import torch

from unifast.data.errors import InputError
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.calibration import softmax
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.fusion.experts import ExpertsHead, ExpertsSettings

NEUTRAL, ANGRY, SURPRISED = range(3)


def clips(features, label, corpus=None):
    rows = np.arange(len(label))
    values = {name: np.asarray(one, np.float32) for name, one in features.items()}
    present = np.ones((len(rows), len(values)), bool)
    return Turns(values, present, rows, rows, np.asarray(label), corpus)


def answer(ratios, **settings):
    """The probabilities when each expert finds those log ratios for angry and surprised."""
    head = ExpertsHead(dict.fromkeys(ratios, 1), 3, ExpertsSettings(**settings))
    for expert, own in zip(head.experts.requires_grad_(False), ratios.values(), strict=True):
        expert.linear.weight.zero_()
        expert.linear.bias.copy_(torch.tensor([0, *(one or 0 for one in own)]))
        expert.shares.copy_(torch.tensor([1, *(one is not None for one in own)]))
    half_a_second = clips({name: [[0.5]] for name in ratios}, [UNKNOWN])
    return softmax(Ensemble([head]).logits(half_a_second))[0]


def test_a_lone_expert_gives_its_prior_times_its_ratios():
    alone = {"prior": (6, 1, 1), "say": 0.2, "leak": 0.5, "muted": (2,)}
    odds = np.array([6, np.exp(-1), np.exp(2)])
    np.testing.assert_allclose(answer({"visual": (-1, 2)}, visual=alone), odds / odds.sum(), 1e-5)


def test_plain_words_do_not_outvote_an_angry_voice():
    ratios = {"text": (-5, -5), "audio": (2, -1)}
    assert answer(ratios).argmax() == NEUTRAL
    assert answer(ratios, text={"leak": 0.4}).argmax() == ANGRY


def test_a_talking_face_is_not_thereby_surprised():
    ratios = {"audio": (-1, -1), "visual": (0, 6)}
    assert answer(ratios).argmax() == SURPRISED
    assert answer(ratios, visual={"muted": (SURPRISED,)}).argmax() == NEUTRAL


def test_a_short_turn_counts_in_proportion():
    short = answer({"audio": (2, -1)}, audio={"full_seconds": 2})
    np.testing.assert_allclose(short, answer({"audio": (0.5, -0.25)}), 1e-5)


def test_a_label_that_was_never_taught_is_as_likely_as_the_other_emotions():
    np.testing.assert_allclose(answer({"audio": (-3, None)}), answer({"audio": (-3, -3)}), 1e-5)


def acted(random, count, loudness=0.0):
    """Anger shows in the first feature, and in the second, which the microphone moves too."""
    label = np.arange(count) % 2
    return random.normal(size=(count, 2)) + 3 * label[:, None] + [0, loudness], label


@pytest.mark.parametrize(("nuisance", "is_right"), [(0, False), (0.3, True)])
def test_unlabelled_plain_speech_makes_it_blind_to_the_microphone_but_not_deaf(nuisance, is_right):
    random = np.random.default_rng(0)
    actors, label = acted(random, 400)
    plain = random.normal(size=(200, 2)) + np.array([0, 6])
    corpus = np.repeat([0, 1], [400, 200])
    head = ExpertsHead({"audio": 2}, 2, ExpertsSettings(audio={"nuisance": nuisance}))
    head.prepare(clips({"audio": np.r_[actors, plain]}, [*label, *[UNKNOWN] * 200], corpus))
    others, truth = acted(random, 400, loudness=6)
    found = Ensemble([head]).logits(clips({"audio": others}, truth)).argmax(1)
    assert ((found == truth).mean() > 0.85) == is_right


def test_an_expert_is_as_sure_as_it_has_earned_on_other_corpora():
    random = np.random.default_rng(0)
    actors, label = acted(random, 400)
    turns = clips({"audio": actors}, label)
    head = ExpertsHead({"audio": 2}, 2, ExpertsSettings())
    head.prepare(turns)
    model = Ensemble([head])
    model.calibrate(replace(turns, label=np.where(random.random(400) < 0.3, 1 - label, label)))
    assert softmax(model.logits(turns)).max(1).mean() == pytest.approx(0.7, abs=0.05)


def test_a_prior_must_fit_the_labels():
    with pytest.raises(InputError, match="do not fit 3 labels"):
        ExpertsHead({"text": 2}, 3, ExpertsSettings(text={"prior": (1, 1)}))
