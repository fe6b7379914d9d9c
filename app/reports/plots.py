"""Line plots as data, and the one style in which every figure is drawn."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from io import BytesIO
from textwrap import fill
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

_STYLE: dict[Any, object] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "unifast",  # so that the same figure is the same file
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@dataclass(frozen=True)
class Line:
    """Lines of one name share a colour. A `reference` is dashed and black."""

    name: str
    x: Sequence[float]
    y: Sequence[float]
    margin: Sequence[float | None] | None = None
    reference: bool = False


@dataclass(frozen=True)
class Panel:
    x_label: str
    y_label: str
    lines: Sequence[Line]
    x_scale: Literal["linear", "log"] = "linear"
    in_percent: bool = False  # then no interval stretches the axis past 0 or 100


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    panels: Sequence[Panel]

    def data(self) -> dict[str, object]:
        return asdict(self)

    def svg(self) -> bytes:
        lines = [line for panel in self.panels for line in panel.lines]
        names = list(dict.fromkeys(line.name for line in lines if not line.reference))
        with house_style():
            figure = Figure((min(10, 2 + 4 * len(self.panels)), 3.3), layout="constrained")
            handles: dict[str, Artist] = {}
            for number, panel in enumerate(self.panels, start=1):
                axes = figure.add_subplot(1, len(self.panels), number)
                _draw(axes, panel, names)
                drawn = zip(panel.lines, axes.containers, strict=True)
                handles |= {fill(line.name, 24): container[0] for line, container in drawn}
            figure.legend([*handles.values()], [*handles], loc="outside right upper", frameon=False)
            return svg(figure)


@contextmanager
def house_style() -> Iterator[None]:
    """Whatever the user's own settings are, and with a label's `$` as plain text."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # The text stays text in the SVG, and the viewer's own fonts draw it.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib .* does not support")
        yield


def svg(figure: Figure) -> bytes:
    buffer = BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def _draw(axes: Axes, panel: Panel, names: list[str]) -> None:
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label, xscale=panel.x_scale)
    with_bars = [line for line in panel.lines if line.margin]
    ticks = sorted({x for line in with_bars for x in line.x})
    for line in panel.lines:
        x = np.array(line.x, float)
        if line.margin:  # set a little apart, so that no bar hides another
            shift = 0.008 * (with_bars.index(line) - (len(with_bars) - 1) / 2)
            is_log = panel.x_scale == "log"
            x = x * (ticks[-1] / ticks[0]) ** shift if is_log else x + shift * np.ptp(ticks)
        axes.errorbar(
            x,
            line.y,
            [margin or 0 for margin in line.margin] if line.margin else None,
            color="black" if line.reference else f"C{names.index(line.name)}",
            linestyle="--" if line.reference else "-",
            linewidth=1.2,
            elinewidth=0.7,
            marker="o" if line.margin or (len(x) <= 10 and not line.reference) else "",
            markersize=3,
        )
    if panel.in_percent:
        axes.set_ylim(*np.clip(axes.get_ylim(), -1, 101))
    if ticks:
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.minorticks_off()
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
