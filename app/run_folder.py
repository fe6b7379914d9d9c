"""A run's folder. It is finished exactly when it holds `metrics.json`."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from unifast.data.cache import digest
from unifast.data.conversation import Corpus, Split
from unifast.data.errors import InputError
from unifast.data.settings import Section

METRICS = "metrics.json"
PREDICTIONS = "predictions.csv"
SETTINGS = "settings.yaml"
REPORT = "report.html"
ORIGIN = "data.json"
_UNFINISHED = ".unfinished"


class Origin(Section):
    """Where a run's data lay and how it was divided, for `evaluate`. Scoring does not need it."""

    path: Path
    feature_files: dict[str, Path]
    folds: list[dict[Split, list[str]]]  # utterance ids
    keys: dict[str, str]  # each id's `utterance_keys`


def utterance_keys(corpus: Corpus) -> dict[str, str]:
    """By id, a digest that tells an utterance from another corpus's with the same id."""
    keys = {}
    for turn in corpus.utterances:
        media = turn.audio or turn.video
        keys[turn.id] = digest(turn.id, turn.text or (media and media.path.stem))[:16]
    return keys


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


def refuse_to_overwrite(run: Path) -> None:
    if (run / METRICS).exists():
        raise InputError(f"{run}: holds a finished run; choose another --out, or add --overwrite")
    others = run.is_dir() and any(not file.name.startswith(".") for file in run.iterdir())
    if others and not (run / _UNFINISHED).exists():
        raise InputError(f"{run}: holds other files; choose another --out, or add --overwrite")


def workspace(run: Path, *inputs: object) -> Path:
    """A folder for work in progress that only the same `inputs` will find again."""
    folder = run / _UNFINISHED / digest(*inputs)[:16]
    (folder / "results").mkdir(parents=True, exist_ok=True)
    return folder


def publish(work: Path, run: Path) -> None:
    """Move `work/results` into `run`. Until now, a run that it replaces has stayed whole."""
    (run / METRICS).unlink(missing_ok=True)
    for file in sorted((work / "results").glob("[!.]*"), key=lambda file: file.name == METRICS):
        file.replace(run / file.name)
    shutil.rmtree(run / _UNFINISHED)
