"""What an analysis reads: several sets of features and of labels for the same rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unifast.data.arrays import Ints, Mask
from unifast.data.errors import InputError
from unifast.models.analysis.checks import as_classes, as_features, same_rows

_HELD_OUT_ONE_IN = 4
_WIDE_SHRINKAGE = 0.5


@dataclass(frozen=True)
class Views:
    """Rows outside `train` are held out. With no `train`, a seeded quarter is, where needed."""

    features: Mapping[str, NDArray[Any]]
    labels: Mapping[str, Ints]
    train: Mask | None = None

    @classmethod
    def of(
        cls,
        features: Mapping[str, ArrayLike],
        labels: Mapping[str, ArrayLike] | None = None,
        train: ArrayLike | None = None,
    ) -> Self:
        views = {name: as_features(values, name) for name, values in features.items()}
        classes = {name: as_classes(values, name) for name, values in (labels or {}).items()}
        if not views:
            raise InputError("there are no features to analyse")
        mask = None if train is None else np.asarray(train, bool)
        same_rows({**views, **classes, **({} if mask is None else {"the split": mask})})
        return cls(views, classes, mask)

    def first_labels(self) -> Ints:
        if not self.labels:
            raise InputError("this analysis needs labels; give them with --labels")
        return next(iter(self.labels.values()))

    def split(self) -> Mask:
        """The training rows, for an analysis that needs others too."""
        train = self.train
        if train is None:
            count = len(next(iter(self.features.values())))
            train = np.random.default_rng(0).permutation(count) % _HELD_OUT_ONE_IN > 0
        if train.all() or not train.any():
            raise InputError("the split needs both training and validation rows")
        for name, labels in self.labels.items():
            as_classes(labels[train], f"{name}, in the training rows")
        return train

    def shrinkage(self, given: float | None, rows: int) -> float:
        """None, unless asked for or some features are too wide for their covariance."""
        if given is not None:
            return given
        widest = max(values.shape[1] for values in self.features.values())
        return _WIDE_SHRINKAGE if rows < 2 * widest else 0.0
