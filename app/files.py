"""Writing results so that neither a crash nor a spreadsheet can harm them."""

import csv
import io
import json
import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from uuid import uuid4

from unifast.data.errors import InputError

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def check_output(path: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuses, before any work is done, a file that may not or cannot be written."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file's name")
    if path.exists():
        if any(one.exists() and path.samefile(one) for one in inputs):
            raise InputError(f"{path}: is one of the inputs; choose another name")
        if not overwrite:
            raise InputError(
                f"{path}: exists; choose another name, or add --overwrite "
                "(in Python, overwrite=True)"
            )
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    try:
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror})") from error


def write_whole(path: Path, content: str | bytes) -> None:
    """`path` holds all of `content` or what it held before, whenever the program stops."""
    target = path.resolve()  # a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def json_text(content: object) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Excel takes a file for UTF-8 only by its byte order mark, which plain ASCII has no need of.
    """
    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(_inert, row) for row in (header, *rows))
    text = buffer.getvalue()
    return text if text.isascii() else f"\ufeff{text}"


def _inert(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula and not _NUMBER.fullmatch(str(cell)) else cell
