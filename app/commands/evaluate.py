"""`unifast evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.app.commands.options import FeatureFiles, Head, Overrides, Overwrite, feature_files
from unifast.app.files import check_output, json_text, write_whole
from unifast.data.errors import InputError


def evaluate(
    model: Annotated[str, typer.Argument(help="A model's folder, or `starter`.")],
    data: Annotated[
        list[Path] | None, typer.Argument(help="By default, the run's own test.")
    ] = None,
    modalities: Annotated[
        str | None, typer.Option(metavar="text,audio", help="Use only these.")
    ] = None,
    features: FeatureFiles = None,
    overrides: Overrides = None,
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")
    ] = None,
    head: Head = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.json", help="Write all the metrics here.")
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure a model on labelled data that it was not trained on."""
    from unifast.app.inference.loading import model_folder
    from unifast.app.run_folder import own_files

    if out:
        if out.suffix.lower() != ".json":
            raise InputError(f"{out}: the name must end in .json")
        inputs = [*own_files(model_folder(model)), *(data or ())]
        check_output(out, overwrite=overwrite, inputs=inputs)

    from unifast.app.evaluation import run as evaluation
    from unifast.app.evaluation.metrics import summary

    names = [name.strip() for name in modalities.split(",")] if modalities else None
    metrics = evaluation.evaluate(
        model,
        data,
        feature_files(features),
        names,
        overrides=overrides or (),
        device=device,
        head=head,
    )
    print(summary("+".join(metrics["modalities"]), metrics))
    if out:
        write_whole(out, json_text(metrics))
