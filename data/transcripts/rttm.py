"""RTTM: who spoke when, as diarisation tools write it."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from unifast.data.documents import read_document
from unifast.data.errors import InputError, some
from unifast.data.tables import Row

_UNUSED = "<NA>"


@dataclass(frozen=True)
class SpeakerTurns:
    names: tuple[str, ...]
    speaker: NDArray[np.intp]  # each turn's index into `names`
    start: NDArray[np.float64]
    end: NDArray[np.float64]

    @staticmethod
    def read(path: Path, recording: str) -> "SpeakerTurns":
        """The turns of the file's only recording, or else of the one with that name."""
        recordings = read_rttm(path)
        if len(recordings) == 1:
            return next(iter(recordings.values()))
        if recording_key(recording) not in recordings:
            raise InputError(f"{path}: describes {some(recordings)}, but not {recording}")
        return recordings[recording_key(recording)]

    def main_speaker(self, start: float, end: float) -> str | None:
        """Who speaks longest between those times."""
        overlaps = (np.minimum(self.end, end) - np.maximum(self.start, start)).clip(min=0)
        return self.names[np.bincount(self.speaker, overlaps).argmax()] if overlaps.any() else None


def recording_key(name: str) -> str:
    """Spaces part RTTM's fields, so most tools write them as underscores."""
    return "_".join(name.split())


def read_rttm(path: Path) -> dict[str, SpeakerTurns]:
    """Each recording's turns, by its `recording_key`. A batch parses the file once."""
    return _parsed(read_document(path), str(path))


@lru_cache(maxsize=1)
def _parsed(text: str, source: str) -> dict[str, SpeakerTurns]:
    files: defaultdict[str, list[Row]] = defaultdict(list)
    for number, line in enumerate(text.split("\n"), start=1):
        kind, *fields = line.split() or [""]
        if kind.upper() == "SPEAKER":
            row = _row(fields, f"{source}, line {number}")
            files[row.cells["file"]].append(row)
    if not files:
        raise InputError(f"{source}: not RTTM, as no line begins with SPEAKER")
    return {name: _turns(rows) for name, rows in files.items()}


def _row(fields: list[str], place: str) -> Row:
    """Names may hold spaces, so the fields are found from the duration, which <NA> follows."""
    duration = next((i for i in range(3, len(fields) - 1) if fields[i + 1] == _UNUSED), 3)
    after = fields[duration + 3 :]
    name = list(takewhile(lambda field: field != _UNUSED, after))
    if name[1:] and re.fullmatch(r"[01]?\.\d+", name[-1]):
        name.pop()  # a confidence
    if not after:
        raise InputError(f"{place}: the eighth field, the speaker, is missing")
    cells = {
        "file": "_".join(fields[: duration - 2]),
        "start": fields[duration - 1],
        "duration": fields[duration],
        "speaker": " ".join(name),
    }
    return Row(place, cells)


def _turns(rows: list[Row]) -> SpeakerTurns:
    """Without those whose speaker is unknown."""
    rows = [row for row in rows if row.get("speaker")]
    names, speaker = np.unique([row.cells["speaker"] for row in rows], return_inverse=True)
    start, duration = (np.array([r.seconds(c) for r in rows], float) for c in ("start", "duration"))
    return SpeakerTurns(tuple(names.tolist()), speaker, start, start + duration)
