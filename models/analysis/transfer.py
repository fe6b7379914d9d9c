"""Transferability between tasks, and the order of learning that it suggests."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from unifast.data.arrays import Doubles
from unifast.models.analysis.checks import as_features


def transferability(scores: ArrayLike) -> Doubles:
    """From `(candidates, tasks)` H-scores, `(source, target)` ratios from 0 to 1.

    Each is the score of the source task's best candidate on the target, over that of the target's
    own best.
    """
    table = as_features(scores, "scores").clip(min=0).astype(np.float64)
    best = table.max(axis=0)
    ratios = np.divide(table, best, out=np.zeros_like(table), where=best > 0)
    return np.asarray(ratios[table.argmax(axis=0)])


def task_order(transfer: ArrayLike) -> list[tuple[int, int | None]]:
    """Each task with the one to transfer from, along the spanning tree of the best transfers.

    The task that gives most to the others comes first, and has no source.
    """
    ratios = as_features(transfer, "transfer")
    cost = 2 - np.maximum(ratios, ratios.T)  # above 0, which would be no edge
    first = int(ratios.sum(axis=1).argmax())
    order, sources = breadth_first_order(minimum_spanning_tree(cost), first, directed=False)
    return [(int(task), None if task == first else int(sources[task])) for task in order]
