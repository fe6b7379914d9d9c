"""Notes on what was skipped, guessed or left out, from wherever it happens to the result."""

import logging
from collections.abc import Iterator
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
