"""What an analysis reads: several sets of features and of labels for the same rows."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unifast.data.array_files import ArrayFile, read_array_file
from unifast.data.arrays import Ints, Mask
from unifast.data.conversation import SPLIT_NAMES
from unifast.data.errors import InputError
from unifast.models.analysis.checks import as_classes, as_features, same_rows

log = logging.getLogger(__name__)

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


def views_of_files(features: Sequence[Path], labels: Sequence[Path], split: Path | None) -> Views:
    """Rows are matched by id if every file has ids, and else by position."""
    files = {path: read_array_file(path) for path in (*features, *labels, *filter(None, [split]))}
    arrays = _aligned(files)
    for path in labels:
        arrays[path] = as_labels(arrays[path], str(path))
    whole = Views.of(_named(features, arrays), _named(labels, arrays))
    kept = np.ones(len(arrays[features[0]]), bool)
    for path in labels:
        kept &= arrays[path] != ""
    if not kept.all():
        log.info("Left out %d rows with an empty label.", (~kept).sum())
    train = None
    if split:
        words = _words(arrays[split]).tolist()
        if unknown := [word for word in words if word not in SPLIT_NAMES]:
            raise InputError(
                f"{split}: unknown split {unknown[0]!r}; use train, validation or test"
            )
        part = np.array([SPLIT_NAMES[word] for word in words])
        same_rows({**whole.features, str(split): part})
        kept &= part != "test"
        train = part[kept] == "train"
    elif kept.all():
        return whole
    return Views.of(
        {name: values[kept] for name, values in whole.features.items()},
        {name: values[kept] for name, values in whole.labels.items()},
        train,
    )


def as_labels(values: NDArray[Any], name: str) -> NDArray[np.str_]:
    """A file's labels as a manifest's are read: as text, whatever the case and spacing."""
    as_classes(values, name)
    # Each distinct fraction would be a class of its own, which any features tell apart.
    if values.dtype.kind == "f" and (fractions := values[values % 1 != 0]).size:
        raise InputError(f"{name}: numbers such as {fractions[0]:g} are ratings, not classes")
    return _words(values)


def _words(values: NDArray[Any]) -> NDArray[np.str_]:
    text = np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values
    return np.char.lower(np.char.strip(text.astype(str))).ravel()


def _named(paths: Sequence[Path], arrays: Mapping[Path, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """By file name, or by whole path where names repeat."""
    distinct = len({path.name for path in paths}) == len(paths)
    return {path.name if distinct else str(path): arrays[path] for path in paths}


def _aligned(files: Mapping[Path, ArrayFile]) -> dict[Path, NDArray[Any]]:
    each = [file.ids for file in files.values() if file.ids is not None]
    if len(each) < len(files):
        if any(ids != each[0] for ids in each):
            bare = next(path for path, file in files.items() if file.ids is None)
            raise InputError(f"{bare}: has no `ids`, and the other files' rows differ in theirs")
        return {path: file.values for path, file in files.items()}
    everywhere = set(each[0]).intersection(*each)
    if not (shared := [name for name in each[0] if name in everywhere]):
        raise InputError(f"{next(iter(files))}: none of its ids is in all the other files")
    return {path: file.values[file.rows_of(shared)] for path, file in files.items()}
