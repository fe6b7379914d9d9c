"""A cell is one training run with all the conditions scored from it."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from inspect import getfile
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from unifast.app.ablation.workers import own_device
from unifast.app.evaluation.conditions import Condition
from unifast.app.evaluation.metrics import measure
from unifast.app.files import write_whole
from unifast.app.settings import Settings
from unifast.app.training.dataset import Dataset
from unifast.app.training.trial import Trial
from unifast.data.arrays import Floats
from unifast.data.cache import FeatureCache, digest, file_digest
from unifast.data.progress import progress
from unifast.data.turns import Turns
from unifast.models.encoders.audio import DegradedAudioEncoder
from unifast.models.encoders.base import Backend
from unifast.models.encoders.extraction import extract
from unifast.models.importing import import_class

log = logging.getLogger(__name__)

Outcome = dict[str, Any]  # `validation`, `tests`, `emotions` and `heads`; or `error`


@dataclass(frozen=True)
class Cell:
    settings: Settings
    conditions: tuple[Condition, ...]

    @cached_property
    def identity(self) -> str:
        tests = [(one.simulate.model_dump(), one.waveform) for one in self.conditions]
        # A user's own class is edited between runs, under the same name.
        names = (self.settings.objective.name, self.settings.fusion.name)
        code = [file_digest(Path(getfile(import_class(n, object)))) for n in names if ":" in n]
        return digest(self.settings.to_yaml(), tests, code)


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
        if not outcomes and any(self.folder.glob("*.json")):
            log.info(
                "The runs in %s are of other settings, data or another release. They stay, and "
                "are not mixed with these.",
                self.folder,
            )
        with progress(stage, len(distinct), done=len(outcomes), unit="run") as advance:
            for identity, outcome in self._surviving_crashes(pending):
                if "error" not in outcome:
                    write_whole(self._file(identity), json.dumps(outcome))
                outcomes[identity] = outcome
                advance(1)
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


def degraded_audio(
    dataset: Dataset, turns: Turns, conditions: Sequence[Condition], backend: Backend
) -> dict[str, Floats]:
    """The audio features of `turns` under each degradation that `conditions` name."""
    rows = sorted({row for fold in dataset.folds for row in fold["test"]})
    tested = [dataset.corpus.utterances[row] for row in rows]
    features = {}
    for how in {condition.waveform for condition in conditions if condition.waveform}:
        encoder = DegradedAudioEncoder(dataset.encoders.audio, backend, how)
        features[str(how)] = values = turns.features["audio"].copy()
        if (heard := extract(encoder, tested, FeatureCache()).features).present.any():
            values[rows] = heard.values
    return features


def _attempt(cell: Cell, dataset: Dataset, degraded: Mapping[str, Floats]) -> tuple[str, Outcome]:
    try:
        return cell.identity, _run(cell, dataset, degraded)
    except Exception as error:  # whatever it is, the other cells go on
        return cell.identity, {"error": f"{type(error).__name__}: {error}"}


def _run(cell: Cell, dataset: Dataset, degraded: Mapping[str, Floats]) -> Outcome:
    device = own_device(cell.settings.training.device)
    trial = Trial.fit(dataset, cell.settings.changed({"training.device": device}))
    turns, settings = trial.turns, trial.settings
    if "audio" in trial.backend.tuned:
        degraded = degraded_audio(dataset, turns, cell.conditions, trial.backend)
    tests = []
    for condition in cell.conditions:
        features = dict(turns.features)
        if condition.waveform and "audio" in features:
            features["audio"] = degraded[condition.waveform]
        tested = replace(trial, turns=replace(turns, features=features)).predict("test", condition)
        assert tested is not None
        tests.append(tested)
    return {
        "validation": trial.measure("validation", Condition("as trained", settings.simulate)),
        "tests": [measure(one, dataset.labels, dataset.corpus) for one in tests],
        "emotions": [one.emotion.tolist() for one in tests],
        "heads": trial.heads,
    }
