"""`unifast ablate`: from data and a grid to a folder of tables and a report."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from unifast.app.ablation.cells import CellRunner, degraded_audio
from unifast.app.ablation.grid import Grid
from unifast.app.ablation.report import ablation_report
from unifast.app.ablation.study import Run, Study
from unifast.app.ablation.workers import workers
from unifast.app.files import check_output, csv_text, write_whole
from unifast.app.reports.page import DATA, PAGE, Report
from unifast.app.reports.table import in_markdown
from unifast.app.run_folder import exclusive
from unifast.app.settings import Settings
from unifast.app.training.dataset import prepare
from unifast.app.training.fitting import check_trainable
from unifast.data.errors import InputError
from unifast.data.joining import FeatureFiles, Paths
from unifast.models.encoders.torch_backend import TorchBackend

log = logging.getLogger(__name__)

_RESULTS, _SEARCH, _MARKDOWN, _LATEX = "results.csv", "search.csv", "tables.md", "tables.tex"


@dataclass(frozen=True)
class Ablation:
    results: list[Run]
    report: Report
    failures: list[str]


def ablate(
    data: Paths,
    out: str | Path,
    grid: Grid,
    settings: Settings,
    feature_files: FeatureFiles | None = None,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Ablation:
    """Run what `out` does not hold yet. `scheduler` is the address of a Dask cluster."""
    out = Path(out)
    for method in grid.methods.values():
        check_trainable(method.applied(settings, weight=1))
    cells = out / "cells"
    if not cells.is_dir() and out.is_dir() and any(out.glob("[!.]*")):
        raise InputError(f"{out}: holds other files; choose another --out")
    for name in (_RESULTS, _SEARCH, _MARKDOWN, _LATEX, PAGE, DATA):
        check_output(out / name, overwrite=True)

    with exclusive(out), workers(jobs, scheduler) as job_count:
        dataset = prepare(data, settings, feature_files or {})
        if not any(dataset.turns.labelled[fold["test"]].any() for fold in dataset.folds):
            raise InputError(f"{dataset.corpus.path}: has no labelled test split to compare on")
        conditions, skipped = grid.resolve(settings, dataset)
        for note in skipped:
            log.info(note)
        cells.mkdir(exist_ok=True)
        backend = TorchBackend(settings.training.device)
        degraded = degraded_audio(dataset, dataset.turns, conditions, backend)
        study = Study(grid, settings, CellRunner(dataset, degraded, cells, job_count))
        runs = study.run(conditions)
        if not runs:
            raise InputError(f"every run of the grid failed. {study.failures[0]}")

        report = ablation_report(study, runs, [*study.failures, *dataset.notes, *skipped])
        tables = [table for table in report.tables if not table.heatmap]
        opening = [f"{in_markdown(text)}\n" for text in (report.finding, *report.notes)]
        files = {
            _RESULTS: _records_csv([run.record() for run in runs]),
            _SEARCH: _records_csv(study.search),
            _MARKDOWN: "\n".join([*opening, *(table.markdown() for table in tables)]),
            _LATEX: "\n".join(table.latex() for table in tables),
            **report.files(),
        }
        if not overwrite:
            _keep_earlier(out, files)
        for name, content in files.items():
            write_whole(out / name, content)
    return Ablation(runs, report, study.failures)


def _keep_earlier(out: Path, files: Mapping[str, str]) -> None:
    """They may come from another grid or release, or have been edited by hand."""
    earlier = {name: (out / name).read_bytes() for name in files if (out / name).exists()}
    if any(content != files[name].encode(errors="replace") for name, content in earlier.items()):
        folder = next(one for n in count(1) if not (one := out / "earlier" / str(n)).exists())
        folder.mkdir(parents=True)
        for name in earlier:
            shutil.copy2(out / name, folder)
        log.info("The earlier tables and report are in %s.", folder)


def _records_csv(records: Sequence[Mapping[str, object]]) -> str:
    return csv_text(list(records[0]), [list(record.values()) for record in records])
