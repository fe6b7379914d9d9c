"""Candidates ranked by H-score, and what that says of transfer between sets of labels."""

from collections.abc import Mapping
from time import perf_counter

import numpy as np
from matplotlib.figure import Figure

from unifast.app.analysis.findings import Findings
from unifast.app.analysis.views import Views
from unifast.app.reports.plots import house_style
from unifast.app.reports.table import Table
from unifast.data.arrays import Doubles, Ints
from unifast.models.analysis.ace import maximal_correlation
from unifast.models.analysis.hscore import h_scores
from unifast.models.analysis.transfer import task_order, transferability


def rank_candidates(
    views: Views, *, shrinkage: float | None = None, probe: bool = False
) -> Findings:
    """`probe` also fits a linear probe to each candidate, for the first set of labels."""
    label = views.first_labels()
    train = views.split() if probe else views.train
    rows = slice(None) if train is None else train
    tasks = {name: labels[rows] for name, labels in views.labels.items()}
    shrinkage = views.shrinkage(shrinkage, count := len(label[rows]))

    started = perf_counter()
    scores = [h_scores(one[rows], tasks, shrinkage=shrinkage) for one in views.features.values()]
    seconds = perf_counter() - started
    adjusted = np.array([[score.adjusted for score in each.values()] for each in scores])
    names = list(views.features)
    tables: list[Table] = []
    for task, own in zip(tasks, adjusted.T, strict=True):
        caption = (
            f"On {count:,} training rows, with shrinkage {shrinkage:g}. Ranked by the adjusted "
            "score, which leaves out what width alone would give."
        )
        columns = {
            "candidate": names,
            "width": [str(values.shape[1]) for values in views.features.values()],
            "H-score": [f"{each[task].value:.3f}" for each in scores],
            "adjusted": [f"{score:z.3f}" for score in own],
            "ratio to the best": [
                f"{max(score, 0) / (max(own.max(), 0) or 1):.2f}" for score in own
            ],
        }
        if probe and not tables:
            columns["probe accuracy"], verdict = _probed(views, own, seconds)
            caption += verdict
        ranked = [[column[row] for column in columns.values()] for row in np.argsort(-own)]
        tables.append(Table(f"Candidates for {task}", caption, list(columns), ranked))
    if len(tasks) > 1:
        tables += _between_tasks(tasks, adjusted)
    return Findings(tables, _bars(names, list(tasks), adjusted))


def _probed(views: Views, scores: Doubles, seconds: float) -> tuple[list[str], str]:
    from scipy.stats import spearmanr

    from unifast.models.analysis.probe import probe_accuracy

    train, label, started = views.split(), views.first_labels(), perf_counter()
    accuracies = [
        probe_accuracy(values[train], label[train], values[~train], label[~train])
        for values in views.features.values()
    ]
    verdict = (
        f" The scores took {seconds:.1f} s and the probes {perf_counter() - started:.1f} s."
        f" The probes are judged on {(~train).sum():,} held-out rows."
    )
    if np.ptp(accuracies) and np.ptp(scores):
        verdict += f" Rank correlation: {spearmanr(scores, accuracies).statistic:.2f}."
    return [f"{100 * accuracy:.1f}" for accuracy in accuracies], verdict


def _between_tasks(tasks: Mapping[str, Ints], scores: Doubles) -> list[Table]:
    names, ratios = list(tasks), transferability(scores)
    related = [
        [maximal_correlation(x, y).correlation for y in tasks.values()] for x in tasks.values()
    ]

    def square(title: str, caption: str, cells: Doubles) -> Table:
        rows = [[name, *(f"{v:.2f}" for v in row)] for name, row in zip(names, cells, strict=True)]
        return Table(title, caption, ["labels", *names], rows)

    order = [
        [names[task], "", ""]
        if source is None
        else [names[task], names[source], f"{ratios[source, task]:.2f}"]
        for task, source in task_order(ratios)
    ]
    return [
        square(
            "Transferability",
            "The score of each row's best candidate on each column, over that column's best.",
            ratios,
        ),
        Table(
            "Order of tasks",
            "Along the spanning tree of the best transfers.",
            ["labels", "transfer from", "transferability"],
            order,
        ),
        square("Maximal correlation", "Between the labels themselves, by ACE.", np.array(related)),
    ]


@house_style()
def _bars(names: list[str], tasks: list[str], scores: Doubles) -> Figure:
    figure = Figure((3 + 3 * len(tasks), 1 + 0.22 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(tasks), sharey=True, squeeze=False)[0]
    for axes, task, own in zip(panels, tasks, scores.T, strict=True):
        axes.barh(names, own, color=np.where(own == own.max(), "C1", "C0"))
        axes.set(title=task, xlabel="adjusted H-score", ylim=(len(names) - 0.5, -0.5))
    return figure
