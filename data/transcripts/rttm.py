"""RTTM: who spoke when, as diarisation tools write it."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from unifast.data.errors import InputError, read_limited_text, some
from unifast.data.tables import Row

_FIELDS = ("type", "file", "channel", "start", "duration", "spelling", "subtype", "speaker")


@dataclass(frozen=True)
class SpeakerTurns:
    names: tuple[str, ...]
    speaker: NDArray[np.intp]  # each turn's index into `names`
    start: NDArray[np.float64]
    end: NDArray[np.float64]

    @classmethod
    def read(cls, path: Path, recording: str) -> Self:
        """The turns of the file's only recording, or else of the one with that name."""
        files: defaultdict[str, list[Row]] = defaultdict(list)
        for number, line in enumerate(read_limited_text(path).split("\n"), start=1):
            row = Row(f"{path}, line {number}", dict(zip(_FIELDS, line.split(), strict=False)))
            if (row.get("type") or "").upper() == "SPEAKER":
                if not row.get("speaker"):
                    raise InputError(f"{row.place}: the eighth field, the speaker, is missing")
                files[row.cells["file"]].append(row)
        if not files:
            raise InputError(f"{path}: not RTTM, as no line begins with SPEAKER")
        if len(files) > 1 and recording not in files:
            raise InputError(f"{path}: describes {some(files)}, but not {recording}")
        rows = files.get(recording) or next(iter(files.values()))
        names, speaker = np.unique([row.cells["speaker"] for row in rows], return_inverse=True)
        start, duration = np.array([[r.seconds("start"), r.seconds("duration")] for r in rows]).T
        return cls(tuple(names.tolist()), speaker, start, start + duration)

    def main_speaker(self, start: float, end: float) -> str | None:
        """Who speaks longest between those times."""
        overlaps = (np.minimum(self.end, end) - np.maximum(self.start, start)).clip(min=0)
        return self.names[np.bincount(self.speaker, overlaps).argmax()] if overlaps.any() else None
