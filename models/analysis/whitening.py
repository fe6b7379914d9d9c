"""Covariances and their whitening, for tall or wide features of any rank."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack, qr

from unifast.data.arrays import Doubles

_NEGLIGIBLE = 1e-10  # of a column's variance, once the others explain the rest


@dataclass(frozen=True)
class Whitened:
    """Features with `(rows @ whitener)` of unit covariance, after shrinkage.

    Columns are standardised first, so their units never matter. Shrinkage then pulls their
    correlations towards 0.
    """

    rows: Doubles  # centred, each times the root of its weight; at most m columns
    whitener: Doubles
    mean: Doubles
    scale: Doubles
    basis: Doubles | None  # of the rows' span, if there are fewer rows than columns
    freedom: float  # the rank, or less under shrinkage

    @classmethod
    def of(cls, features: NDArray[Any], shrinkage: float, weights: Doubles | None = None) -> Self:
        rows = features.astype(np.float64)
        mean = np.average(rows, axis=0, weights=weights)
        rows -= mean
        if weights is not None:
            rows *= np.sqrt(weights / weights.mean())[:, None]
        spread = np.sqrt(np.einsum("ij,ij->j", rows, rows) / len(rows))
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12 * abs(mean))
        rows *= scale

        basis = None
        if rows.shape[1] > len(rows):
            basis, triangle = qr(rows.T, mode="economic")
            rows = triangle.T
        shrunk = rows.T @ rows * ((1 - shrinkage) / len(rows))
        shrunk[np.diag_indices_from(shrunk)] += shrinkage
        whitener = _inverse_root(shrunk)
        freedom = whitener.shape[1] - shrinkage * float(np.vdot(whitener, whitener))
        return cls(rows, whitener, mean, scale, basis, freedom)

    def weights_of(self, directions: Doubles) -> Doubles:
        """Directions among the whitened columns, as weights on the centred original ones."""
        weights = self.whitener @ directions
        return self.scale[:, None] * (weights if self.basis is None else self.basis @ weights)


def _inverse_root(covariance: Doubles) -> Doubles:
    """W with WᵀCW = I. Pivoted Cholesky finds the rank in a tenth of an eigensolver's time."""
    upper, pivots, rank, _ = lapack.dpstrf(covariance, tol=_NEGLIGIBLE)
    whitener = np.zeros((len(covariance), rank))
    if rank:
        whitener[pivots[:rank] - 1] = np.triu(lapack.dtrtri(upper[:rank, :rank])[0])
    return whitener
