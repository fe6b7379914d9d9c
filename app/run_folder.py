"""A run's folder. It is finished exactly when it holds `metrics.json`."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from unifast.app.origin import Origin
from unifast.data.cache import digest
from unifast.data.conversation import MODALITIES
from unifast.data.errors import InputError
from unifast.models.exported.contents import CONTENTS, is_exported
from unifast.models.folder import CARD, WEIGHTS

METRICS = "metrics.json"
PREDICTIONS = "predictions.csv"
HISTORY = "history.csv"
SETTINGS = "settings.yaml"
ORIGIN = "data.json"
LOGS = "logs"
_REPORT = ("report.html", "report.json")  # named here, as the slim image cannot import the plots
_FILES = (CARD, WEIGHTS, METRICS, PREDICTIONS, HISTORY, SETTINGS, ORIGIN, *_REPORT)
_UNFINISHED = ".unfinished"
_PUBLISHING = f"{_UNFINISHED}/publishing"


def own_files(folder: Path) -> list[Path]:
    """Those in `folder` that have the name of a run's or an export's file."""
    tuned = (f"{name}-[0-9]*.safetensors" for name in MODALITIES)
    return [file for pattern in (*_FILES, CONTENTS, *tuned) for file in folder.glob(pattern)]


def read_origin(run: Path) -> Origin | None:
    return Origin.read_json(run / ORIGIN) if (run / ORIGIN).exists() else None


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Keep every other command from writing to `folder`."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(f"{folder}: another command is writing to it") from error
    with lock:
        yield


def check_destination(run: Path, inputs: Iterable[Path], *, overwrite: bool) -> None:
    """Nothing but a run is ever replaced, and never a file that the new run reads."""
    if is_exported(run):
        raise InputError(f"{run}: holds an export, which no run replaces; choose another --out")
    if (run / _PUBLISHING).exists() and not (run / METRICS).exists():
        return
    replaced = own_files(run)
    if not all((run / name).exists() for name in (CARD, WEIGHTS, METRICS)):
        if replaced or (any(run.glob("[!.]*")) and not (run / _UNFINISHED).exists()):
            raise InputError(f"{run}: holds other files, and is not a run; choose another --out")
    elif not overwrite:
        raise InputError(f"{run}: holds a finished run; choose another --out, or add --overwrite")
    for path in inputs:
        if path.exists() and any(map(path.samefile, replaced)):
            raise InputError(f"{path}: is an input, and the run would replace it; move it first")


def workspace(run: Path, *inputs: object) -> Path:
    """A folder for work in progress that only the same `inputs` will find again."""
    folder = run / _UNFINISHED / digest(*inputs)[:16]
    (folder / "results").mkdir(parents=True, exist_ok=True)
    return folder


def publish(work: Path, run: Path) -> None:
    """Move `work/results` into `run`. Until now, a run that it replaces has stayed whole."""
    (run / _PUBLISHING).touch()
    for file in sorted(own_files(run), key=lambda file: file.name != METRICS):
        file.unlink()
    for file in sorted((work / "results").glob("[!.]*"), key=lambda file: file.name == METRICS):
        file.replace(run / file.name)
    shutil.rmtree(run / _UNFINISHED)
