"""The matrix of dependence between views, by each measure."""

from itertools import combinations

import numpy as np
from matplotlib.figure import Figure

from unifast.app.analysis.findings import Findings
from unifast.app.analysis.views import Views
from unifast.app.reports.plots import house_style
from unifast.app.reports.table import Table
from unifast.data.errors import InputError, some
from unifast.models.analysis.dependence import MEASURES, MOST_ROWS, Dependence, agreement

Pairs = dict[tuple[int, int], dict[str, Dependence]]


def compare_views(views: Views, *, permutations: int = 10) -> Findings:
    if len(views.features) < 2:
        raise InputError(f"agreement needs two views or more, and has only {some(views.features)}")
    names, values, train = list(views.features), list(views.features.values()), views.split()
    pairs: Pairs = {}
    for i, j in combinations(range(len(names)), 2):
        try:
            pairs[i, j] = agreement(values[i], values[j], train, permutations=permutations)
        except InputError as error:
            raise InputError(f"{names[i]} and {names[j]}: {error}") from error
    table = Table(
        "Agreement",
        f"On {min((~train).sum(), MOST_ROWS):,} held-out rows. In brackets, the mean and standard "
        f"deviation over {permutations} shuffles of one view's rows.",
        ["view", "with", *MEASURES],
        [
            [names[i], names[j], *("{:z.3f} ({:z.3f}, {:.3f})".format(*v) for v in found.values())]
            for (i, j), found in pairs.items()
        ],
    )
    return Findings([table], _matrices(names, pairs))


@house_style()
def _matrices(names: list[str], pairs: Pairs) -> Figure:
    side, numbers = 0.7 + 0.45 * len(names), range(len(names))
    figure = Figure((2.5 + side * len(MEASURES), side + 0.7), layout="constrained")
    figure.suptitle("Dependence above the shuffled baseline")
    for axes, measure in zip(figure.subplots(1, len(MEASURES), sharey=True), MEASURES, strict=True):
        gains = np.full((len(names), len(names)), np.nan)
        for (i, j), found in pairs.items():
            gains[i, j] = gains[j, i] = gain = found[measure].value - found[measure].chance
            for place in ((i, j), (j, i)):
                axes.text(*place, f"{gain:z.2f}", ha="center", va="center")
        axes.imshow(gains, cmap="Blues", vmin=0, vmax=1.8 * max(np.nanmax(gains), 1e-3))
        axes.set_title(measure)
        axes.set_xticks(numbers, [str(number + 1) for number in numbers])
        axes.set_yticks(numbers, [f"{name}: {n}" for n, name in enumerate(names, start=1)])
    return figure
