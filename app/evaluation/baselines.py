"""What a model has to beat: the commonest label, and logistic regression on the same features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from unifast.data.arrays import Doubles, Floats, Ints, Mask
from unifast.data.conversation import Modality
from unifast.data.turns import Turns

_PENALTIES = (1e4, 1e3, 100.0, 10.0, 1.0, 0.1)  # L2, against the summed loss: scikit-learn's 1 / C
_USUAL_PENALTY = 10.0  # with nothing to validate on
_FEWEST_TO_DIVIDE = 40  # labels, of which a quarter then stand in for validation
_MOST_DEVIATIONS = 10.0
# These bound the cost on a large corpus. Only the last fit reads every row.
_SEARCH_ROWS, _ITERATIONS, _ITERATIONS_ON_ALL_ROWS = 8000, 60, 30


@dataclass(frozen=True)
class MajorityBaseline:
    """The share of each label in training, in the row's own corpus where that has labels."""

    counts: Doubles  # (corpora + 1, C); the last row is for all of them

    @classmethod
    def fit(cls, parts: Sequence[Turns], classes: int) -> Self:
        label = np.concatenate([part.label[part.labelled] for part in parts])
        corpus = np.concatenate([_corpus(part)[part.labelled] for part in parts])
        counts = np.zeros((corpus.max() + 2, classes))
        np.add.at(counts, (corpus, label), 1)
        counts[~counts.any(axis=1)] = counts.sum(axis=0)
        return cls(counts + 0.5)

    def probabilities(self, turns: Turns) -> Floats:
        counts = self.counts[_corpus(turns).clip(max=len(self.counts) - 1)]
        return np.asarray(counts / counts.sum(axis=1, keepdims=True), np.float32)


@dataclass(frozen=True)
class LinearBaseline:
    """A logistic regression for each modality, and a weighted sum of their log probabilities.

    The penalties and the sum's weights are chosen on validation. It sees no other turn as context.
    """

    regressions: dict[Modality, "_Regression"]
    log_prior: Doubles
    weights: Doubles  # one a regression

    @classmethod
    def fit(cls, train: Turns, validation: Turns, classes: int, *, refit: bool = False) -> Self:
        """`refit` ends by training on the validation rows too."""
        if not validation.labelled.any() and train.labelled.sum() >= _FEWEST_TO_DIVIDE:
            rows = np.flatnonzero(train.labelled)
            # In runs, so that neighbouring turns mostly stay on one side.
            is_held_out = np.arange(len(rows)) * 12 // len(rows) % 4 == 3
            train, validation, refit = train[rows[~is_held_out]], train[rows[is_held_out]], True
        log_prior = log_softmax(np.log(MajorityBaseline.fit([train], classes).counts[-1]))
        fits = {
            name: _Regression.fit(name, train, validation, log_prior, refit)
            for name in train.features
            if (train.keeping([name]).usable & train.labelled).any()
        }
        held_out = validation[np.flatnonzero(validation.labelled)]
        validated = {name: one for name, (one, _) in fits.items()}
        evidence = _evidence(validated, held_out, log_prior)

        def loss(weights: Doubles) -> tuple[float, Doubles]:
            logits = log_prior + evidence @ weights
            value, gradient = _cross_entropy(logits, held_out.label, held_out.label_mask)
            # The pull towards the plain sum decides where validation has few labels.
            away = weights - 1
            return value + 2 * float(away @ away), np.tensordot(gradient, evidence, 2) + 4 * away

        weights = _minimised(loss, np.ones(len(fits)), _ITERATIONS) if fits else np.ones(0)
        return cls({name: final for name, (_, final) in fits.items()}, log_prior, weights)

    def probabilities(self, turns: Turns) -> Floats:
        logits = self.log_prior + _evidence(self.regressions, turns, self.log_prior) @ self.weights
        return np.where(turns.usable[:, None], softmax(logits, axis=1), np.nan).astype(np.float32)


class _Rows(NamedTuple):
    values: Floats  # standardised
    label: Ints
    label_mask: Mask | None


