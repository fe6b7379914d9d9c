import numpy as np
import pytest

from unifast import InputError, h_score, maximal_correlation, task_order, transferability
from unifast.models.analysis.hscore import h_scores


def sample(rows=200, width=6, signal=1.0, seed=0):
    random = np.random.default_rng(seed)
    labels = random.choice(3, rows, p=[0.6, 0.3, 0.1])
    return signal * random.normal(size=(3, width))[labels] + random.normal(
        size=(rows, width)
    ), labels


def by_the_formula(features, labels, shrinkage=0.0):
    means = np.array([features[labels == label].mean(0) for label in labels])
    covariance = np.cov(features.T)
    shrunk = (1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance))
    return (1 - shrinkage) * np.trace(np.linalg.pinv(shrunk, 1e-10) @ np.cov(means.T))


@pytest.mark.parametrize("shape", [(200, 6), (30, 80)])
@pytest.mark.parametrize("shrinkage", [0, 0.3])
def test_it_is_its_formula(shape, shrinkage):
    features, labels = sample(*shape)
    expected = by_the_formula(features, labels, shrinkage)
    assert h_score(features, labels, shrinkage=shrinkage) == pytest.approx(expected)


def test_units_and_constant_or_repeated_columns_change_nothing():
    features, labels = sample()
    padded = np.c_[features * np.logspace(-8, 8, 6), np.full(200, 0.1), features[:, :2] + 1e4]
    assert h_score(padded, np.array(["a", "b", "c"])[labels]) == pytest.approx(
        h_score(features, labels)
    )
    assert h_score(np.ones((200, 3)), labels) == 0


@pytest.mark.parametrize("shrinkage", [0, 0.5])
def test_chance_is_what_shuffled_labels_score(shrinkage):
    features, labels = sample(width=60)
    shuffles = {str(n): np.random.default_rng(n).permutation(labels) for n in range(200)}
    scores = h_scores(features, shuffles, shrinkage=shrinkage).values()
    assert np.mean([score.value - score.chance for score in scores]) == pytest.approx(0, abs=0.01)


def test_the_adjusted_score_is_not_won_by_width():
    narrow, labels = sample(width=2, signal=0.7)
    noise = np.random.default_rng(1).normal(size=(200, 120))
    good, wide = (h_scores(one, {"y": labels})["y"] for one in (narrow, noise))
    assert good.value < wide.value
    assert good.adjusted > wide.adjusted


@pytest.mark.parametrize(
    ("features", "labels", "message"),
    [
        (np.ones((4, 2)), [0, 1, 0], "unequal row counts: features has 4, and labels 3"),
        (np.ones((3, 2)), [1, 1, 1], "at least two classes"),
        ([[1, 2], [3, np.inf]], [0, 1], r"non-finite value \(inf\) in row 1, column 1"),
        ([[1], [2]], [0, np.nan], "labels: non-finite"),
        ([["a"], ["b"]], [0, 1], "must be numbers"),
    ],
)
def test_bad_input_names_its_cause(features, labels, message):
    with pytest.raises(InputError, match=message):
        h_score(features, labels)


@pytest.mark.parametrize("seed", range(5))
def test_ace_finds_the_joint_tables_second_singular_value(seed):
    random = np.random.default_rng(seed)
    x = random.integers(6, size=500)
    y = np.where(random.random(500) < 0.2 * seed, x % 4, random.integers(4, size=500))
    joint = np.histogram2d(x, y, (6, 4))[0] / 500
    singular = np.linalg.svd(joint / np.sqrt(np.outer(joint.sum(1), joint.sum(0))))[1]
    correlation, f, g = maximal_correlation(x, y)
    assert correlation == pytest.approx(singular[1], abs=1e-9)
    assert np.corrcoef(f[x], g[y])[0, 1] == pytest.approx(correlation)


def test_ace_on_independent_and_on_equal_variables():
    assert maximal_correlation([0, 0, 1, 1], list("abab")).correlation == pytest.approx(0)
    assert maximal_correlation([0, 1, 2, 1], list("abcb")).correlation == pytest.approx(1)


def test_transfer_follows_the_chain_of_related_tasks():
    ratios = transferability([[2.0, 2.7, 0.1], [1.6, 3.0, 0.7], [0.2, 0.6, 1.0]])
    np.testing.assert_allclose(ratios, [[1, 0.9, 0.1], [0.8, 1, 0.7], [0.1, 0.2, 1]])
    first, *others = task_order(ratios)
    assert (first, sorted(others)) == ((1, None), [(0, 1), (2, 1)])
