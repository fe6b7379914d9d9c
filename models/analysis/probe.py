"""The linear probe by which features are compared."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from unifast.data.arrays import Ints

_STRENGTHS = (0.1, 1.0, 10.0, 100.0)  # scikit-learn's C, for rows of unit mean square length


def probe_accuracy(
    train: NDArray[Any], label: Ints, held_out: NDArray[Any], held_out_label: Ints
) -> float:
    """Logistic regression, with its penalty chosen on the last quarter of each class's rows.

    Columns keep their relative scales, which are part of what a projection decides.
    """
    mean = train.mean(axis=0)
    length = np.linalg.norm(train - mean) / np.sqrt(len(train)) or 1.0
    train, held_out = (((rows - mean) / length).astype(np.float32) for rows in (train, held_out))
    inner = np.zeros(len(label), bool)
    for number in np.unique(label):
        rows = np.flatnonzero(label == number)
        inner[rows[len(rows) - len(rows) // 4 :]] = True

    model = LogisticRegression(max_iter=300, warm_start=True)

    def loss(strength: float) -> float:
        shares = model.set_params(C=strength).fit(train[~inner], label[~inner]).predict_proba
        return float(log_loss(label[inner], shares(train[inner]), labels=model.classes_))

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        best = min(_STRENGTHS, key=loss) if inner.any() else 1.0
        model.set_params(C=best, warm_start=False).fit(train, label)
    return float(model.score(held_out, held_out_label))
