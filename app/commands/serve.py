"""`unifast serve`."""

import logging
import os
import sys
from typing import Annotated

import typer

from unifast.app.commands.options import Device, Head, SpeakerModel
from unifast.data.errors import InputError

_KEY_VARIABLE = "UNIFAST_API_KEY"


def serve(
    model: Annotated[
        str | None,
        typer.Option(metavar="RUN", envvar="UNIFAST_MODEL", help="By default, the starter."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, envvar="UNIFAST_PORT")] = 8000,
    device: Device = "auto",
    speaker_model: SpeakerModel = None,
    head: Head = None,
) -> None:
    """Score over HTTP, with a web page. Set UNIFAST_API_KEY to require a key."""
    key = os.environ.get(_KEY_VARIABLE)
    if key is not None and not key.strip():
        raise InputError(f"{_KEY_VARIABLE} is set but empty; give it a key, or unset it")
    # Warnings may name users' files, of which the log keeps nothing. Answers carry the notes.
    logging.getLogger("unifast").setLevel(logging.ERROR)

    import uvicorn

    from unifast.app.inference.scorer import Scorer
    from unifast.app.server.api import create_app

    scorer = Scorer.load(model, device, speaker_model=speaker_model, head=head)
    scorer.warm_up()
    print(f"Scoring on {scorer.runtime.description}.", file=sys.stderr)
    uvicorn.run(create_app(scorer, key and key.strip()), host=host, port=port, server_header=False)
