"""Where a grid's runs go: local processes, or a Dask cluster."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import current_process
from threading import Thread
from typing import Any

import joblib

from unifast.data.errors import InputError
from unifast.models.device import resolve_device

_MOST_DEFAULT_JOBS = 8  # each holds a copy of the features, and of torch


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[int]:
    """Point joblib at local processes or a cluster, and give the number of jobs to ask it for."""
    if not scheduler:
        with joblib.parallel_config(
            "loky", inner_max_num_threads=1, initializer=_end_with, initargs=(os.getpid(),)
        ):
            yield jobs or min(joblib.cpu_count(), _MOST_DEFAULT_JOBS)
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("--scheduler needs Dask: install unifast's `cluster` extra") from error
    client: Any = Client(scheduler)  # type: ignore[no-untyped-call]
    with client, joblib.parallel_config("dask"):
        # Threads of one worker would share torch's random generator, and no seed would hold.
        if max(client.nthreads().values(), default=1) > 1:
            raise InputError(f"{scheduler}: start its workers with --nthreads 1")
        yield jobs or -1


def own_device(name: str) -> str:
    """Where no one GPU is named, the local workers take those of the machine in turn."""
    if name not in ("auto", "cuda") or resolve_device(name) != "cuda":
        return name
    import torch

    return f"cuda:{worker_number() % torch.cuda.device_count()}"


def worker_number() -> int:
    """Consecutive among local workers, which are named as LokyProcess-3. Elsewhere, 0."""
    number = current_process().name.rpartition("-")[2]
    return int(number) if number.isdigit() else 0


def _end_with(parent: int) -> None:
    """The workers of a killed command would train on, for results that nobody collects."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":  # Windows gives an orphan no new parent
        Thread(target=watch, daemon=True).start()
