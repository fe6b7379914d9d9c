"""Arrays from users, checked and brought to one form."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unifast.data.arrays import Ints
from unifast.data.errors import InputError


def as_features(values: ArrayLike, name: str = "features") -> NDArray[Any]:
    """`(m, K)` finite numbers. A flat array is one column."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise InputError(f"{name}: must be numbers, not {array.dtype}")
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{name}: expected the shape (rows, columns), not {array.shape}")
    array = array.reshape(len(array), -1)
    if not (finite := np.isfinite(array)).all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(
            f"{name}: non-finite value ({array[row, column]}) in row {row}, column {column}"
        )
    return array


def as_classes(labels: ArrayLike, name: str = "labels") -> Ints:
    """Each row's class, numbered from 0."""
    array = np.asarray(labels)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{name}: expected one label a row, not the shape {array.shape}")
    if array.dtype.kind == "f":
        as_features(array, name)
    classes, numbers = np.unique(
        array.astype(str) if array.dtype == object else array, return_inverse=True
    )
    if len(classes) < 2:
        raise InputError(f"{name}: needs at least two classes, and has {len(classes)}")
    return numbers


def same_rows(arrays: Mapping[str, Sized]) -> None:
    (first, count), *others = ((name, len(array)) for name, array in arrays.items())
    for name, other in others:
        if other != count:
            raise InputError(f"unequal row counts: {first} has {count:,}, and {name} {other:,}")


def as_shrinkage(value: float) -> float:
    if not 0 <= value < 1:
        raise InputError(f"shrinkage: must be at least 0 and below 1, not {value}")
    return value
