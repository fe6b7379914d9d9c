"""Keeping what one encoder's features share with another's (Lewis et al. 2026)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import svd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from unifast.data.arrays import Doubles
from unifast.data.errors import InputError
from unifast.models.analysis.checks import as_classes, as_features, as_shrinkage, same_rows
from unifast.models.analysis.whitening import Whitened


class SharedProjection(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Projects features onto their canonical directions with a partner, which only `fit` needs.

    Args:
        n_components: the most directions to keep; by default, all that both sides have.
        shrinkage: pulls each side's correlations towards 0, which wide features need.
        balanced: weigh the rows so that each class of `y` counts the same.

    Attributes:
        correlations_: of each pair of directions on the rows fitted, highest first. Under
            shrinkage they are covariances, and may pass 1.
    """

    def __init__(
        self, n_components: int | None = None, *, shrinkage: float = 0.0, balanced: bool = False
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.balanced = balanced

    def fit(self, X: ArrayLike, y: ArrayLike | None = None, *, partner: ArrayLike) -> Self:
        sides = {"features": as_features(X), "partner": as_features(partner, "partner")}
        same_rows(sides)
        if self.n_components is not None and self.n_components < 1:
            raise InputError(f"n_components: must be at least 1, not {self.n_components}")
        weights = None
        if self.balanced:
            if y is None:
                raise InputError("balanced: needs the labels, as `y`")
            classes = as_classes(y)
            same_rows(sides | {"labels": classes})
            weights = 1 / np.bincount(classes)[classes]

        for name, side in sides.items():
            if (side == side[0]).all():
                raise InputError(f"{name}: every row is the same, so nothing is shared")
        shrinkage = as_shrinkage(self.shrinkage)
        own, other = (Whitened.of(side, shrinkage, weights) for side in sides.values())
        cross = own.whitener.T @ (own.rows.T @ other.rows / len(own.rows)) @ other.whitener
        left, values, right = svd(cross, full_matrices=False)
        kept = slice(self.n_components)
        self.correlations_ = values[kept]
        self.mean_, self.weights_ = own.mean, own.weights_of(left[:, kept])
        self.partner_mean_, self.partner_weights_ = other.mean, other.weights_of(right[kept].T)
        self.n_features_in_ = len(own.mean)
        return self

    def transform(self, X: ArrayLike) -> Doubles:
        check_is_fitted(self)
        return _project(X, "features", self.mean_, self.weights_)

    def transform_partner(self, partner: ArrayLike) -> Doubles:
        """The partner's features in the same coordinates."""
        check_is_fitted(self)
        return _project(partner, "partner", self.partner_mean_, self.partner_weights_)


def _project(values: ArrayLike, name: str, mean: Doubles, weights: Doubles) -> Doubles:
    rows = as_features(values, name)
    if rows.shape[1] != len(mean):
        raise InputError(f"{name}: has {rows.shape[1]} columns, and was fitted with {len(mean)}")
    return np.asarray((rows - mean) @ weights)
