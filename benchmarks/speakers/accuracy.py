"""How well found turns match the true ones. A turn is `(start, end, speaker)`."""

import numpy as np
from scipy.optimize import linear_sum_assignment

STEP = 0.01  # seconds


def speaking(turns, steps):
    """Whether each speaker speaks in each step."""
    names = sorted({speaker for *_, speaker in turns})
    rows = np.zeros((len(names), steps), bool)
    for start, end, speaker in turns:
        rows[names.index(speaker), round(start / STEP) : round(end / STEP)] = True
    return rows


def right_time(truth, found):
    """Of the seconds in which one person speaks: those given to them, to anyone, and all.

    Found speakers are paired with true ones, one to one, in the best way. There is no collar.
    """
    steps = round(max(end for _, end, _ in truth) / STEP)
    true, said = speaking(truth, steps), speaking(found, steps)
    true &= true.sum(axis=0) == 1
    shared = true.astype(np.float32) @ said.T
    right = shared[linear_sum_assignment(shared, maximize=True)].sum()
    return np.array([right, (true & said.any(axis=0)).sum(), true.sum()]) * STEP


def count(turns):
    return len({speaker for *_, speaker in turns})
