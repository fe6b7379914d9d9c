"""The routes that a browser loads. They hold no data, so they need no key."""

from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import HTMLResponse, Response
from jinja2 import Template

from unifast.app.inference.outputs.review.assets import SCRIPT, STYLE
from unifast.app.inference.outputs.wording import MODALITY_NAMES
from unifast.data import tables, transcripts
from unifast.data.conversation import Modality

STATIC = Path(__file__).parent / "static"

_HOME = Template((Path(__file__).parent / "home.html").read_text("utf-8"), autoescape=True)
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; media-src blob:; img-src data:; "
    "frame-ancestors 'none'"
)


def pages(modalities: list[Modality]) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    home = _HOME.render(
        suffixes=[*transcripts.SUFFIXES, *tables.SUFFIXES],
        modalities={name: MODALITY_NAMES[name] for name in modalities},
    )

    @router.get("/")
    async def page() -> Response:
        return HTMLResponse(home, headers={"Content-Security-Policy": _POLICY})

    @router.get("/review.css")
    async def style() -> Response:
        return Response(STYLE, media_type="text/css")

    @router.get("/review.js")
    async def script() -> Response:
        return Response(SCRIPT, media_type="text/javascript")

    return router
