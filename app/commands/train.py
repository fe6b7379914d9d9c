"""`unifast train`."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.app.commands.options import (
    Config,
    FeatureFiles,
    Head,
    Overrides,
    feature_files,
)


def train(
    data: Annotated[
        list[Path], typer.Argument(help="Corpus folders, manifests or community feature files.")
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The folder for the model and results.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Adapt this run, or `starter`, to the data."),
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    features: FeatureFiles = None,
    head: Head = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a finished run.")] = False,
) -> None:
    """Train a model, or adapt one. After an interruption, the same command carries on."""
    from unifast.app.settings import settings_for

    config = config or ("default" if source else None)
    settings, files = settings_for(data, config, overrides or ()), feature_files(features)

    from unifast.app import training
    from unifast.app.evaluation.metrics import summary

    metrics = training.train(
        data, out, settings, files, source=source, head=head, overwrite=overwrite
    )
    for split in ("validation", "test"):
        if metrics[split] or not source:
            print(summary(split, metrics[split]))
    print(metrics["finding"])
    print(f"Saved the run in {out}")
