"""A cell is one training run with all the conditions scored from it."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed
from tqdm import tqdm

from unifast.app.ablation.degraded import degraded_audio
from unifast.app.evaluation.conditions import Condition
from unifast.app.files import json_text, write_whole
from unifast.app.settings import Settings
from unifast.app.training.dataset import Dataset
from unifast.app.training.trial import Trial
from unifast.data.arrays import Floats
from unifast.data.cache import digest

log = logging.getLogger(__name__)

Outcome = dict[str, Any]  # `validation`, `tests` and `heads`; or `error`


@dataclass(frozen=True)
class Cell:
    settings: Settings
    conditions: tuple[Condition, ...]

    @cached_property
    def identity(self) -> str:
        tests = [(one.simulate.model_dump(), one.waveform) for one in self.conditions]
        return digest(self.settings.to_yaml(), tests)


@dataclass(frozen=True)
class CellRunner:
    """Only this process writes to `folder`, so workers need no shared disk."""

    dataset: Dataset
    degraded: Mapping[str, Floats]  # the audio features under each degradation
    folder: Path
    jobs: int

    def run(self, cells: Sequence[Cell], stage: str) -> dict[str, Outcome]:
        """Each cell's outcome by its identity. Failures are not kept, so a rerun tries again."""
        distinct = {cell.identity: cell for cell in cells}
        outcomes = {
            identity: json.loads(self._file(identity).read_bytes())
            for identity in distinct
            if self._file(identity).exists()
        }
        pending = {
            identity: cell for identity, cell in distinct.items() if identity not in outcomes
        }
        with tqdm(desc=stage, total=len(distinct), initial=len(outcomes), unit="run") as progress:
            for identity, outcome in self._surviving_crashes(pending):
                if "error" not in outcome:
                    write_whole(self._file(identity), json_text(outcome))
                outcomes[identity] = outcome
                progress.update()
        return outcomes

    def _file(self, identity: str) -> Path:
        name = digest(identity, self.dataset.fingerprint, version("unifast-hgr"))
        return self.folder / f"{name[:24]}.json"

    def _surviving_crashes(self, cells: dict[str, Cell]) -> Iterator[tuple[str, Outcome]]:
        left = dict(cells)
        with suppress(BrokenExecutor):
            for identity, outcome in self._in_parallel(list(left.values())):
                del left[identity]
                yield identity, outcome
        if left:
            log.warning("A worker died, so the remaining runs go one at a time.")
        for identity, cell in left.items():
            try:
                yield from self._in_parallel([cell])
            except BrokenExecutor:
                yield identity, {"error": "its process was killed, perhaps for lack of memory"}

    def _in_parallel(self, cells: Sequence[Cell]) -> Iterator[tuple[str, Outcome]]:
        parallel = Parallel(self.jobs, return_as="generator_unordered", batch_size=1)
        yield from parallel(delayed(_attempt)(cell, self.dataset, self.degraded) for cell in cells)


def _attempt(cell: Cell, dataset: Dataset, degraded: Mapping[str, Floats]) -> tuple[str, Outcome]:
    try:
        return cell.identity, _run(cell, dataset, degraded)
    except Exception as error:  # whatever it is, the other cells go on
        return cell.identity, {"error": f"{type(error).__name__}: {error}"}


def _run(cell: Cell, dataset: Dataset, degraded: Mapping[str, Floats]) -> Outcome:
    trial = Trial.fit(dataset, cell.settings)
    turns, settings = trial.turns, trial.settings
    if "audio" in trial.backend.tuned:
        degraded = degraded_audio(dataset, turns, cell.conditions, trial.backend)
    tests = []
    for condition in cell.conditions:
        features = dict(turns.features)
        if condition.waveform and "audio" in features:
            features["audio"] = degraded[condition.waveform]
        tested = replace(trial, turns=replace(turns, features=features))
        tests.append(tested.measure("test", condition))
    return {
        "validation": trial.measure("validation", Condition("as trained", settings.simulate)),
        "tests": tests,
        "heads": trial.heads,
    }
