"""The routes."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, File, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from unifast.app.inference.outputs import FORMATS
from unifast.app.inference.results import Scores
from unifast.app.inference.scorer import Scorer
from unifast.app.server.gate import Gate
from unifast.app.server.jobs import Job
from unifast.app.server.pages import STATIC, pages
from unifast.app.server.responses import PatientJSON, ProgressLines
from unifast.app.server.schemas import (
    Answer,
    Dialogue,
    Limits,
    ModelInformation,
    Problem,
    Progress,
    Upload,
)
from unifast.app.server.service import Service
from unifast.data.errors import InputError

_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": description}
    for status, description in {
        400: "The body cannot be parsed.",
        401: "The API key is missing or wrong.",
        413: "The input is past a limit.",
        422: "The input cannot be scored.",
        429: "Too many requests are waiting.",
    }.items()
}
_LINES = {ProgressLines.media_type: {"schema": {"$ref": "#/components/schemas/Progress"}}}

Files = Annotated[Upload, File()]


def create_app(scorer: Scorer, key: str | None = None, limits: Limits | None = None) -> FastAPI:
    service = Service(scorer, limits or Limits())
    app = FastAPIOffline(
        title="unifast",
        summary="Emotions in conversations, from words, voice and face.",
        version=version("unifast-hgr"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers={RequestValidationError: _name_the_field},
    )
    app.add_middleware(Gate, key=key, limits=service.limits)
    # The gate checks the key. This only tells OpenAPI of it.
    security = [Depends(HTTPBearer(auto_error=False))] if key else []
    app.include_router(_api(service), prefix="/v1", dependencies=security)
    app.include_router(pages(list(scorer.card.encoded)))
    app.mount("/static", StaticFiles(directory=STATIC))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    return app


def _api(service: Service) -> APIRouter:
    api, card, limits = APIRouter(responses=_REFUSALS), service.scorer.card, service.limits

    @api.get("/model")
    async def model() -> ModelInformation:
        """What the model reads and says, and this server's limits."""
        return ModelInformation(
            labels=list(card.labels),
            modalities=list(card.encoded),
            encoders={name: Path(getattr(card.encoders, name).name).name for name in card.encoded},
            context_turns=2 * card.fusion.window,
            version=version("unifast-hgr"),
            limits=limits,
        )

    @api.post("/score", response_model=Answer)
    async def score(dialogue: Dialogue) -> Response:
        """Score a conversation from its words."""
        work = _as_json(partial(service.score_dialogue, dialogue))
        return PatientJSON(work, limits.silent_seconds)

    @api.post("/score/upload", response_model=Answer)
    async def upload(files: Files) -> Response:
        """Score a recording, a transcript, or the two together."""
        return PatientJSON(_as_json(partial(service.score_upload, files)), limits.silent_seconds)

    @api.post("/score/stream", response_model=Progress, responses={200: {"content": _LINES}})
    async def stream(files: Files) -> Response:
        """The same, with a line of progress twice a second. Close the connection to cancel."""
        return ProgressLines(_as_json(partial(service.score_upload, files)))

    @api.post("/score/page", include_in_schema=False)
    async def for_page(files: Files) -> Response:
        return ProgressLines(_as_json(partial(service.score_upload, files), _every_format))

    return api


def _as_json(
    score: Callable[[Job], Awaitable[Scores]], render: Callable[[Scores], object] = Scores.to_dict
) -> Callable[[Job], Awaitable[bytes]]:
    def encoded(scores: Scores) -> bytes:
        text = json.dumps(render(scores), ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="replace")

    async def work(job: Job) -> bytes:
        return await asyncio.to_thread(encoded, await score(job))

    return work


def _every_format(scores: Scores) -> dict[str, str]:
    """By suffix. The page gets them all at once, since nothing is kept to ask for later."""
    files = {}
    for suffix, render in FORMATS.items():
        with suppress(InputError):  # some need times
            files[suffix] = render(scores, None)
    return files


async def _name_the_field(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer would repeat the input, which may be huge or not even text."""
    fault = error.errors()[0]
    field = ".".join(ascii(part).strip("'") for part in fault["loc"][1:])
    is_whole_body = fault["type"] == "json_invalid" or not field
    cause = fault["msg"].removeprefix("Value error, ")[:200].encode(errors="replace").decode()
    return JSONResponse({"detail": f"{'body' if is_whole_body else field}: {cause}"}, 422)
