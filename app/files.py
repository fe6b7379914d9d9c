"""Writing results so that neither a crash nor a spreadsheet can harm them."""

import csv
import io
import json
import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from unifast.data.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def check_output(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuses, before any work is done, a file that may not or cannot be written."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give --out a file's name")
    if path.exists():
        if any(one.exists() and path.samefile(one) for one in inputs):
            raise InputError(f"{path}: is one of the inputs; choose another --out")
        if not overwrite:
            raise InputError(f"{path}: exists; choose another --out, or add --overwrite")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from error


def write_whole(path: Path, content: str | bytes) -> None:
    """`path` holds all of `content` or what it held before, whenever the program stops."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def json_text(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_inert, row) for row in (header, *rows))
    return buffer.getvalue()


def _inert(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
