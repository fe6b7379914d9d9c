"""The tables and plots that the reports of runs and of ablations share."""

from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean

import numpy as np

from unifast.app.evaluation.conditions import Condition
from unifast.app.reports.plots import Line, Panel, Plot
from unifast.app.reports.results import BLANK, Comparison, Result
from unifast.app.reports.table import Cell, Number, Table

_CURVES = {"hidden_labels": "share of labels", "missing_rate": "missing rate"}


def mean_cell(values: Sequence[float | None], form: str = ".1f", unit: float = 100) -> Cell:
    known = [value for value in values if value is not None]
    return Number(unit * fmean(known), form) if known else BLANK


def f1_by_class(comparison: Comparison, condition: Condition) -> Table:
    methods = {name: own for name in comparison.methods if (own := comparison.of(name, condition))}
    support = next(iter(methods.values()))[0].metrics["support"]
    rows: list[list[Cell]] = [
        [
            label,
            Number(count, ","),
            *(mean_cell([one.metrics["f1"][label] for one in own]) for own in methods.values()),
        ]
        for label, count in support.items()
    ]
    caption = f"In percent{_scope(comparison, condition)}."
    if not all(support.values()):
        caption += f" A class with no {comparison.split} utterance has no F1, and is in no average."
    return Table(
        "F1 by class", caption, ["class", f"{comparison.split} utterances", *methods], rows
    )


def confusion(comparison: Comparison, method: str, condition: Condition) -> Table:
    results = comparison.of(method, condition)
    support = results[0].metrics["support"]
    counts = np.mean([result.metrics["confusion"] for result in results], axis=0)
    answers = list(support)
    if any(result.metrics["unscored"] for result in results):
        counts = np.c_[counts, [*support.values()] - counts.sum(axis=1)]
        answers.append("(no modality)")
    rows: list[list[Cell]] = [
        [label, *(Number(100 * count / total, "z.0f") for count in row)]
        for (label, total), row in zip(support.items(), counts.tolist(), strict=True)
        if total
    ]
    caption = f"Where each true class went, in percent{_scope(comparison, condition)}."
    return Table(f"Confusion: {method}", caption, ["true class", *answers], rows, heatmap=True)


def reliability(comparison: Comparison, methods: Sequence[str], condition: Condition) -> Plot:
    lines = [Line("calibrated", [0, 100], [0, 100], reference=True)]
    for method in methods:
        bins: dict[int, list[dict[str, float]]] = {}
        for result in comparison.of(method, condition):
            for one in result.metrics["reliability"]:
                bins.setdefault(min(int(10 * one["confidence"]), 9), []).append(one)
        x, y = (
            [
                100 * fmean([one[key] for one in same], [one["utterances"] for one in same])
                for _, same in sorted(bins.items())
            ]
            for key in ("confidence", "accuracy")
        )
        lines.append(Line(method, x, y))
    caption = (
        f"How often an answer was right, in ten bins of its confidence"
        f"{_scope(comparison, condition)}. A bin at either end may hold only a few utterances."
    )
    return Plot("Reliability", caption, [Panel("confidence, %", "accuracy, %", lines)])


def curves(comparison: Comparison, reference: str) -> Iterator[Plot]:
    """Weighted F1 as labels or modalities are taken away, and its lead over `reference`."""
    for harm, name in _CURVES.items():
        conditions = _along(harm, comparison.results, comparison.least_harmed)
        if len(conditions) < 2:
            continue
        scores, leads = [], [Line(reference, [*conditions], [0] * len(conditions), reference=True)]
        for method in comparison.methods:
            own = {x: comparison.score("weighted_f1", method, c) for x, c in conditions.items()}
            scores.append(_line(method, own, reference=method == reference))
            if method != reference:
                own = {
                    x: comparison.difference("weighted_f1", (method, c), (reference, c))
                    for x, c in conditions.items()
                }
                leads.append(_line(method, own))
        axis = partial(Panel, f"{name}, %", x_scale="log" if harm == "hidden_labels" else "linear")
        scores, leads = ([line for line in lines if len(line.x) > 1] for lines in (scores, leads))
        panels = [axis("weighted F1, %", scores, in_percent=True)]
        if len(leads) > 1:
            panels.append(axis(f"points above {reference}", leads))
        if scores:
            yield Plot(f"Weighted F1 against the {name}", "Bars are 95% intervals.", panels)


def _along(harm: str, results: Sequence[Result], origin: Result) -> dict[float, Condition]:
    """The conditions that differ from `origin`'s in that harm alone, by their place on its axis."""
    found: dict[float, Condition] = {}
    for result in results:
        is_alike = result.harms | {harm: 0} == origin.harms | {harm: 0}
        if is_alike and {*result.modalities} == {*origin.modalities}:
            amount = 100 * result.harms.get(harm, 0)
            place = round(100 - amount if harm == "hidden_labels" else amount, 6)
            found.setdefault(place, result.condition)
    return dict(sorted(found.items()))


def _line(name: str, cells: dict[float, Cell], *, reference: bool = False) -> Line:
    known = {x: cell for x, cell in cells.items() if isinstance(cell, Number)}
    values, margins = [one.value for one in known.values()], [one.margin for one in known.values()]
    return Line(name, list(known), values, margins, reference)


def _scope(comparison: Comparison, condition: Condition) -> str:
    seeds = f", over {comparison.seeds} seeds" * (comparison.seeds > 1)
    return seeds + f", in the condition “{condition.name}”" * (len(comparison.conditions) > 1)
