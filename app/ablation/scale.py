"""Putting objectives on one scale. Their raw values differ by orders of magnitude."""

from math import hypot

import torch

from unifast.app.ablation.grid import Method
from unifast.app.settings import Settings
from unifast.app.training.dataset import Dataset
from unifast.data.datamodule import ShuffledBatches
from unifast.models.fusion.heads import build_head
from unifast.models.objectives import objective


def weight_scales(
    methods: dict[str, Method], dataset: Dataset, settings: Settings
) -> dict[str, float]:
    """The factor that gives each method's gradient the length of UniFast-HGR's.

    It is measured on the untrained head's weights and one training batch, with no labels.
    """
    train = dataset.turns[dataset.folds[0]["train"]]
    torch.manual_seed(settings.seed)
    head = build_head(train.widths, len(dataset.labels), settings.fusion)
    head.prepare(train)
    batch = next(iter(ShuffledBatches(train, settings.training.batch_size, settings.seed, 0, 1)))
    fused = head(batch)

    def pull(method: Method) -> float:
        if len(fused.views) < 2:
            return 0.0
        torch.manual_seed(settings.seed)
        head.zero_grad()
        value = objective(method.name, **method.options)(
            fused.views_for(method.name), batch.present
        )
        value.backward(retain_graph=True)
        return hypot(*(float(one.grad.norm()) for one in head.parameters() if one.grad is not None))

    reference = pull(Method(name="unifast"))
    pulls = {name: pull(method) for name, method in methods.items()}
    # Two digits, so that another machine's rounding still finds the finished cells.
    return {
        name: methods[name].scale * (float(f"{reference / own:.2g}") if own else 1.0)
        for name, own in pulls.items()
    }
