"""Folders of graphs in the cache, each written once however many programs want it."""

import logging
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock

from unifast.data.cache import cache_folder, digest
from unifast.data.errors import InputError
from unifast.data.progress import progress
from unifast.models.exported.contents import CONTENTS, Contents, Unexportable
from unifast.models.exported.runtime import OnnxBackend

log = logging.getLogger(__name__)

Writer = Callable[[Path], Contents]

_REFUSAL = "refusal.txt"
_KEPT_UNUSED = 60 * 24 * 3600  # seconds
_tracing = Lock()  # torch's exporter patches the whole process while it runs


def stored(title: str, key: object, write: Writer) -> OnnxBackend | None:
    """The graphs under `key`, which `write` makes if need be. None means that torch must do."""
    entry = cache_folder() / "graphs" / digest(key)[:24]
    try:
        if not _is_settled(entry):
            _prepare(title, entry, write)
    except OSError as error:
        log.warning("Using torch for %s, as %s: %s.", title, entry.parent, error.strerror or error)
        return None
    if (entry / _REFUSAL).exists():
        return None
    with suppress(OSError):  # a cache may be read-only
        os.utime(entry)
    return OnnxBackend(entry, Contents.read(entry).model_copy(update={"checksums": {}}))


def _is_settled(entry: Path) -> bool:
    """Hashing would slow every start, so only files that are newer than their list are hashed."""
    try:
        graphs, listed = OnnxBackend(entry), (entry / CONTENTS).stat().st_mtime_ns
        for name in graphs.contents.checksums:
            if (entry / name).stat().st_mtime_ns > listed:
                graphs.file(name)
    except (InputError, OSError):
        refusal = entry / _REFUSAL
        return refusal.exists() and refusal.read_text(encoding="utf-8").startswith(_exporter())
    return True


def _exporter() -> str:
    """A later one may manage what this one refused."""
    from importlib.metadata import version

    return "".join(f"{name} {version(name)}\n" for name in ("torch", "onnxscript", "transformers"))


def _prepare(title: str, entry: Path, write: Writer) -> None:
    from filelock import FileLock

    cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    entry.parent.mkdir(exist_ok=True)
    log.info("Preparing %s for this processor. That is done once.", title)
    with progress(f"preparing {title}", 1, unit="network") as advance:
        with _tracing, FileLock(entry.with_suffix(".lock")):
            if not _is_settled(entry):  # another program may have written it meanwhile
                _write(title, entry, write)
        advance(1)
    for other in entry.parent.iterdir():
        with suppress(OSError):
            if other.is_dir() and other.stat().st_mtime < time.time() - _KEPT_UNUSED:
                shutil.rmtree(other)


def _write(title: str, entry: Path, write: Writer) -> None:
    draft = entry.with_suffix(".draft")
    for leftover in (entry, draft):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    try:
        write(draft).seal(draft)
        draft.rename(entry)
    except Unexportable as error:
        log.warning("Using torch for %s, as %s.", title, error)
        entry.mkdir()
        (entry / _REFUSAL).write_text(f"{_exporter()}{error}\n", encoding="utf-8")
    finally:
        shutil.rmtree(draft, ignore_errors=True)
