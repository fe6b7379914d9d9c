"""The overview of a conversation: who talked how, how the mood moved, and its moments."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isqrt
from typing import TYPE_CHECKING, Self, TypeVar

if TYPE_CHECKING:
    from unifast.app.inference.results import ScoredUtterance as Turn

UNSURE = "unsure"

_MOMENTS = 5  # of each kind
_MOST_STRETCHES = 36

Shares = dict[str, float]  # of the turns that have an emotion, largest first


@dataclass(frozen=True)
class Speaker:
    name: str | None
    turns: int
    seconds: float | None  # of talking
    emotions: Shares


@dataclass(frozen=True)
class Stretch:
    """One of a conversation's equal parts: in seconds or, with no times, in turns from 0."""

    start: float
    end: float
    turns: int
    emotions: Shares


@dataclass(frozen=True)
class Moment:
    id: str
    speaker: str | None
    start: float | None
    text: str | None
    emotion: str
    confidence: float


@dataclass(frozen=True)
class Shift(Moment):
    """`change` is the total variation distance from the same speaker's previous turn."""

    previous: str
    change: float


@dataclass(frozen=True)
class Summary:
    """Times are None unless every turn has them."""

    conversation: str
    turns: int
    start: float | None
    end: float | None
    emotions: Shares
    speakers: list[Speaker]
    mood: list[Stretch]
    strongest: list[Moment]
    shifts: list[Shift]

    @classmethod
    def of(cls, conversation: str, turns: Sequence[Turn], unsure_below: float = 0.0) -> Self:
        is_timed, spans = placed(turns)
        emotions = [shown_emotion(turn, unsure_below) for turn in turns]
        rows_of: defaultdict[str | None, list[int]] = defaultdict(list)
        for row, turn in enumerate(turns):
            rows_of[turn.speaker].append(row)
        start, end = min(start for start, _ in spans), max(end for _, end in spans)
        speakers = [
            Speaker(
                name,
                len(rows),
                _covered(spans[row] for row in rows) if is_timed else None,
                _shares(emotions[row] for row in rows),
            )
            for name, rows in rows_of.items()
        ]
        sure = [emotion not in (None, UNSURE) for emotion in emotions]
        successive = (
            (turns[before], turns[after])
            for rows in rows_of.values()
            for before, after in pairwise(row for row in rows if sure[row])
        )
        return cls(
            conversation,
            len(turns),
            start if is_timed else None,
            end if is_timed else None,
            _shares(emotions),
            speakers,
            _mood(spans, emotions, start, end),
            _strongest(turn for turn, is_sure in zip(turns, sure, strict=True) if is_sure),
            _shifts(successive),
        )


def shown_emotion(turn: Turn, unsure_below: float) -> str | None:
    """What people are told: the likeliest emotion, unless even that is unlikely."""
    return UNSURE if turn.emotion and (turn.confidence or 0) < unsure_below else turn.emotion


def is_emotional(emotion: str | None) -> bool:
    return emotion is not None and emotion != UNSURE and not emotion.lower().startswith("neu")


def placed(turns: Sequence[Turn]) -> tuple[bool, list[tuple[float, float]]]:
    """Whether every turn has a time, and their spans: in seconds if so, else in even steps."""
    spans = [(t.start, t.start if t.end is None else t.end) for t in turns if t.start is not None]
    if len(spans) == len(turns) and max(end for _, end in spans) > min(spans)[0]:
        return True, spans
    return False, [(step, step + 1) for step in range(len(turns))]


def _shares(emotions: Iterable[str | None]) -> Shares:
    counts = Counter(emotion for emotion in emotions if emotion)
    return {emotion: count / counts.total() for emotion, count in counts.most_common()}


def _covered(spans: Iterable[tuple[float, float]]) -> float:
    """The length of their union, as subtitles may overlap."""
    total = reached = 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return round(total, 3)


def _mood(
    spans: Sequence[tuple[float, float]], emotions: Sequence[str | None], start: float, end: float
) -> list[Stretch]:
    """A turn counts where its middle lies. With √n parts, each has enough turns for a share."""
    count = min(isqrt(len(spans)), _MOST_STRETCHES)
    step = (end - start) / count
    parts: list[list[str | None]] = [[] for _ in range(count)]
    for span, emotion in zip(spans, emotions, strict=True):
        parts[min(int((sum(span) / 2 - start) / step), count - 1)].append(emotion)
    edges = pairwise(round(start + step * index, 3) for index in range(count + 1))
    return [
        Stretch(*edge, len(part), _shares(part)) for edge, part in zip(edges, parts, strict=True)
    ]


def _moment(turn: Turn) -> Moment:
    assert turn.emotion
    assert turn.confidence
    return Moment(turn.id, turn.speaker, turn.start, turn.text, turn.emotion, turn.confidence)


def _strongest(turns: Iterable[Turn]) -> list[Moment]:
    moments = (_moment(turn) for turn in turns if is_emotional(turn.emotion))
    return _varied(sorted(moments, key=lambda moment: -moment.confidence))


def _shifts(successive: Iterable[tuple[Turn, Turn]]) -> list[Shift]:
    """A return to neutral only mirrors the shift before it, and is left out."""
    shifts = (
        Shift(**vars(_moment(after)), previous=before.emotion, change=_distance(before, after))
        for before, after in successive
        if before.emotion and before.emotion != after.emotion and is_emotional(after.emotion)
    )
    return _varied(sorted(shifts, key=lambda shift: -shift.change))


def _distance(one: Turn, other: Turn) -> float:
    return sum(abs(p - other.probabilities[label]) for label, p in one.probabilities.items()) / 2


_M = TypeVar("_M", bound=Moment)


def _varied(ranked: Sequence[_M]) -> list[_M]:
    """The first few, with each emotion's best before any one's second: laughter hides no anger."""
    seen: Counter[str] = Counter()
    places = []
    for rank, moment in enumerate(ranked):
        places.append((seen[moment.emotion], rank))
        seen[moment.emotion] += 1
    return [ranked[rank] for rank in sorted(rank for _, rank in sorted(places)[:_MOMENTS])]
