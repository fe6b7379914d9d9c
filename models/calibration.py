"""Temperature scaling (Guo et al. 2017)."""

import numpy as np

from unifast.data.arrays import Floats, Ints

_BOUNDS = (0.25, 20.0)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def calibrate(logits: Floats, label: Ints, doubt: int | None = None) -> tuple[float, float]:
    """The temperature with the lowest log loss on these labelled rows, and that loss.

    Targets are smoothed by `doubt` rows of no class, or a few rows that are all right would ask
    for certainty. The default is a row a class, as by Platt, and serves to compare epochs.
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    count, classes = logits.shape
    doubt = doubt or classes
    targets = (count * np.eye(classes)[label] + doubt / classes) / (count + doubt)

    def loss(temperature: float) -> float:
        return float(-(targets * log_softmax(logits / np.float64(temperature), 1)).sum() / count)

    best = minimize_scalar(loss, bounds=_BOUNDS, method="bounded")
    return float(best.x), float(best.fun)
