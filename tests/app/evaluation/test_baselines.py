from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from unifast.app.evaluation import baselines
from unifast.app.evaluation.baselines import LinearBaseline, MajorityBaseline
from unifast.data.turns import Turns


@pytest.fixture
def turns():
    """Three uneven classes. The voice tells them apart, and the face is noise."""
    random = np.random.default_rng(0)
    label = random.choice(3, 900, p=[0.2, 0.5, 0.3])
    audio = 100 + 0.5 * random.normal(size=(3, 20))[label] + random.normal(size=(900, 20))
    features = {"audio": audio, "visual": random.normal(size=(900, 300))}
    features = {name: values.astype(np.float32) for name, values in features.items()}
    return Turns(features, np.ones((900, 2), bool), np.arange(900), np.arange(900), label)


def accuracy(baseline, turns):
    return np.mean(baseline.probabilities(turns).argmax(1) == turns.label)


def test_the_regression_is_scikit_learns(turns, monkeypatch):
    monkeypatch.setattr(baselines, "_FEWEST_TO_DIVIDE", 1000)
    voice = turns.keeping(["audio"])
    found = LinearBaseline.fit(voice, voice[:0], 3).probabilities(voice)
    values = scale(turns.features["audio"].astype(float))
    expected = LogisticRegression(C=0.1, tol=1e-8).fit(values, turns.label).predict_proba(values)
    assert found == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("end", [400, 300], ids=["with validation", "without"])
def test_a_useless_modality_costs_nothing(turns, end):
    voice = turns.keeping(["audio"])
    alone = accuracy(LinearBaseline.fit(voice[:300], voice[300:400], 3), voice[400:])
    assert alone > 0.8
    assert accuracy(LinearBaseline.fit(turns[:300], turns[300:end], 3), turns[400:]) > alone - 0.02


def test_rows_beyond_those_searched_are_learned_from(turns, monkeypatch):
    expected = accuracy(LinearBaseline.fit(turns[:500], turns[500:600], 3), turns[600:])
    monkeypatch.setattr(baselines, "_SEARCH_ROWS", 30)
    assert (
        accuracy(LinearBaseline.fit(turns[:500], turns[500:600], 3), turns[600:]) > expected - 0.04
    )


def test_nothing_absent_or_unlabelled_is_read(turns):
    turns.present[::3, 0] = turns.present[::4, 1] = False
    turns.label[::5] = -1

    def answers():
        return LinearBaseline.fit(turns[:300], turns[300:400], 3).probabilities(turns[400:])

    before = answers()
    turns.features["audio"][::3] = turns.features["visual"][:400:5] = np.nan
    np.testing.assert_array_equal(answers(), before)
    assert np.isnan(before).any(1).tolist() == (~turns[400:].usable).tolist()


def test_the_majority_is_that_of_each_corpus(turns):
    assert {*MajorityBaseline.fit([turns], 3).probabilities(turns).argmax(1)} == {1}
    corpus = np.where(np.arange(900) < 100, 2, 1 * (turns.label == 0))
    joined = replace(turns, corpus=corpus, label=np.where(corpus == 2, -1, turns.label))
    answers = MajorityBaseline.fit([joined], 3).probabilities(joined).argmax(1)
    assert answers.tolist() == np.take([1, 0, 1], corpus).tolist()
