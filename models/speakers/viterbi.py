"""The best sequence of speakers, where each change has a cost."""

import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Ints


def best_path(scores: NDArray[np.floating], change_costs: NDArray[np.floating]) -> Ints:
    """A column of `(steps, speakers)` scores for each step; a cost lies between each two steps."""
    totals = scores.astype(np.float64)
    for step, cost in enumerate(change_costs):
        totals[step + 1] += np.maximum(totals[step], totals[step].max() - cost)
    path = np.full(len(scores), totals[-1].argmax())
    for step in reversed(range(len(change_costs))):
        kept = path[step + 1]
        changes = totals[step].max() - change_costs[step] > totals[step, kept]
        path[step] = totals[step].argmax() if changes else kept
    return path
