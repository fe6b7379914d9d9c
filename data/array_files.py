"""Arrays in .npy files, and in .npz files as `values` with or without `ids`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as DamagedArchive

import numpy as np
from numpy.typing import NDArray

from unifast.data.arrays import Ints
from unifast.data.errors import InputError, reading, some

SUFFIXES = (".npy", ".npz")
MOST_GIGABYTES = 16  # unpacked


@dataclass(frozen=True)
class ArrayFile:
    values: NDArray[Any]
    ids: list[str] | None

    def rows_of(self, wanted: Sequence[str]) -> Ints:
        """Each id's row, or −1."""
        row_of = {name: row for row, name in enumerate(self.ids or ())}
        return np.array([row_of.get(name, -1) for name in wanted])


def read_array_file(path: Path, *, needs_ids: bool = False) -> ArrayFile:
    arrays = _arrays(path)
    ids = arrays.pop("ids", None)
    is_bare = len(arrays) == 1 and ids is None
    if (needs_ids and ids is None) or not (is_bare or "values" in arrays):
        held = some([*arrays, *([] if ids is None else ["ids"])]) or "none"
        raise InputError(f"{path}: needs the arrays `ids` and `values`, but holds {held}")
    values = np.atleast_1d(arrays.get("values", next(iter(arrays.values()))))
    if ids is None:
        return ArrayFile(values, None)
    if ids.ndim != 1 or ids.dtype.kind not in "USiu":
        raise InputError(f"{path}: `ids` must be a flat array of strings")
    names = [name.strip() for name in ids.astype(str).tolist()]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}: duplicate id {some(repeated)}")
    if len(values) != len(names):
        raise InputError(
            f"{path}: expected values of shape ({len(names)}, width), a row for each id, "
            f"but found {values.shape}"
        )
    return ArrayFile(values, names)


def _arrays(path: Path) -> dict[str, NDArray[Any]]:
    with reading(path), path.open("rb") as file:
        try:
            if path.suffix.lower() == ".npy":
                _refuse_oversize(path, path.stat().st_size)
                return {"values": np.lib.format.read_array(file, allow_pickle=False)}
            archive = np.lib.npyio.NpzFile(file, allow_pickle=False)
            assert archive.zip
            _refuse_oversize(path, sum(entry.file_size for entry in archive.zip.infolist()))
            names = {"ids", "values"} & {*archive.files} if "values" in archive else archive.files
            return {name: np.asarray(archive[name]) for name in names}
        except (BadZipFile, DamagedArchive, EOFError) as error:
            raise InputError(f"{path}: not a whole .npz archive") from error
        except InputError:
            raise
        except MemoryError as error:
            raise InputError(f"{path}: damaged, or too large for this machine's memory") from error
        except ValueError as error:
            raise InputError(
                f"{path}: holds Python objects or a damaged array; "
                "save text as strings (ids.astype(str)) and features as floats"
            ) from error


def _refuse_oversize(path: Path, size: int) -> None:
    if size > MOST_GIGABYTES * 1e9:
        raise InputError(f"{path}: its arrays may have {MOST_GIGABYTES} GB at most")
