"""Temperature scaling (Guo et al. 2017)."""

import numpy as np

from unifast.data.arrays import Floats, Ints, Mask

_BOUNDS = (0.25, 20.0)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def calibrate(
    logits: Floats, label: Ints, label_mask: Mask | None = None, pseudo_count: int | None = None
) -> tuple[float, float]:
    """The temperature with the lowest log loss on these labelled rows, and that loss.

    Only the classes in a row's `label_mask` compete for it. Labels are smoothed with
    `pseudo_count` uniform rows, or a few rows that are all right would ask for certainty. The
    default is a row a class, as by Platt, and serves to compare epochs.
    """
    from scipy.optimize import minimize_scalar
    from scipy.special import log_softmax

    count, classes = logits.shape
    pseudo_count = pseudo_count or classes
    possible = np.ones(logits.shape, bool) if label_mask is None else label_mask
    uniform = possible / possible.sum(axis=1, keepdims=True)
    targets = (count * np.eye(classes)[label] + pseudo_count * uniform) / (count + pseudo_count)
    logits = np.where(possible, logits, -np.inf)

    def loss(temperature: float) -> float:
        log_p = log_softmax(logits / np.float64(temperature), 1)
        return float(-(targets[possible] * log_p[possible]).sum() / count)

    best = minimize_scalar(loss, bounds=_BOUNDS, method="bounded")
    return float(best.x), float(best.fun)
