"""How far a long job is: a bar on standard error, or calls to whoever listens."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

Listener = Callable[[str, float, float], None]  # the stage, how much is done, and of how much

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def progress(
    stage: str, total: float, *, done: float = 0, unit: str = "turn"
) -> Iterator[Callable[[float], object]]:
    """Gives a call that advances the stage by some amount."""
    if (listener := _listener.get()) is None:
        is_live = sys.stderr.isatty()
        with tqdm(
            desc=stage,
            total=total,
            initial=done,
            unit=unit,
            leave=None,  # a bar within another goes when it is done
            position=None if is_live else 0,  # a log has no cursor to move between bars
            delay=1 if is_live else 10,
            mininterval=0.2 if is_live else 10,
        ) as bar:
            yield bar.update
        return

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        listener(stage, done, total)

    advance(0)
    yield advance


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Sends this thread's progress to `listener`, which may raise to cancel the job."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
