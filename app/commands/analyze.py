"""`unifast analyze` and its subcommands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from unifast.app.commands.options import Config, FeatureFiles, Overrides, Overwrite, feature_files
from unifast.data.errors import InputError

if TYPE_CHECKING:
    from unifast.app.analysis.findings import Findings
    from unifast.app.analysis.views import Views

analyze = typer.Typer(help="Compare encoders and features without training.", no_args_is_help=True)

Inputs = Annotated[
    list[Path],
    typer.Argument(metavar="DATA | FILE...", help="A corpus or manifest, or .npy and .npz files."),
]
Encoders = Annotated[
    list[str] | None,
    typer.Option("--encoder", metavar="MODALITY=NAME[@2,4]", help="An encoder, and its layers."),
]
Labels = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE|label|speaker", help="A set of labels; for a corpus, its own."),
]
SplitFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="For files: each row's train, validation or test."),
]
Shrinkage = Annotated[
    float | None, typer.Option(help="From 0 to below 1; by default 0, or 0.5 for wide features.")
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Save the tables and a plot here.")]


@analyze.command()
def hscore(
    inputs: Inputs,
    encoders: Encoders = None,
    labels: Labels = None,
    shrinkage: Shrinkage = None,
    probe: Annotated[bool, typer.Option("--probe", help="Check by linear probes.")] = False,
    features: FeatureFiles = None,
    split: SplitFile = None,
    config: Config = None,
    overrides: Overrides = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Rank encoders and their layers for a set of labels."""
    from unifast.app.analysis.findings import checked_outputs
    from unifast.app.analysis.hscore import rank_candidates

    files = checked_outputs(out, "hscore", overwrite=overwrite) if out else None
    views = _read(inputs, encoders, labels, features, split, config, overrides, by_layer=True)
    _show(rank_candidates(views, shrinkage=shrinkage, probe=probe), files)


@analyze.command()
def select(
    inputs: Inputs,
    encoders: Encoders = None,
    labels: Labels = None,
    shrinkage: Shrinkage = None,
    width: Annotated[list[int] | None, typer.Option(min=1, help="A width to try.")] = None,
    features: FeatureFiles = None,
    split: SplitFile = None,
    config: Config = None,
    overrides: Overrides = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Cut the first features down to what they share with the second, and probe them."""
    from unifast.app.analysis.findings import checked_outputs
    from unifast.app.analysis.select import compare_projections

    files = checked_outputs(out, "select", overwrite=overwrite) if out else None
    views = _read(inputs, encoders, labels, features, split, config, overrides)
    _show(compare_projections(views, widths=width or (), shrinkage=shrinkage), files)


@analyze.command()
def agreement(
    inputs: Inputs,
    encoders: Encoders = None,
    permutations: Annotated[int, typer.Option(min=2, help="Shuffles, for the baseline.")] = 10,
    features: FeatureFiles = None,
    split: SplitFile = None,
    config: Config = None,
    overrides: Overrides = None,
    out: Out = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure the dependence between modalities or encoders."""
    from unifast.app.analysis.agreement import compare_views
    from unifast.app.analysis.findings import checked_outputs

    files = checked_outputs(out, "agreement", overwrite=overwrite) if out else None
    views = _read(inputs, encoders, [], features, split, config, overrides)
    _show(compare_views(views, permutations=permutations), files)


def _read(
    inputs: list[Path],
    encoders: list[str] | None,
    labels: list[str] | None,
    features: list[str] | None,
    split: Path | None,
    config: str | None,
    overrides: list[str] | None,
    *,
    by_layer: bool = False,
) -> "Views":
    from unifast.app.analysis.views import views_of_files
    from unifast.data.array_files import SUFFIXES

    if all(path.suffix.lower() in SUFFIXES for path in inputs):
        if encoders or features or config or overrides:
            raise InputError("--encoder, --features, --config and --set are for a corpus")
        return views_of_files(inputs, [Path(file) for file in labels or ()], split)
    if len(inputs) > 1 or split:
        raise InputError("give one corpus, which has its own split, or only .npy and .npz files")

    from unifast.app.analysis.corpus import views_of_corpus
    from unifast.app.settings import settings_for

    settings, files = settings_for(inputs[0], config, overrides or ()), feature_files(features)
    tasks = ["label"] if labels is None else labels
    return views_of_corpus(inputs[0], settings, encoders or (), files, tasks, by_layer=by_layer)


def _show(findings: "Findings", files: tuple[Path, Path] | None) -> None:
    print(findings.markdown())
    if files:
        findings.save(*files)
        print("Saved {} and {}".format(*files))
