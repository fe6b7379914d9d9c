"""Who spoke when, as RTTM."""

from pathlib import Path

from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.errors import InputError

_UNKNOWN = "<NA>"


def as_rttm(scores: Scores, path: Path | None = None) -> str:
    return "".join(map(_line, scores.utterances))


def _line(turn: ScoredUtterance) -> str:
    if turn.start is None or turn.end is None:
        raise InputError(f"RTTM needs times, and {turn.id} has none; use .json, .csv or .html")
    recording, speaker = _field(turn.conversation), _field(turn.speaker)
    times = f"{turn.start:.3f} {turn.end - turn.start:.3f}"
    return f"SPEAKER {recording} 1 {times} <NA> <NA> {speaker} <NA> <NA>\n"


def _field(name: str | None) -> str:
    """Spaces part the fields, so a name can hold none."""
    return "_".join((name or "").split()) or _UNKNOWN
