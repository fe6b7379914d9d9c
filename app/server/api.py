"""The routes."""

import asyncio
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from unifast.app.inference.outputs import FORMATS
from unifast.app.inference.outputs.timeline import STYLE, timeline_html
from unifast.app.inference.results import Scores
from unifast.app.inference.scorer import Scorer
from unifast.app.server.gate import Gate
from unifast.app.server.schemas import Answer, Dialogue, Limits, ModelInformation, Problem
from unifast.app.server.service import Service
from unifast.data.errors import InputError

_STATIC = Path(__file__).parent / "static"
_PAGE_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; media-src blob:; img-src data:; "
    "frame-ancestors 'none'"
)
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


def create_app(scorer: Scorer, key: str | None = None, limits: Limits | None = None) -> FastAPI:
    limits = limits or Limits()
    app = FastAPI(
        title="unifast",
        summary="Emotions in conversations, from words, voice and face.",
        version=version("unifast-hgr"),
        redoc_url=None,
        exception_handlers={RequestValidationError: _name_the_field},
    )
    app.add_middleware(Gate, key=key, limits=limits)
    # The gate checks the key. This only tells OpenAPI of it.
    security = [Depends(HTTPBearer(auto_error=False))] if key else []
    app.include_router(_api(Service(scorer, limits)), prefix="/v1", dependencies=security)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        headers = {"Content-Security-Policy": _PAGE_POLICY}
        return FileResponse(_STATIC / "index.html", headers=headers)

    @app.get("/timeline.css", include_in_schema=False)
    async def style() -> Response:
        return Response(STYLE, media_type="text/css")

    return app


def _api(service: Service) -> APIRouter:
    api, card = APIRouter(responses=_REFUSALS), service.scorer.card

    @api.get("/model")
    async def model() -> ModelInformation:
        """What the model reads and says, and this server's limits."""
        return ModelInformation(
            labels=list(card.labels),
            modalities=list(card.encoded),
            encoders={name: Path(getattr(card.encoders, name).name).name for name in card.encoded},
            context_turns=2 * card.fusion.window,
            version=version("unifast-hgr"),
            limits=service.limits,
        )

    @api.post("/score", response_model=Answer)
    async def score(dialogue: Dialogue) -> Any:
        """Score a conversation from its words."""
        return (await service.score_dialogue(dialogue)).to_dict()

    @api.post("/score/upload", response_model=Answer)
    async def upload(media: UploadFile | None = None, transcript: UploadFile | None = None) -> Any:
        """Score a recording, a transcript (.vtt, .srt, .json or .txt), or the two together."""
        return (await service.score_upload(media, transcript)).to_dict()

    @api.post("/score/page", include_in_schema=False)
    async def for_page(
        media: UploadFile | None = None, transcript: UploadFile | None = None
    ) -> Any:
        """Every rendering at once, since nothing is kept to ask for later."""
        scores = await service.score_upload(media, transcript)
        return await asyncio.to_thread(_renderings, scores)

    return api


def _renderings(scores: Scores) -> dict[str, Any]:
    downloads = {}
    for suffix, render in FORMATS.items():
        with suppress(InputError):  # subtitles need times
            downloads[suffix] = render(scores)
    return {"timeline": timeline_html(scores), "downloads": downloads}


async def _name_the_field(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer would repeat the input, which may be huge or not even text."""
    fault = error.errors()[0]
    field = ".".join(ascii(part).strip("'") for part in fault["loc"][1:])
    is_whole_body = fault["type"] == "json_invalid" or not field
    return JSONResponse({"detail": f"{'body' if is_whole_body else field}: {fault['msg']}"}, 422)
