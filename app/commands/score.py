"""`unifast score`."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.app.commands.options import (
    Device,
    FeatureFiles,
    Head,
    Overwrite,
    SpeakerModel,
    feature_files,
    paths_by_modality,
)
from unifast.data.errors import InputError


def score(
    inputs: Annotated[
        list[Path],
        typer.Argument(metavar="INPUT...", help="Recordings, transcripts, manifests or folders."),
    ],
    model: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="A run, an export, or `starter`, which is the default."),
    ] = None,
    out: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="Write .html, .csv, .json, .vtt or .rttm instead of a table. May be repeated.",
        ),
    ] = None,
    overwrite: Overwrite = False,
    transcript: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The recording's words, with their times.")
    ] = None,
    speakers: Annotated[
        str, typer.Option(metavar="auto|none|N", help="How many voices to tell apart.")
    ] = "auto",
    rttm: Annotated[Path | None, typer.Option(metavar="FILE", help="Who spoke when.")] = None,
    channels: Annotated[
        bool, typer.Option("--channels", help="Each stereo channel is one speaker.")
    ] = False,
    language: Annotated[
        str, typer.Option(metavar="auto|CODE", help="The language of the words, such as fr.")
    ] = "auto",
    modalities: Annotated[
        list[str] | None,
        typer.Option(metavar="text,audio,visual", help="Which to use; by default, all."),
    ] = None,
    by_modality: Annotated[
        bool, typer.Option("--by-modality", help="Add to a CSV what each modality says alone.")
    ] = False,
    features: FeatureFiles = None,
    device: Device = "auto",
    whisper: Annotated[
        str | None,
        typer.Option(metavar="NAME|FOLDER", help="What transcribes; by default, whisper-base."),
    ] = None,
    speaker_model: SpeakerModel = None,
    encoder: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODALITY=FOLDER", help="A local copy of one of the model's encoders."
        ),
    ] = None,
    head: Head = None,
) -> None:
    """Give each utterance of a recording or a transcript an emotion."""
    from unifast.app.inference.gathering import gather
    from unifast.app.inference.inputs import is_transcript
    from unifast.app.inference.loading import model_folder
    from unifast.app.inference.options import Options
    from unifast.app.inference.outputs.saving import Outputs
    from unifast.app.inference.outputs.terminal import print_notes, print_table
    from unifast.app.inference.scorer import Scorer

    chosen = {"channels": channels, "speakers": speakers, "language": language}
    options = Options.of(chosen | {"modalities": modalities or None}, "score")
    gathered = gather(inputs, transcript, rttm, feature_files(features))
    outputs = Outputs(out or [], overwrite, by_modality)
    outputs.check(gathered, [*inputs, *model_folder(model).glob("*")])

    is_all_text = all(is_transcript(one.path) for one in gathered.each)
    scorer = Scorer.load(
        model,
        device,
        speaker_model=None if is_all_text else speaker_model,  # which takes a while to load
        encoders=paths_by_modality(encoder, "--encoder", "FOLDER"),
        whisper=whisper,
        head=head,
    )
    scores = scorer.score_inputs(gathered, options, by_modality=outputs.show_each_modality)
    if not out:
        print_table(scores)
    print_notes(scores)
    outputs.save(scores)
    if scores.failures:
        count = len(scores.failures)
        raise InputError(f"{count} of {len(gathered.each)} inputs could not be scored")
