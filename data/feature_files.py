"""Ready-made modalities: `.npz` files with the arrays `ids` and `values`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unifast.data.array_files import read_array_file
from unifast.data.arrays import Floats
from unifast.data.conversation import MODALITIES, Corpus, Features
from unifast.data.errors import InputError, some


def with_feature_files(corpus: Corpus, files: Mapping[str, str | Path]) -> Corpus:
    """The corpus with each named modality taken from its file."""
    features = dict(corpus.features)
    for name, path in files.items():
        if name not in MODALITIES:
            raise InputError(f"{path}: unknown modality {name!r}; use {', '.join(MODALITIES)}")
        features[name] = read_feature_file(Path(path), [turn.id for turn in corpus.utterances])
    return replace(corpus, features=features)


def read_feature_file(path: Path, wanted: Sequence[str]) -> Features:
    """The file's rows in the order of `wanted`. An id with no row is absent."""
    file = read_array_file(path, needs_ids=True)
    ids, rows = file.ids or [], file.rows_of(wanted)
    values = checked_values(file.values, ids, str(path))
    if (rows < 0).all():
        raise InputError(
            f"{path}: none of its ids ({some(ids, 2)}) is in the data ({some(wanted, 2)})"
        )
    return Features(values[rows], rows >= 0, str(path))


def checked_values(values: NDArray[Any], ids: Sequence[str], place: str) -> Floats:
    """`values` as finite float32, one row an id."""
    if values.dtype.kind not in "fiub":
        raise InputError(f"{place}: the values must be numbers, not {values.dtype}")
    if values.ndim != 2 or len(values) != len(ids) or not values.shape[1]:
        raise InputError(
            f"{place}: expected values of shape ({len(ids)}, width), a row for each id, "
            f"but found {values.shape}"
        )
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    if len(faults := np.argwhere(~np.isfinite(single))):
        row, column = faults[0]
        raise InputError(
            f"{place}: non-finite value ({single[row, column]}) for {ids[row]}, column {column}"
        )
    return single
