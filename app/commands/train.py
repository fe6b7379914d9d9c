"""`unifast train`."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.app.commands.options import (
    Config,
    FeatureFiles,
    Overrides,
    feature_files,
)


def train(
    data: Annotated[
        list[Path], typer.Argument(help="Corpus folders, manifests or community feature files.")
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The folder for the model and results.")],
    config: Config = None,
    overrides: Overrides = None,
    features: FeatureFiles = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a finished run.")] = False,
) -> None:
    """Train a model. After an interruption, the same command carries on."""
    from unifast.app.settings import settings_for

    settings, files = settings_for(data, config, overrides or ()), feature_files(features)

    from unifast.app import training
    from unifast.app.evaluation.metrics import summary

    metrics = training.train(data, out, settings, files, overwrite=overwrite)
    for split in ("validation", "test"):
        print(summary(split, metrics[split]))
        for name, scores in ((metrics[split] or {}).get("by_corpus") or {}).items():
            print(summary(f"  {name}", scores))
    print(f"Saved the run in {out}")
