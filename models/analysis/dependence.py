"""Dependence between two views by five measures, beside what shuffled rows give."""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from sklearn.preprocessing import scale

from unifast.data.errors import InputError
from unifast.models.analysis.cca import SharedProjection
from unifast.models.analysis.checks import as_features, same_rows
from unifast.models.objectives import objective

MEASURES = ("unifast", "soft-hgr", "cka", "dcor", "idcor")
MOST_ROWS = 1000  # that are measured, as dCor and IdCor compare every pair

_FEWEST_ROWS = 3
_SHRINKAGE = 0.1


class Dependence(NamedTuple):
    """`chance` and `spread` are the mean and standard deviation with one view's rows shuffled."""

    value: float
    chance: float
    spread: float


def agreement(
    x: ArrayLike,
    y: ArrayLike,
    fit: ArrayLike | None = None,
    *,
    components: int = 16,
    permutations: int = 10,
    seed: int = 0,
) -> dict[str, Dependence]:
    """Each measure on the rows outside the mask `fit`, which by default is a random half.

    The two HGR objectives need shared coordinates, and get `components` of them from a CCA on the
    rows in `fit`. Every measure reads standardised columns.
    """
    first, second = as_features(x, "x"), as_features(y, "y")
    random = np.random.default_rng(seed)
    fitted = random.permutation(len(first)) % 2 == 0 if fit is None else np.asarray(fit, bool)
    same_rows({"x": first, "y": second, "fit": fitted})
    if min(fitted.sum(), (~fitted).sum()) < _FEWEST_ROWS:
        raise InputError(f"too few rows: {_FEWEST_ROWS} must be fitted, and as many measured")
    if permutations < 2:
        raise InputError(f"permutations: must be at least 2, not {permutations}")
    rows = random.permutation(np.flatnonzero(~fitted))[:MOST_ROWS]

    cca = SharedProjection(components, shrinkage=_SHRINKAGE)
    cca.fit(first[fitted], partner=second[fitted])
    shared = cca.transform(first[rows]), cca.transform_partner(second[rows])
    own_pair = [scale(view[rows].astype(np.float64)) for view in (first, second)]
    shared_pair = [scale(view) for view in shared]
    orders = [np.arange(len(rows)), *(random.permutation(len(rows)) for _ in range(permutations))]

    found = {}
    for name in MEASURES:
        measure = objective(name)
        pair = shared_pair if measure.needs_equal_widths else own_pair
        one, other = (torch.as_tensor(view, dtype=torch.float32) for view in pair)
        value, *shuffled = (float(measure([one, other[order]])) for order in orders)
        found[name] = Dependence(value, float(np.mean(shuffled)), float(np.std(shuffled, ddof=1)))
    return found
