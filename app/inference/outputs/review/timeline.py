"""Where each turn lies on the timeline, and how tall it stands."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil

from unifast.app.inference.outputs.wording import clock
from unifast.app.inference.results import ScoredUtterance
from unifast.app.inference.summary import is_emotional, placed

_QUIET = 12  # the height of a turn that shows no emotion
_GAP = 0.02  # of a turn's width at each side, which parts it from the next
_MOST_SPEAKERS = 12  # past it, those who say least share a lane
_MOST_LANES_EACH = 3
_ZOOM_STEP, _TURNS_AT_CLOSEST = 4, 40
_MOST_TICKS = 6  # in view
_SECONDS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 86_400)
_COUNTS = tuple(digit * 10**power for power in range(7) for digit in (1, 2, 5))

Extent = tuple[float, float]


@dataclass(frozen=True)
class Mark:
    """Its measures are percentages of its lane."""

    lane: int
    left: float
    width: float
    height: int

    @property
    def outline(self) -> str:
        """As SVG path data. One path holds many marks, since 5,000 elements would draw slowly."""
        return f"M{self.left} 100v-{self.height}h{self.width}v{self.height}z"


@dataclass
class Lane:
    speakers: list[str | None]
    is_overflow: bool  # it holds the turns that would hide others in the lane above
    outlines: dict[str | None, list[str]] = field(default_factory=dict)  # by emotion


class Timeline:
    def __init__(self, turns: Sequence[ScoredUtterance], emotions: Sequence[str | None]) -> None:
        self.is_timed, extents = placed(turns)
        self.start, self.end = min(extents)[0], max(end for _, end in extents)
        self.lanes: list[Lane] = []
        marks: dict[int, Mark] = {}
        for rows in _by_speaker(turns):
            speakers = list(dict.fromkeys(turns[row].speaker for row in rows))
            for level, apart in enumerate(_kept_apart(rows, extents)):
                outlines = defaultdict(list)
                for row in apart:
                    strength = turns[row].confidence if is_emotional(emotions[row]) else None
                    marks[row] = self._mark(extents[row], strength)
                    outlines[emotions[row]].append(marks[row].outline)
                quiet_first = sorted(outlines.items(), key=lambda item: is_emotional(item[0]))
                self.lanes.append(Lane(speakers, level > 0, dict(quiet_first)))
        self.marks = [marks[row] for row in range(len(turns))]

    @property
    def zooms(self) -> list[int]:
        zooms = [1]
        while len(self.marks) / zooms[-1] > _TURNS_AT_CLOSEST:
            zooms.append(zooms[-1] * _ZOOM_STEP)
        return zooms

    def ticks(self, zoom: int) -> list[tuple[float, str]]:
        """Round times or turn numbers, each with its place as a percentage."""
        least = (self.end - self.start) / zoom / _MOST_TICKS
        steps = _SECONDS if self.is_timed else _COUNTS
        step = next((step for step in steps if step >= least), ceil(least))
        last = self.end - least / 3  # a later one would have no room for its text
        if self.is_timed:
            times = range(ceil(self.start / step) * step, ceil(last), step)
            return [(self._percent(time), clock(time)) for time in times]
        numbers = sorted({1, *range(step, ceil(last) + 1, step)})
        return [(self._percent(number - 1), f"{number:,}") for number in numbers]

    def _percent(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.end - self.start), 3)

    def _mark(self, extent: Extent, strength: float | None) -> Mark:
        left, right = map(self._percent, extent)
        gap = _GAP * (right - left)
        height = _QUIET + (100 - _QUIET) * (strength or 0)
        return Mark(
            len(self.lanes), round(left + gap, 3), round(right - left - 2 * gap, 3), round(height)
        )


def _by_speaker(turns: Sequence[ScoredUtterance]) -> list[list[int]]:
    counts = Counter(turn.speaker for turn in turns)
    room = _MOST_SPEAKERS - (len(counts) > _MOST_SPEAKERS)
    main = {speaker for speaker, _ in counts.most_common(room)}
    own: defaultdict[str | None, list[int]] = defaultdict(list)
    others: list[int] = []
    for row, turn in enumerate(turns):
        (own[turn.speaker] if turn.speaker in main else others).append(row)
    return [*own.values(), others] if others else list(own.values())


def _kept_apart(rows: Sequence[int], extents: Sequence[Extent]) -> list[list[int]]:
    """The rows in as few groups as leave at least half of each turn uncovered."""
    groups: list[list[int]] = []
    for row in sorted(rows, key=extents.__getitem__):
        start, end = extents[row]
        for group in groups:
            last_start, last_end = extents[group[-1]]
            if last_end - start <= min(end - start, last_end - last_start) / 2:
                break
        else:
            if len(groups) < _MOST_LANES_EACH:
                groups.append([])
            group = groups[-1]
        group.append(row)
    return groups
