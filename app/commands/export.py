"""`unifast export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the model.")],
    run: Annotated[Path | None, typer.Argument(help="By default, the starter.")] = None,
    int8: Annotated[bool, typer.Option("--int8", help="Smaller and faster encoders.")] = False,
    transcription: Annotated[bool, typer.Option(help="Carry Whisper too.")] = True,
    whisper: Annotated[
        str | None, typer.Option(metavar="NAME|FOLDER", help="By default, whisper-base.")
    ] = None,
    language: Annotated[str, typer.Option(metavar="CODE", help="What it listens for.")] = "en",
) -> None:
    """Write a model as ONNX, in a folder that needs neither torch nor a network."""
    from unifast.app.export import run as exporting
    from unifast.app.starter import STARTER
    from unifast.models.speech.transcription import DEFAULT_WHISPER

    whisper = (whisper or DEFAULT_WHISPER) if transcription else None
    written = exporting.export(run or STARTER, out, int8=int8, whisper=whisper, language=language)
    differences = ", ".join(f"{name} {value:.2g}" for name, value in written.parity.items())
    print(f"Largest differences from torch: {differences}")
    print(f"Saved the model in {out}")
