"""Scores as HTML: a timeline for each speaker, and the transcript.

`as_html` is a whole page. To show the same inside another, use `timeline_html` and `STYLE`; each
turn's elements carry `data-start`, in seconds, for a player to seek to.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Self

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from unifast.app.inference.outputs.wording import MODALITY_NAMES, clock
from unifast.app.inference.results import ScoredUtterance, Scores, likeliest

_HERE = Path(__file__).parent
STYLE = (_HERE / "timeline.css").read_text(encoding="utf-8")

# By how the label begins, so that "anger" and "angry" look alike. Any other gets a spare colour.
_COLOURS = {
    ("neu",): "#a3adba",
    ("hap", "joy"): "#f2b705",
    ("sad",): "#3b78d8",
    ("ang",): "#dc3d32",
    ("fea",): "#8a5cd0",
    ("dis",): "#3a9659",
    ("sur",): "#22b8cf",
}
_SPARE_COLOURS = ("#f07f2d", "#d9589f", "#8d6748", "#9bbb2f", "#1c7c7c", "#4b4f9c", "#e8a5a0")
_TICKS = 5

_TEMPLATES = Environment(
    loader=FileSystemLoader(_HERE),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"clock": clock, "likeliest": likeliest, "percent": "{:.0%}".format}


@dataclass(frozen=True)
class _Block:
    """A turn on the timeline. `left` and `width` are percentages."""

    turn: ScoredUtterance
    number: int
    left: float
    width: float


@dataclass(frozen=True)
class _Chart:
    name: str
    blocks: list[_Block]
    ticks: list[str]

    @classmethod
    def of(cls, name: str, turns: Sequence[ScoredUtterance]) -> Self:
        """By time if every turn has one, and otherwise in even steps."""
        spans = [(t.start, t.end) for t in turns if t.start is not None and t.end is not None]
        if len(spans) == len(turns) and (length := max(end for _, end in spans)):
            ticks = [clock(length * step / (_TICKS - 1)) for step in range(_TICKS)]
        else:
            spans, length = [(step, step + 1) for step in range(len(turns))], len(turns)
            ticks = ["turn 1", f"turn {length}"]
        blocks = [
            _Block(
                turn, number, round(100 * start / length, 3), round(100 * (end - start) / length, 3)
            )
            for number, (turn, (start, end)) in enumerate(zip(turns, spans, strict=True), start=1)
        ]
        return cls(name, blocks, ticks)

    @property
    def lanes(self) -> dict[str | None, list[_Block]]:
        lanes: dict[str | None, list[_Block]] = {}
        for block in self.blocks:
            lanes.setdefault(block.turn.speaker, []).append(block)
        return lanes

    @property
    def counts(self) -> Counter[str | None]:
        return Counter(block.turn.emotion for block in self.blocks)


def timeline_html(scores: Scores) -> str:
    return _TEMPLATES.get_template("timeline.html").render(
        charts=[_Chart.of(name, turns) for name, turns in scores.conversations.items()],
        colours=_colours(scores.labels),
        modality_names=MODALITY_NAMES,
        notes=scores.notes,
    )


def as_html(scores: Scores) -> str:
    names = list(scores.conversations)
    title = names[0] if len(names) == 1 else f"{len(names)} conversations"
    page = _TEMPLATES.get_template("page.html")
    return page.render(title=title, style=STYLE, timeline=timeline_html(scores)) + "\n"


def _colours(labels: Sequence[str]) -> dict[str | None, str]:
    colours: dict[str | None, str] = {None: "transparent"}
    spare = cycle(_SPARE_COLOURS)
    for label in labels:
        known = (colour for starts, colour in _COLOURS.items() if label.startswith(starts))
        colours[label] = next((c for c in known if c not in colours.values()), None) or next(spare)
    return colours
