"""`unifast score`."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.app.commands.options import FeatureFiles, feature_files, protect
from unifast.data.errors import InputError


def score(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Recordings, transcripts, manifests or folders."),
    ],
    model: Annotated[
        Path | None, typer.Option(metavar="RUN", help="A model folder; by default, the starter.")
    ] = None,
    transcript: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The recording's words, with their times.")
    ] = None,
    rttm: Annotated[Path | None, typer.Option(metavar="FILE", help="Who spoke when.")] = None,
    channels: Annotated[
        bool, typer.Option("--channels", help="Each stereo channel is one speaker.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write .json, .csv, .vtt or .html instead of a table."),
    ] = None,
    features: FeatureFiles = None,
    whisper: Annotated[
        str | None,
        typer.Option(metavar="NAME|FOLDER", help="What transcribes; by default, whisper-base."),
    ] = None,
    language: Annotated[str, typer.Option(metavar="CODE", help="What it listens for.")] = "en",
    encoder: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODALITY=FOLDER", help="A local copy of one of the model's encoders."
        ),
    ] = None,
) -> None:
    """Give each utterance of a recording or a transcript an emotion."""
    from unifast.app.files import write_whole
    from unifast.app.inference.batch import score_each
    from unifast.app.inference.inputs import gather
    from unifast.app.inference.outputs import format_for
    from unifast.app.inference.outputs.terminal import print_table
    from unifast.app.inference.scorer import Scorer

    render = format_for(out) if out else None
    gathered = gather(inputs, transcript, rttm)
    ready_made = feature_files(features)
    read = [file for one in gathered for file in one.files]
    protect(out, [*inputs, *read, *(model.glob("*") if model else ())])
    if out and out.suffix.lower() == ".vtt" and len(gathered) > 1:
        raise InputError(f"{out}: subtitles are for one recording; use .json, .csv or .html")

    scorer = Scorer.load(
        model, encoders=_folders(encoder or []), whisper=whisper, language=language
    )
    scores, failures = score_each(scorer, gathered, channels=channels, features=ready_made)
    if scores and out and render:
        write_whole(out, render(scores))
    elif scores:
        print_table(scores)
    if failures and len(gathered) > 1:
        raise InputError(f"{failures} of {len(gathered)} inputs could not be scored")
    if failures:
        raise typer.Exit(1)


def _folders(options: list[str]) -> dict[str, Path]:
    if faulty := [option for option in options if "=" not in option]:
        raise InputError(f"--encoder {faulty[0]}: expected MODALITY=FOLDER")
    pairs = (option.split("=", 1) for option in options)
    return {name: Path(folder).expanduser() for name, folder in pairs}
