from dataclasses import replace

import numpy as np
import pytest
import torch

from unifast.data.batch import Batch
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.exported.graphs import write_graphs
from unifast.models.fusion import ensemble
from unifast.models.fusion.discriminant import Discriminant
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.fusion.heads import build_head
from unifast.models.fusion.settings import FusionSettings
from unifast.models.onnx_session import Session

WIDTHS = {"audio": 40, "visual": 8}


def corpus(seed, count=600, *, label=None, signal=1.0, offset=0.0, shares=None):
    """Twenty monologues. Each emotion has its features, and each speaker an `offset` in them."""
    random, speaker = np.random.default_rng(seed), np.arange(count) * 20 // count
    label = random.choice(3, count, p=shares) if label is None else label
    features = {}
    for name, width in WIDTHS.items():
        emotions = np.linalg.qr(np.random.default_rng(width).normal(size=(width, 3)))[0].T
        values = signal * emotions[label] + offset * random.normal(size=(20, width))[speaker]
        features[name] = (values + random.normal(size=(count, width))).astype(np.float32)
    return Turns(features, np.ones((count, 2), bool), speaker.copy(), speaker, label)


def with_labels(turns, every):
    return replace(turns, label=np.where(np.arange(len(turns)) % every, UNKNOWN, turns.label))


def fitted(train, **settings):
    """The discriminant alone, as an ensemble holds it."""
    torch.manual_seed(0)
    fusion = FusionSettings(**{"width": 8, "window": 0, "discriminant_weight": 1} | settings)
    model = Ensemble([build_head(WIDTHS, 3, fusion)])
    model.prepare(train)
    return model


def accuracy(model, turns):
    return (model.logits(turns).argmax(1) == turns.label).mean()


def test_it_is_fishers_discriminant_with_a_ridge_of_width_over_rows():
    train = replace(corpus(0), speaker=np.full(600, UNKNOWN)).keeping(["audio"])
    model = Discriminant(WIDTHS, 3, 0)
    model.fit(train, torch.zeros(600, 3))
    x = train.features["audio"].astype(float)
    x = (x - x.mean(0)) / x.std(0)
    means = np.stack([x[train.label == c].mean(0) for c in range(3)])
    within = np.cov((x - means[train.label]).T, bias=True) + np.eye(40) * 40 / 600
    weights = np.linalg.solve(within, means.T)
    expected = x @ weights - (means.T * weights).sum(0) / 2 + model.log_prior.numpy()
    np.testing.assert_allclose(model(Batch.of(train)).logits, expected, atol=2e-3)


def test_unlabelled_turns_teach_it():
    few, test = with_labels(corpus(0, 1200, signal=1.5), 40), corpus(1, 2000, signal=1.5)
    labelled_only = accuracy(fitted(few[np.flatnonzero(few.labelled)]), test)
    assert accuracy(fitted(few), test) > labelled_only + 0.04


def test_a_modality_that_no_label_reaches_learns_from_the_other():
    train = with_labels(corpus(0, signal=2), 2)
    train.present[train.labelled, 1] = False
    assert accuracy(fitted(train), corpus(1, signal=2).keeping(["visual"])) > 0.8


def test_few_labels_on_mostly_neutral_talk_leave_it_mostly_neutral():
    train, test = (corpus(seed, 1200, signal=1.5, shares=[0.9, 0.05, 0.05]) for seed in (0, 1))
    said = fitted(with_labels(train, 15)).logits(test).argmax(1)
    assert (said == 0).mean() > 0.85


def test_context_is_used_where_emotions_last_and_only_there():
    lasting = np.arange(600) // 10 % 3
    assert fitted(corpus(0), window=4).discriminant.context_weight == 0
    model, test = fitted(corpus(0, label=lasting), window=4), corpus(1, label=lasting)
    assert accuracy(model, test) > accuracy(fitted(corpus(0, label=lasting)), test) + 0.1


def test_it_learns_from_speakers_who_each_have_one_emotion():
    train = corpus(0, label=np.arange(600) // 30 % 3, signal=2)
    assert accuracy(fitted(train), corpus(1, signal=2)) > 0.9


def test_absent_values_and_batch_mates_change_nothing():
    train = corpus(0, label=np.arange(600) // 10 % 3)
    train.present[::3, 0] = train.present[::4, 1] = False
    before = fitted(train, window=4).logits(train)
    for values, present in zip(train.features.values(), train.present.T, strict=True):
        values[~present] = np.nan
    model = fitted(train, window=4)
    apart = np.concatenate([model.logits(talk) for talk in train.chunks(1)])
    np.testing.assert_allclose(apart, before, atol=1e-4)


@pytest.mark.parametrize("every", [300, 600])
def test_one_or_two_labels_and_constant_features_give_finite_logits(every):
    train = with_labels(corpus(0), every)
    train.features["visual"][:] = 1
    assert np.isfinite(fitted(train, window=4, speaker_baseline=True).logits(corpus(1))).all()


def test_it_stays_out_of_training_on_several_corpora():
    train = replace(corpus(0), corpus=np.arange(600) // 300)
    np.testing.assert_array_equal(
        fitted(train).logits(train), fitted(train, discriminant_weight=0).logits(train)
    )


def test_the_sample_of_a_large_corpus_keeps_its_labels(monkeypatch):
    monkeypatch.setattr(ensemble, "_MOST_TURNS", 100)
    train = corpus(0, signal=3)
    train.label[:540] = UNKNOWN
    assert accuracy(fitted(train), corpus(1, signal=3)) > 0.9


@pytest.fixture(scope="module")
def models():
    """Without speakers' baselines, and with them."""
    train = corpus(0, 2000, signal=2, offset=1)
    return fitted(train), fitted(train, speaker_baseline=True)


def test_a_baseline_corrects_what_a_speakers_features_always_have(models):
    without, own = (accuracy(one, corpus(1, 1000, signal=2, offset=1)) for one in models)
    assert own > without + 0.04


@pytest.mark.parametrize("emotion", range(3))
def test_a_speaker_with_one_emotion_keeps_it(models, emotion):
    test = corpus(1, 1000, label=np.full(1000, emotion), signal=2, offset=1)
    without, own = (accuracy(one, test) for one in models)
    assert own > without - 0.03


def test_a_baseline_fades_with_fewer_turns_and_spares_an_unknown_speaker(models):
    test, shifts = corpus(1, signal=2, offset=1), []
    for speaker in (test.speaker, np.arange(600) // 3, np.arange(600), np.full(600, UNKNOWN)):
        without, own = (one.logits(replace(test, speaker=speaker)) for one in models)
        shifts.append(np.abs(own - without).mean())
    assert shifts[0] > shifts[1] > shifts[2] > shifts[3] == 0


def test_other_speakers_change_no_baseline(models):
    test = corpus(1, signal=2, offset=1)
    np.testing.assert_allclose(models[1].logits(test[:30]), models[1].logits(test)[:30], 1e-4)


def test_a_baseline_is_the_same_in_an_exported_graph(models, tmp_path):
    def inputs(turns):
        return models[0].logits(turns), turns.speaker, 3 - np.arange(len(turns)) % 2

    baseline, test = models[1].baseline, corpus(1, 100, signal=2, offset=1)
    test.speaker[::7] = UNKNOWN
    write_graphs({tmp_path / "baseline.onnx": baseline}, inputs(corpus(2, 40)), [[0]] * 3)
    exported = Session(tmp_path / "baseline.onnx")(*inputs(test))[0]
    np.testing.assert_allclose(exported, baseline(*map(torch.as_tensor, inputs(test))), atol=1e-3)
