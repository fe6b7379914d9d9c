"""Scores as WebVTT subtitles."""

from html import escape
from pathlib import Path

from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.app.inference.summary import shown_emotion
from unifast.data.errors import InputError
from unifast.data.transcripts import OWN_MARK
from unifast.data.transcripts.cue import one_line

_LAST_CUE = 5.0  # seconds, for the last turn of a transcript that gives only starts


def as_vtt(scores: Scores, folder: Path | None = None) -> str:
    if len(scores.conversations) > 1:
        raise InputError("subtitles hold one conversation; use .json, .csv or .html")
    turns = sorted(scores.utterances, key=lambda turn: turn.start or 0)
    cues = (_cue(turn, shown_emotion(turn, scores.unsure_below)) for turn in turns)
    return "\n\n".join(["WEBVTT", OWN_MARK, *filter(None, cues)]) + "\n"


def _cue(turn: ScoredUtterance, emotion: str | None) -> str | None:
    if turn.start is None:
        raise InputError(f"subtitles need times, and {turn.id} has none; use .json, .csv or .html")
    line = _inert(f"[{emotion}] {turn.text or ''}" if emotion else turn.text or "")
    voice = f"<v {_inert(turn.speaker)}>" if turn.speaker else ""
    end = turn.start + _LAST_CUE if turn.end is None else turn.end
    return f"{_timestamp(turn.start)} --> {_timestamp(end)}\n{voice}{line}" if line else None


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _inert(text: str) -> str:
    """Text that can neither open a tag nor end its cue."""
    return escape(one_line(text), quote=False)
