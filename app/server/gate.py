"""What a request must pass before its body is read: the key, the size limit and the queue."""

from collections import Counter
from secrets import compare_digest

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from unifast.app.server.schemas import Limits


class Gate:
    def __init__(self, app: ASGIApp, key: str | None, limits: Limits) -> None:
        self.app, self.key, self.limits = app, key, limits
        self.inside: Counter[bool] = Counter()  # requests, by whether they are uploads

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "/v1/" not in scope["path"]:
            return await self.app(scope, receive, send)
        is_upload = not scope["path"].endswith("/score")
        most = self.limits.upload_bytes if is_upload else self.limits.text_bytes
        too_large = HTTPException(413, f"the request is over the limit of {most:,} bytes")
        headers = Headers(scope=scope)

        if refusal := self._without_key(headers) or self._full(is_upload, scope["method"]):
            return await _refuse(refusal, scope, receive, send)
        if int(headers.get("content-length", 0)) > most:
            return await _refuse(too_large, scope, receive, send)

        received = 0

        async def counted() -> Message:
            """A chunked body declares no length."""
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise too_large
            return message

        self.inside[is_upload] += 1
        try:
            return await self.app(scope, counted, send)
        finally:
            self.inside[is_upload] -= 1

    def _without_key(self, headers: Headers) -> HTTPException | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = compare_digest(given.encode("latin-1"), (self.key or "").encode())
        if not self.key or (scheme.lower() == "bearer" and matches):
            return None
        needed = "this server needs its API key, as `Authorization: Bearer KEY`"
        detail = "the API key is wrong" if scheme.lower() == "bearer" and given else needed
        return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    def _full(self, is_upload: bool, method: str) -> HTTPException | None:
        if method != "POST" or self.inside[is_upload] < self.limits.waiting:
            return None
        detail = f"{self.limits.waiting} requests are waiting already; try again shortly"
        return HTTPException(429, detail, {"Retry-After": "5"})


async def _refuse(error: HTTPException, scope: Scope, receive: Receive, send: Send) -> None:
    response = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    await response(scope, receive, send)
