import numpy as np
import pytest
from cca_zoo.linear import CCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from unifast import InputError, SharedProjection, agreement


def two_views(rows=300, widths=(12, 7), noise=1.0):
    random = np.random.default_rng(0)
    common = random.normal(size=(rows, 3))
    x, y = (
        common @ random.normal(size=(3, k)) + noise * random.normal(size=(rows, k)) for k in widths
    )
    return x, y, (common[:, 0] > 0.8).astype(int)


def assert_same_but_for_sign(ours, theirs):
    ours, theirs = (one / one.std(0) for one in (ours, theirs))
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(0)), theirs, atol=1e-5)


def test_it_agrees_with_cca_zoo():
    x, y, _ = two_views()
    ours = SharedProjection(5).fit(x, partner=y)
    first, second = CCA(n_components=5).fit([x, y]).transform([x, y])
    assert_same_but_for_sign(ours.transform(x), first)
    assert_same_but_for_sign(ours.transform_partner(y), second)
    expected = [np.corrcoef(a, b)[0, 1] for a, b in zip(first.T, second.T, strict=True)]
    np.testing.assert_allclose(ours.correlations_, expected, atol=1e-5)


def test_balancing_is_repeating_the_rare_class():
    x, y, _ = two_views()
    labels = np.arange(300) < 60
    repeated = np.repeat(np.arange(300), np.where(labels, 4, 1))
    balanced = SharedProjection(balanced=True).fit(x, labels, partner=y)
    plain = SharedProjection().fit(x[repeated], partner=y[repeated])
    assert_same_but_for_sign(balanced.transform(x), plain.transform(x))


def test_it_works_in_a_pipeline_on_wide_features_with_a_constant_column():
    x, y, labels = two_views(90, (200, 120))
    x[:, 0] = 3
    model = make_pipeline(SharedProjection(3, shrinkage=0.5), LogisticRegression())
    scores = cross_val_score(model, x, labels, params={"sharedprojection__partner": y}, cv=3)
    assert scores.mean() > 0.9 > 1 - labels.mean()


def test_bad_input_names_its_cause():
    x, y, _ = two_views()
    for call, message in (
        (lambda: SharedProjection().fit(x, partner=y[1:]), "unequal row counts"),
        (lambda: SharedProjection().fit(x, partner=0 * y), "partner: every row is the same"),
        (lambda: SharedProjection(balanced=True).fit(x, partner=y), "needs the labels"),
        (lambda: SharedProjection().fit(x, partner=y).transform(y), "has 7 columns"),
        (lambda: agreement(x[:4], y[:4]), "too few rows"),
    ):
        with pytest.raises(InputError, match=message):
            call()


def test_every_measure_tells_related_views_from_shuffled_ones():
    x, y, _ = two_views(600, noise=0.1)
    for name, (value, chance, spread) in agreement(x, y).items():
        assert value > chance + 2 * spread, name


def test_a_cca_that_memorises_its_rows_finds_no_agreement_in_noise():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 200, 300))
    for name, (value, chance, spread) in agreement(x, y, permutations=20).items():
        assert abs(value - chance) < 4 * spread, name
