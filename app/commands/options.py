"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.data.errors import InputError

Data = Annotated[
    Path, typer.Argument(help="A corpus folder, a manifest or a community feature file.")
]
Config = Annotated[
    str | None,
    typer.Option(metavar="NAME|FILE", help="Settings; by default, those shipped for the corpus."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change one setting. The value is YAML."),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what --out names.")]
FeatureFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--features", metavar="MODALITY=FILE", help="A ready-made modality, as an .npz file."
    ),
]
Device = Annotated[
    str,
    typer.Option(metavar="NAME", help="Where the networks run: auto, cpu, cuda, cuda:N or mps."),
]
Head = Annotated[
    str | None,
    typer.Option(metavar="module:Class", help="Let a model import this class, its own head."),
]
SpeakerModel = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|FILE",
        envvar="UNIFAST_SPEAKER_MODEL",
        help="The network that tells voices apart.",
    ),
]


def feature_files(options: list[str] | None) -> dict[str, str]:
    return paths_by_modality(options, "--features", "FILE")


def paths_by_modality(options: list[str] | None, flag: str, kind: str) -> dict[str, str]:
    files: dict[str, str] = {}
    for option in options or ():
        name, _, file = option.partition("=")
        if not file or name in files:
            raise InputError(f"{flag} {option}: expected MODALITY={kind}, once a modality")
        files[name] = str(Path(file).expanduser())
    return files
