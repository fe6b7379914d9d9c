"""The H-score (Bao et al. 2019): how well features serve a set of labels, with no training."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from unifast.data.arrays import Ints
from unifast.models.analysis.checks import as_classes, as_features, as_shrinkage, same_rows
from unifast.models.analysis.whitening import Whitened


class HScore(NamedTuple):
    """Unrelated features score `chance`, which grows with their width, and none passes `most`."""

    value: float
    chance: float
    most: int

    @property
    def adjusted(self) -> float:
        """From 0 at chance to `most`, as an adjusted R² is. It compares unequal widths fairly."""
        room = self.most - self.chance
        return self.most * (self.value - self.chance) / room if room > 1e-6 else 0.0


def h_score(features: ArrayLike, labels: ArrayLike, *, shrinkage: float = 0.0) -> float:
    """tr(cov(f)⁺ cov(E[f | Y])) for `(m, K)` features and m labels.

    `shrinkage` pulls the features' correlations towards 0, which wide features need.
    """
    return h_scores(features, {"labels": labels}, shrinkage=shrinkage)["labels"].value


def h_scores(
    features: ArrayLike, tasks: Mapping[str, ArrayLike], *, shrinkage: float = 0.0
) -> dict[str, HScore]:
    """The scores for several sets of labels, from one covariance."""
    values = as_features(features)
    classes = {name: as_classes(labels, name) for name, labels in tasks.items()}
    same_rows({"features": values} | classes)
    whitened = Whitened.of(values, as_shrinkage(shrinkage))
    return {name: _score(whitened, numbers, shrinkage) for name, numbers in classes.items()}


def _score(whitened: Whitened, classes: Ints, shrinkage: float) -> HScore:
    count, sizes = len(classes), np.bincount(classes)
    members = csr_array(((count * sizes[classes]) ** -0.5, (classes, np.arange(count))))
    means = members @ whitened.rows @ whitened.whitener  # each times the root of its class's share
    most = len(sizes) - 1
    value = (1 - shrinkage) * float(np.vdot(means, means))
    return HScore(value, most * whitened.freedom / (count - 1), most)
