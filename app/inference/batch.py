"""Scoring many inputs: short ones share the encoders' batches, and a bad one costs only itself."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from unifast.app.inference.inputs import Input
from unifast.app.inference.options import Options
from unifast.app.inference.reader import Reading
from unifast.app.inference.results import Scores
from unifast.app.inference.scorer import Scorer
from unifast.data.errors import InputError
from unifast.models.encoders.extraction import Known

log = logging.getLogger(__name__)

_GROUP = 256  # utterances; enough to fill batches of like lengths


def score_each(
    scorer: Scorer,
    inputs: Sequence[Input],
    *,
    channels: bool = False,
    features: dict[str, str] | None = None,
) -> tuple[Scores | None, int]:
    """The scores of the good inputs, if any, and the number of bad ones, which are logged."""

    def readings() -> Iterator[Reading]:
        for one in tqdm(inputs, unit="file", delay=5, mininterval=5, disable=len(inputs) < 2):
            with _logged():
                reading = Reading.of_input(replace(one, features=features or {}))
                yield scorer.reader.finish(reading, Options(channels=channels))

    scored: dict[Path, Scores] = {}
    for group in _groups(readings()):
        known: Known = {}
        if len(group) > 1:
            with suppress(InputError):  # it comes again below, for the inputs that it concerns
                scorer.encode_ahead([turn for one in group for turn in one.utterances], known)
        for reading in group:
            with _logged():
                scored[reading.path] = scorer.score_finished(reading, known)
    return Scores.joined(scored) if scored else None, len(inputs) - len(scored)


def _groups(readings: Iterable[Reading]) -> Iterator[list[Reading]]:
    group, count = [], 0
    for reading in readings:
        group.append(reading)
        if (count := count + len(reading.utterances)) >= _GROUP:
            yield group
            group, count = [], 0
    yield group


@contextmanager
def _logged() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        log.error("error: %s", error)
