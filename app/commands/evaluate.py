"""`unifast evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.app.commands.options import FeatureFiles, feature_files, protect
from unifast.data.errors import InputError


def evaluate(
    run: Annotated[Path, typer.Argument(help="A finished run.")],
    data: Annotated[Path | None, typer.Argument(help="By default, the run's own test.")] = None,
    modalities: Annotated[
        str | None, typer.Option(metavar="text,audio", help="Use only these.")
    ] = None,
    features: FeatureFiles = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Write all the metrics here.")
    ] = None,
) -> None:
    """Measure a model on labelled data that it was not trained on."""
    from unifast.app.evaluation import run as evaluation
    from unifast.app.evaluation.metrics import summary
    from unifast.app.files import json_text, write_whole

    if out and out.suffix.lower() != ".json":
        raise InputError(f"{out}: the name must end in .json")
    protect(out, run.glob("*"))
    names = [name.strip() for name in modalities.split(",")] if modalities else None
    metrics = evaluation.evaluate(run, data, feature_files(features), names)
    print(summary("+".join(metrics["modalities"]), metrics))
    if out:
        write_whole(out, json_text(metrics))
