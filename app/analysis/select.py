"""Whether features cut down to what they share with a partner still serve a linear probe."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from unifast.app.analysis.findings import Findings
from unifast.app.analysis.views import Views
from unifast.app.reports.plots import house_style
from unifast.app.reports.table import Table
from unifast.data.errors import InputError, some
from unifast.models.analysis.cca import SharedProjection
from unifast.models.analysis.probe import probe_accuracy


def compare_projections(
    views: Views, *, widths: Sequence[int] = (), shrinkage: float | None = None
) -> Findings:
    """The first view is projected and the second is its partner.

    The default `widths` are a half, a quarter and an eighth, as far as the partner allows.
    """
    if len(views.features) != 2:
        raise InputError(f"select needs features and one partner, not {some(views.features)}")
    (name, values), (partner_name, partner) = views.features.items()
    label, train = views.first_labels(), views.split()
    shrinkage = views.shrinkage(shrinkage, int(train.sum()))
    values = StandardScaler().fit(values[train]).transform(values)

    projected = {}
    for method, balanced in (("CCA", False), ("balanced CCA", True)):
        cca = SharedProjection(shrinkage=shrinkage, balanced=balanced)
        cca.fit(values[train], label[train], partner=partner[train])
        projected[method] = cca.transform(values)
    most, whole = min(one.shape[1] for one in projected.values()), values.shape[1]
    if too_wide := [width for width in widths if not 1 <= width <= most]:
        raise InputError(f"width {too_wide[0]}: these two share from 1 to {most} directions")
    widths = sorted({*widths} or {min(most, whole // n or 1) for n in (2, 4, 8)}, reverse=True)
    pca = PCA(widths[0], svd_solver="covariance_eigh" if train.sum() > whole else "full")
    projected = {"PCA": pca.fit(values[train]).transform(values), **projected}

    def accuracy(rows: NDArray[Any]) -> float:
        return 100 * probe_accuracy(rows[train], label[train], rows[~train], label[~train])

    raw = accuracy(values)
    found = {method: [accuracy(one[:, :n]) for n in widths] for method, one in projected.items()}
    table = Table(
        f"{name}, with {partner_name} as its partner",
        f"A linear probe's accuracy in percent on {(~train).sum():,} held-out rows, fitted on "
        f"{train.sum():,}. CCA has shrinkage {shrinkage:g}.",
        ["features", "width", "accuracy"],
        [
            ["raw", str(whole), f"{raw:.1f}"],
            *(
                [method, str(width), f"{scores[index]:.1f}"]
                for index, width in enumerate(widths)
                for method, scores in found.items()
            ),
        ],
    )
    return Findings([table], _curves(widths, found, whole, raw))


@house_style()
def _curves(
    widths: Sequence[int], found: Mapping[str, list[float]], whole: int, raw: float
) -> Figure:
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.axhline(raw, color="black", linestyle="--", linewidth=1, label=f"raw, width {whole}")
    for method, scores in found.items():
        axes.plot(np.log2(widths), scores, marker="o", label=method)
    axes.set_xticks(np.log2(widths), map(str, widths))
    axes.set(xlabel="width", ylabel="probe accuracy, %")
    figure.legend(loc="outside right upper", frameon=False)
    return figure
