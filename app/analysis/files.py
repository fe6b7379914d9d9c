"""Views from .npy and .npz files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unifast.app.analysis.views import Views
from unifast.data.array_files import ArrayFile, read_array_file
from unifast.data.conversation import SPLIT_NAMES
from unifast.data.errors import InputError
from unifast.models.analysis.checks import same_rows


def views_of_files(features: Sequence[Path], labels: Sequence[Path], split: Path | None) -> Views:
    """Rows are matched by id if every file has ids, and else by position."""
    files = {path: read_array_file(path) for path in (*features, *labels, *filter(None, [split]))}
    arrays = _aligned(files)
    whole = Views.of(_named(features, arrays), _named(labels, arrays))
    if split is None:
        return whole
    words = np.char.lower(np.char.strip(arrays[split].astype(str))).ravel().tolist()
    if unknown := [word for word in words if word not in SPLIT_NAMES]:
        raise InputError(f"{split}: unknown split {unknown[0]!r}; use train, validation or test")
    part = np.array([SPLIT_NAMES[word] for word in words])
    same_rows({**whole.features, str(split): part})
    seen = part != "test"
    return Views.of(
        {name: values[seen] for name, values in whole.features.items()},
        {name: values[seen] for name, values in whole.labels.items()},
        part[seen] == "train",
    )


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
