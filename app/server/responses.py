"""Answers that take long: they keep the connection alive, and end the work if it closes."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from unifast.app.server.jobs import Job
from unifast.app.server.schemas import Progress

log = logging.getLogger(__name__)

_BEAT = 0.5  # seconds between signs of life
_NOT_BUFFERED = [(b"cache-control", b"no-store, no-transform"), (b"x-accel-buffering", b"no")]


class PatientJSON(Response):
    """The JSON that `work` gives, led by spaces if it takes more than `silent_seconds`.

    The status is 200 by then, so a later failure is sent as a body that is left unfinished.
    """

    media_type = "application/json"

    def __init__(self, work: Callable[[Job], Awaitable[bytes]], silent_seconds: float = 0) -> None:
        super().__init__()
        self._work, self._silent_seconds, self._job = work, silent_seconds, Job()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        result = asyncio.ensure_future(self._work(self._job))
        left = asyncio.ensure_future(_disconnect(receive))
        try:
            await self._answer(result, left, scope, receive, send)
        finally:
            left.cancel()
            self._job.cancel()
            # Its thread reads the uploads, which are closed when this call returns.
            await asyncio.gather(result, return_exceptions=True)

    async def _answer(
        self,
        result: asyncio.Future[bytes],
        left: asyncio.Future[None],
        scope: Scope,
        receive: Receive,
        send: Send,
    ) -> None:
        async def ends_within(seconds: float) -> bool:
            done, _ = await asyncio.wait(
                (result, left), timeout=seconds, return_when=asyncio.FIRST_COMPLETED
            )
            return bool(done)

        async def write(body: bytes, *, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": more})

        if self._silent_seconds and await ends_within(self._silent_seconds) and result.done():
            return await Response(result.result(), media_type=self.media_type)(scope, receive, send)

        headers = [(b"content-type", self.media_type.encode()), *_NOT_BUFFERED]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await write(self._sign_of_life())
        while not await ends_within(_BEAT):
            await write(self._sign_of_life())
        if left.done():
            return None
        try:
            return await write(self._success(result.result()), more=False)
        except HTTPException as error:
            refusal = error
        except Exception:
            log.exception("Scoring failed")
            refusal = HTTPException(500, "scoring failed on the server; its log has the cause")
        body, is_finished = self._failure(refusal)
        return await write(body, more=not is_finished)

    def _sign_of_life(self) -> bytes:
        return b" "

    def _success(self, result: bytes) -> bytes:
        return result

    def _failure(self, error: HTTPException) -> tuple[bytes, bool]:
        return json.dumps({"detail": error.detail}).encode(), False


class ProgressLines(PatientJSON):
    """A line of `Progress` at every beat, and a last one with the result or the failure."""

    media_type = "application/x-ndjson"

    def _sign_of_life(self) -> bytes:
        return _line(self._job.progress)

    def _success(self, result: bytes) -> bytes:
        return b'{"status":"done","result":%b}\n' % result

    def _failure(self, error: HTTPException) -> tuple[bytes, bool]:
        return _line(Progress(status="failed", code=error.status_code, detail=error.detail)), True


def _line(progress: Progress) -> bytes:
    return f"{json.dumps(progress.model_dump(exclude_none=True))}\n".encode()


async def _disconnect(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
