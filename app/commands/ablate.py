"""`unifast ablate`."""

from pathlib import Path
from typing import Annotated

import typer

from unifast.app.commands.options import Config, FeatureFiles, Overrides, feature_files
from unifast.data.errors import InputError


def ablate(
    data: Annotated[
        list[Path], typer.Argument(help="Corpus folders, manifests or community feature files.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the results.")],
    grid: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE",
            help="quick, labels, shipped, table3, missing-rate, components or robustness.",
        ),
    ] = "quick",
    config: Config = None,
    overrides: Overrides = None,
    features: FeatureFiles = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Runs at a time; by default one a core, up to 8.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Keep no copy of the folder's earlier tables.")
    ] = False,
) -> None:
    """Compare objectives under missing modalities, hidden labels and noise."""
    from unifast.app.ablation import run
    from unifast.app.ablation.grid import grid_settings, load_grid
    from unifast.app.reports.page import PAGE
    from unifast.app.settings import parse_overrides, settings_for

    plan = load_grid(grid)
    settings = grid_settings(plan, settings_for(data, config, ()), parse_overrides(overrides or ()))
    files = feature_files(features)
    ablation = run.ablate(
        data, out, plan, settings, files, jobs=jobs, scheduler=scheduler, overwrite=overwrite
    )
    print("\n".join(table.markdown() for table in ablation.report.tables[:2]))
    print(ablation.report.finding)
    print(f"The report is {out / PAGE}")
    if ablation.failures:
        raise InputError("\n".join(["the tables lack some runs.", *ablation.failures]))
