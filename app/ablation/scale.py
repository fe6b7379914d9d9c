"""Putting objectives on one scale. Their raw values differ by orders of magnitude."""

from math import hypot

import numpy as np
import torch

from unifast.app.ablation.grid import BASELINE, Method
from unifast.app.settings import Settings
from unifast.app.training.dataset import Dataset
from unifast.data.datamodule import ShuffledBatches
from unifast.data.errors import InputError
from unifast.models.fusion.base import FusionHead
from unifast.models.fusion.heads import build_head
from unifast.models.objectives import objective


def weight_scales(
    methods: dict[str, Method], dataset: Dataset, settings: Settings
) -> dict[str, float]:
    """The factor that gives each method's gradient the norm of UniFast-HGR's.

    It is measured on the untrained head's weights and one training batch, with no labels.
    """
    train = dataset.turns[dataset.folds[0]["train"]]
    # Of several corpora, some may have one modality, and so give no objective a gradient.
    has_pairs = np.isin(train.conversation, train.conversation[train.present.sum(axis=1) > 1])
    if not has_pairs.any():
        return {name: method.scale for name, method in methods.items()}
    paired = train if has_pairs.all() else train[np.flatnonzero(has_pairs)]
    batch = next(iter(ShuffledBatches(paired, settings.training.batch_size, settings.seed, 0, 1)))
    heads: dict[str, FusionHead] = {}

    def gradient_norm(method: Method) -> float:
        fusion = method.applied(settings, 1).fusion
        if (key := fusion.model_dump_json()) not in heads:
            torch.manual_seed(settings.seed)
            heads[key] = build_head(train.widths, len(dataset.labels), fusion)
            heads[key].prepare(train)
        torch.manual_seed(settings.seed)
        head = heads[key]
        views = head(batch).views_for(method.name)
        if len(views) < 2:
            raise InputError(
                f"the head {fusion.name!r} gives no views for {method.name} to compare"
            )
        head.zero_grad()
        objective(method.name, **method.options)(views, batch.present).backward()
        return hypot(*(float(one.grad.norm()) for one in head.parameters() if one.grad is not None))

    def scale(method: Method) -> float:
        own = method.name != BASELINE and gradient_norm(method)
        reference = own and gradient_norm(Method(name="unifast", settings=method.settings))
        # Two digits, so that another machine's rounding still finds the finished cells.
        return method.scale * (float(f"{reference / own:.2g}") if reference else 1.0)

    return {name: scale(method) for name, method in methods.items()}
