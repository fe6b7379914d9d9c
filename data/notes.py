"""Notes on what was skipped, guessed or left out, from wherever it happens to the result."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

log = logging.getLogger(__name__)

_collected: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def note(text: str, about: Path | None = None) -> None:
    """A file is named without its folder, as results get passed on. With no collector, it logs."""
    text = f"{about.name}: {text}" if about else text
    if (notes := _collected.get()) is None:
        log.warning("%s", text)
    elif text not in notes:
        notes.append(text)


@contextmanager
def collecting_notes() -> Iterator[list[str]]:
    """The notes that this thread makes meanwhile, each once."""
    notes: list[str] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)


def without_folders(message: str, files: Iterable[Path]) -> str:
    """A message fit for a note: those files, and whatever lies beside them, lose their folders."""
    folders = {f"{file.parent}{os.sep}" for file in files if file.parent.name}
    for folder in sorted(folders, key=len, reverse=True):
        message = message.replace(folder, "")
    return message
