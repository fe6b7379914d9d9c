"""The HGR maximal correlation of discrete variables, by alternating conditional expectations."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unifast.data.arrays import Doubles, Ints
from unifast.models.analysis.checks import as_classes, same_rows

_MOST_ROUNDS = 100_000
_SETTLED = 1e-14


class MaximalCorrelation(NamedTuple):
    """`f` and `g` attain it. Each has a standardised value for each class, in sorted order."""

    correlation: float
    f: Doubles
    g: Doubles


def maximal_correlation(x: ArrayLike, y: ArrayLike) -> MaximalCorrelation:
    """The highest correlation of any f(x) with any g(y) (Breiman and Friedman 1985)."""
    first, second = as_classes(x, "x"), as_classes(y, "y")
    same_rows({"x": first, "y": second})
    (first, second), counts = np.unique([first, second], axis=1, return_counts=True)
    joint = counts / counts.sum()

    def expected(values: Doubles, given: Ints) -> Doubles:
        """E[values | given], standardised. A constant becomes 0."""
        shares = np.bincount(given, joint)
        means = np.bincount(given, joint * values) / shares
        means -= shares @ means
        spread = np.sqrt(shares @ means**2)
        return np.asarray(means / spread if spread > _SETTLED else 0 * means)

    g, correlation = np.random.default_rng(0).normal(size=second.max() + 1), 0.0
    for _ in range(_MOST_ROUNDS):
        f = expected(g[second], first)
        g = expected(f[first], second)
        before, correlation = correlation, float(joint @ (f[first] * g[second]))
        if correlation - before < _SETTLED:
            break
    return MaximalCorrelation(correlation, f, g)
