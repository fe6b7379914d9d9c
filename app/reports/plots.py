"""The report's figures, as SVG."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from unifast.app.reports.comparisons import BASELINE
from unifast.app.reports.drawing import house_style, svg
from unifast.app.reports.results import Result, by_method, in_best_condition
from unifast.app.reports.statistics import spread

_AXES = {"hidden_labels": "labels hidden", "missing_rate": "missing rate"}
_PANELS_ACROSS = 3


def figures(results: Sequence[Result]) -> dict[str, bytes]:
    """SVG by title."""
    best = in_best_condition(results)
    where = best[0].condition.name + (", all seeds" if len({r.seed for r in best}) > 1 else "")
    with house_style():
        drawn = {
            **dict(_degradation(results, best[0].modalities)),
            f"Confusion, in percent of each true label ({where})": _confusion(best),
            f"Reliability ({where})": _reliability(best),
        }
        return {title: svg(figure) for title, figure in drawn.items()}


def _degradation(
    results: Sequence[Result], modalities: tuple[str, ...]
) -> Iterator[tuple[str, Figure]]:
    for harm, name in _AXES.items():
        along = [r for r in results if {*r.harms} <= {harm} and {*r.modalities} == {*modalities}]
        if len({result.harms.get(harm) for result in along}) < 2:
            continue
        figure = Figure((8, 3.8), layout="constrained")
        axes = figure.subplots()
        methods = by_method(along)
        for index, (method, own) in enumerate(methods.items()):
            points: dict[float, dict[int, float]] = {}
            for result in own:
                by_seed = points.setdefault(100 * result.harms.get(harm, 0), {})
                by_seed[result.seed] = 100 * result.metrics["weighted_f1"]
            rates = sorted(points)
            means, margins = zip(*(spread(points[rate]) for rate in rates), strict=True)
            axes.errorbar(
                np.add(rates, 0.4 * (index - (len(methods) - 1) / 2)),  # so that bars stand apart
                means,
                [margin or 0 for margin in margins],
                label=method,
                color="black" if method == BASELINE else f"C{index}",
                linestyle="--" if method == BASELINE else "-",
                marker="o",
                markersize=3,
                linewidth=1.2,
            )
            axes.set(xticks=rates, xlabel=f"{name}, %", ylabel="weighted F1, %")
        figure.legend(loc="outside right upper", frameon=False)
        yield f"Weighted F1 against {name}", figure


def _confusion(results: Sequence[Result]) -> Figure:
    labels = list(results[0].metrics["f1"])
    figure, panels = _panels(results, max(3.2, 0.45 * len(labels)))
    for axes, own in panels:
        counts = np.sum([result.metrics["confusion"] for result in own], axis=0)
        shares = 100 * counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=100)
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 55 else "black"
            axes.text(column, row, f"{share:.0f}", ha="center", va="center", color=colour)
        axes.set_xticks(range(len(labels)), labels, rotation=45, ha="right")
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel="predicted", ylabel="true")
    return figure


def _reliability(results: Sequence[Result]) -> Figure:
    figure, panels = _panels(results, 3)
    for axes, own in panels:
        bins = [one for result in own for one in result.metrics["reliability"]]
        axes.plot([0, 1], [0, 1], color="grey", linewidth=0.8)
        most = max((one["utterances"] for one in bins), default=1)
        axes.scatter(
            [one["confidence"] for one in bins],
            [one["accuracy"] for one in bins],
            [4 + 60 * one["utterances"] / most for one in bins],
            alpha=0.55,
        )
        error = np.mean([result.metrics["calibration_error"] or 0 for result in own])
        axes.text(0.03, 0.95, f"mean ECE {error:.3f}")
        axes.set(xlabel="confidence", ylabel="accuracy", aspect="equal")
    return figure


def _panels(
    results: Sequence[Result], side: float
) -> tuple[Figure, list[tuple[Axes, list[Result]]]]:
    """A square for each method."""
    methods = by_method(results)
    across = min(len(methods), _PANELS_ACROSS)
    down = ceil(len(methods) / across)
    figure = Figure((side * across, side * down), layout="constrained")
    return figure, [
        (figure.add_subplot(down, across, number, title=method), own)
        for number, (method, own) in enumerate(methods.items(), start=1)
    ]
