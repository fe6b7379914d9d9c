"""`unifast ablate`: from data and a grid to a folder of tables and a report."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from unifast.app.ablation.cells import CellRunner
from unifast.app.ablation.degraded import degraded_audio
from unifast.app.ablation.grid import Grid
from unifast.app.ablation.study import Study
from unifast.app.ablation.workers import workers
from unifast.app.files import csv_text, write_whole
from unifast.app.reports.comparisons import comparison_tables
from unifast.app.reports.page import render_report
from unifast.app.reports.results import Result
from unifast.app.reports.table import Table
from unifast.app.run_folder import REPORT, exclusive
from unifast.app.settings import Settings
from unifast.app.training.dataset import prepare
from unifast.app.training.fitting import check_trainable
from unifast.data.errors import InputError
from unifast.models.encoders.torch_backend import TorchBackend

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ablation:
    results: list[Result]
    tables: list[Table]
    failures: list[str]


def ablate(
    data: Path,
    out: Path,
    grid: Grid,
    settings: Settings,
    feature_files: Mapping[str, str | Path] | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Ablation:
    """Run what `out` does not hold yet. `scheduler` is the address of a Dask cluster."""
    for method in grid.methods.values():
        check_trainable(settings.model_copy(update={"objective": method.objective(1)}))
    cells = out / "cells"
    if not cells.is_dir() and out.is_dir() and any(out.glob("[!.]*")):
        raise InputError(f"{out}: holds other files; choose another --out")

    with exclusive(out), workers(jobs, scheduler) as job_count:
        dataset = prepare(data, settings, feature_files or {})
        if not any(dataset.turns.labelled[fold["test"]].any() for fold in dataset.folds):
            raise InputError(f"{data}: has no labelled test split to compare methods on")
        conditions, skipped = grid.resolve(settings, dataset)
        for note in skipped:
            log.info(note)
        cells.mkdir(exist_ok=True)
        backend = TorchBackend(settings.training.device)
        degraded = degraded_audio(dataset, dataset.turns, conditions, backend)
        runner = CellRunner(dataset, degraded, cells, job_count)
        study = Study(grid, settings, runner)
        results = study.run(conditions)
        if not results:
            raise InputError(f"every run of the grid failed. {study.failures[0]}")

        notes = [*study.failures, *dataset.notes, *skipped]
        tables = comparison_tables(results, conditions)
        for name, content in {
            "results.csv": _records_csv([result.record() for result in results]),
            "search.csv": _records_csv(study.search),
            "tables.md": "\n".join([*(t.markdown() for t in tables), *(f"{n}\n" for n in notes)]),
            "tables.tex": "\n".join(table.latex() for table in tables),
            REPORT: render_report(
                f"Ablation on {data.resolve().name}", tables, results, notes, settings
            ),
        }.items():
            write_whole(out / name, content)
    return Ablation(results, tables, study.failures)


def _records_csv(records: Sequence[Mapping[str, object]]) -> str:
    return csv_text(list(records[0]), [list(record.values()) for record in records])
