from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import sem
from scipy.stats import t as student
from sklearn.metrics import accuracy_score, f1_score

from unifast.app.evaluation.intervals import Sample
from unifast.data.corpora import read_corpus


def sample(label, group):
    return Sample(label, label.max() + 1, group, np.full(len(label), ""))


def test_scores_are_scikit_learns_over_the_classes_that_have_rows():
    label, emotion = np.random.default_rng(0).integers([[3], [5]], size=(2, 90)) - [[0], [1]]
    held_out = replace(sample(label, np.arange(90) // 9), classes=4)
    for name, expected in {
        "accuracy": accuracy_score(label, emotion),
        "weighted_f1": f1_score(label, emotion, average="weighted"),
        "macro_f1": f1_score(label, emotion, average="macro", labels=[0, 1, 2]),
    }.items():
        assert held_out.score(name, {0: emotion}).mean == pytest.approx(expected)


def test_with_one_seed_the_interval_is_students_over_conversations():
    random = np.random.default_rng(0)
    right = random.random((8, 500)) < random.uniform(0.4, 0.9, (8, 1))
    found = sample(np.ones(4000, int), np.arange(4000) // 500).score(
        "accuracy", {0: right.ravel() * 1}
    )
    assert found.margin == pytest.approx(student.ppf(0.975, 7) * sem(right.mean(1)), rel=1e-3)


@pytest.mark.parametrize("better", [0, 1, 2, 3, 4, 5, 12])
def test_a_handful_of_utterances_is_no_difference_however_many_seeds_agree(better):
    label = np.arange(400) % 2
    theirs = np.where(np.arange(400) < better, 1 - label, label)
    found = sample(label, np.arange(400)).difference(
        "accuracy", dict.fromkeys(range(5), label), dict.fromkeys(range(5), theirs)
    )
    assert found.mean == pytest.approx(better / 400)
    assert found.margin > 0
    assert found.excludes_zero == (better > 5)  # as the sign test has it


def test_intervals_cover_the_truth_where_both_conversations_and_seeds_vary():
    random, group = np.random.default_rng(0), np.arange(600) // 30
    held_out, covered, from_seeds_alone = sample(np.ones(600, int), group), [], []
    for _ in range(300):
        chance = 0.6 + random.normal(0, 0.1, 20)[group] + random.normal(0, 0.02, (4, 1))
        right = 1 * (random.random(600) < chance)
        found = held_out.score("accuracy", dict(enumerate(right)))
        covered.append(abs(found.mean - 0.6) < found.margin)
        from_seeds_alone.append(abs(found.mean - 0.6) < student.ppf(0.975, 3) * sem(right.mean(1)))
    assert 0.93 < np.mean(covered) < 0.99
    assert np.mean(from_seeds_alone) < 0.75


def test_one_conversation_gives_no_interval():
    label = np.arange(50) % 2
    found = sample(label, np.zeros(50, int)).difference("accuracy", {0: label}, {0: 1 - label})
    assert (found.mean, found.margin, found.excludes_zero) == (1, None, False)


@pytest.mark.parametrize(("speakers", "groups"), [(5, {"speaker": 5}), (2, {"conversation": 20})])
def test_single_clips_are_grouped_by_speaker(write_manifest, speakers, groups):
    rows = [{"conversation": n, "speaker": f"s{n % speakers}", "text": "Hi"} for n in range(20)]
    corpus = read_corpus(write_manifest(rows))
    assert Sample.of(corpus, np.arange(20), np.zeros(20, int), 2).groups == groups
