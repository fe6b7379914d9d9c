"""Scores as WebVTT subtitles."""

from html import escape

from webvtt import Caption, WebVTT
from webvtt.models import Timestamp

from unifast.app.inference.results import ScoredUtterance, Scores
from unifast.data.errors import InputError
from unifast.data.transcripts.cue import one_line


def as_vtt(scores: Scores) -> str:
    if len(scores.conversations) > 1:
        raise InputError("--out: subtitles hold one conversation; use .json, .csv or .html")
    captions = sorted(map(_caption, scores.utterances), key=lambda caption: caption.start)
    return WebVTT(captions=[caption for caption in captions if caption.lines]).content


def _caption(turn: ScoredUtterance) -> Caption:
    if turn.start is None or turn.end is None:
        raise InputError(
            f"--out: subtitles need times, and {turn.id} has none; use .json, .csv or .html"
        )
    line = _inert(f"[{turn.emotion}] {turn.text or ''}" if turn.emotion else turn.text or "")
    voice = f"<v {_inert(turn.speaker)}>" if turn.speaker and line else ""
    start, end = (str(Timestamp.from_seconds(time)) for time in (turn.start, turn.end))
    return Caption(start, end, voice + line)


def _inert(text: str) -> str:
    """Text that can neither open a tag nor end its cue."""
    return escape(one_line(text), quote=False)