class _Regression(NamedTuple):
    mean: Floats
    scale: Floats
    coefficients: Doubles  # (K + 1, C); the last row is the intercept

    @classmethod
    def fit(
        cls, name: Modality, train: Turns, validation: Turns, log_prior: Doubles, refit: bool
    ) -> tuple[Self, Self]:
        """The regression that validation has not trained, and the final one."""

        def labelled(turns: Turns) -> Ints:
            return np.flatnonzero(turns.keeping([name]).usable & turns.labelled)

        searched = np.random.default_rng(0).permutation(labelled(train))[:_SEARCH_ROWS]
        values = train.features[name][searched]
        mean, spread = values.mean(0, dtype=np.float64), values.std(0)
        varies = np.ptp(values, axis=0) > 0
        scale = varies / spread.clip(min=1e-30)
        start = np.r_[np.zeros((len(mean), len(log_prior))), [log_prior]]
        best = cls(mean.astype(np.float32), scale.astype(np.float32), start)

        def rows(turns: Turns, chosen: Ints) -> _Rows:
            mask = None if turns.label_mask is None else turns.label_mask[chosen]
            return _Rows(best.standardised(turns, name, chosen), turns.label[chosen], mask)

        sample, held_out = rows(train, searched), rows(validation, labelled(validation))
        lowest, chosen = np.inf, _PENALTIES[0]
        for penalty in _PENALTIES if len(held_out.label) else [_USUAL_PENALTY]:
            tried = best.trained([sample], penalty, _ITERATIONS)
            loss, _ = _cross_entropy(tried.logits(held_out.values), *held_out[1:])
            if loss > lowest:
                break
            best, lowest, chosen = tried, loss, penalty
        if len(searched) < len(labelled(train)):
            sample = rows(train, labelled(train))
            best = best.trained([sample], chosen, _ITERATIONS_ON_ALL_ROWS)
        if not refit:
            return best, best
        return best, best.trained([sample, held_out], chosen, _ITERATIONS_ON_ALL_ROWS)

    def standardised(self, turns: Turns, name: Modality, rows: Ints) -> Floats:
        values = turns.features[name][rows].astype(np.float32, copy=False)
        values -= self.mean
        values *= self.scale
        return values.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=values)

    def logits(self, standardised: Floats) -> Doubles:
        slopes = self.coefficients[:-1].astype(np.float32)  # or numpy would widen every feature
        return np.asarray(standardised @ slopes + self.coefficients[-1])

    def trained(self, parts: Sequence[_Rows], penalty: float, iterations: int) -> Self:
        def loss(flat: Doubles) -> tuple[float, Doubles]:
            tried = self._replace(coefficients=flat.reshape(self.coefficients.shape))
            gradient = penalty * tried.coefficients
            gradient[-1] = 0
            total = float(np.vdot(gradient, tried.coefficients)) / 2
            for values, label, label_mask in parts:
                value, by_logit = _cross_entropy(tried.logits(values), label, label_mask)
                total += value
                gradient[:-1] += (by_logit.T.astype(np.float32) @ values).T
                gradient[-1] += by_logit.sum(axis=0)
            return total, gradient.ravel()

        found = _minimised(loss, self.coefficients.ravel(), iterations)
        return self._replace(coefficients=found.reshape(self.coefficients.shape))


def _evidence(regressions: dict[Modality, _Regression], turns: Turns, prior: Doubles) -> Doubles:
    """`(N, C, M)`: how far each modality moves each log probability, and 0 where it is absent."""
    evidence = np.zeros((len(turns), len(prior), len(regressions)))
    for index, (name, regression) in enumerate(regressions.items()):
        rows = np.flatnonzero(turns.keeping([name]).usable)
        logits = regression.logits(regression.standardised(turns, name, rows))
        evidence[rows, :, index] = log_softmax(logits, axis=1) - prior
    return evidence


def _cross_entropy(logits: Doubles, label: Ints, label_mask: Mask | None) -> tuple[float, Doubles]:
    """The sum over rows, and its gradient."""
    log_shares = log_softmax(logits if label_mask is None else logits - 1e4 * ~label_mask, axis=1)
    gradient, given = np.exp(log_shares), (np.arange(len(label)), label)
    gradient[given] -= 1
    return -float(log_shares[given].sum()), gradient


def _minimised(
    loss: Callable[[Doubles], tuple[float, Doubles]], start: Doubles, iterations: int
) -> Doubles:
    options = {"maxiter": iterations, "ftol": 1e-5}
    return np.asarray(minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x)


def _corpus(turns: Turns) -> Ints:
    return np.zeros_like(turns.label) if turns.corpus is None else turns.corpus
