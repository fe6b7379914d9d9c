"""A request's work, which waits its turn, says how far it is, and can be called off."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from unifast.app.server.schemas import Progress
from unifast.data.progress import listening

_T = TypeVar("_T")


class Cancelled(BaseException):
    """Unwinds a job whose client has left. No `except Exception` on the way may stop it."""


class Lane:
    """One thread, which takes jobs in the order of their coming."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1)
        self.jobs: list[Job] = []


class Job:
    def __init__(self) -> None:
        self._latest = Progress(status="reading")
        self._is_cancelled = False
        self._lane: Lane | None = None
        self._future: Future[Any] | None = None

    @property
    def progress(self) -> Progress:
        if self._lane and (ahead := self._lane.jobs.index(self)):
            return Progress(status="queued", ahead=ahead)
        return self._latest

    async def run(self, lane: Lane, work: Callable[[], _T]) -> _T:
        self._stop_if_cancelled()
        self._latest = Progress(status="working")
        self._lane, self._future = lane, lane.thread.submit(self._listened, work)
        lane.jobs.append(self)
        try:
            result: _T = await asyncio.wrap_future(self._future)
            return result
        finally:
            lane.jobs.remove(self)
            self._lane = None

    def cancel(self) -> None:
        """It leaves the queue at once or, if it has begun, stops when it next reports progress."""
        self._is_cancelled = True
        if self._future:
            self._future.cancel()

    def _listened(self, work: Callable[[], _T]) -> _T:
        with listening(self._hear):
            return work()

    def _hear(self, stage: str, done: float, total: float) -> None:
        self._stop_if_cancelled()
        self._latest = Progress(status="working", stage=stage, done=done, total=total)

    def _stop_if_cancelled(self) -> None:
        if self._is_cancelled:
            raise Cancelled
