"""`unifast export`."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.app.commands.options import Head, SpeakerModel


def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder for the model.")],
    run: Annotated[str | None, typer.Argument(help="By default, the starter.")] = None,
    int8: Annotated[bool, typer.Option("--int8", help="Smaller and faster encoders.")] = False,
    int8_weights: Annotated[
        bool, typer.Option("--int8-weights", help="As small, and closer to float32, but no faster.")
    ] = False,
    transcription: Annotated[bool, typer.Option(help="Carry Whisper too.")] = True,
    whisper: Annotated[
        str | None, typer.Option(metavar="NAME|FOLDER", help="By default, whisper-base.")
    ] = None,
    language: Annotated[
        str, typer.Option(metavar="auto|CODE", help="For calls that name none.")
    ] = "auto",
    speaker_model: SpeakerModel = None,
    head: Head = None,
) -> None:
    """Write a model as ONNX, in a folder that needs neither torch nor a network."""
    from unifast.app.export import run as exporting
    from unifast.models.speech.whisper import DEFAULT_WHISPER

    written = exporting.export(
        run,
        out,
        int8=int8,
        int8_weights=int8_weights,
        whisper=(whisper or DEFAULT_WHISPER) if transcription else None,
        language=language,
        speaker_model=speaker_model,
        head=head,
    )
    differences = ", ".join(f"{name} {value:.2g}" for name, value in written.parity.items())
    print(f"Largest differences from torch: {differences}")
    print(f"Saved the model in {out}")
