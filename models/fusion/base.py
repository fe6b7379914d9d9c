"""What every fusion head takes, gives and is trained by."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from unifast.data.arrays import Floats
from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.fusion.settings import FusionSettings

_MOST_DEVIATIONS = 10.0  # so that one wild feature cannot decide a prediction


class Fused(NamedTuple):
    """The lists have an entry a modality."""

    logits: Tensor  # (N, C)
    state: Tensor  # (N, K): what the classifier read
    states: list[Tensor]  # before fusion
    views: list[Tensor]  # what the objective correlates
    projections: list[Tensor]  # linear in the features

    def views_for(self, objective: str) -> list[Tensor]:
        """Being linear in the features is all that tells `cca` from `deep-cca`."""
        return self.projections if objective == "cca" else self.views


class FusionHead(nn.Module):
    def __init__(self, widths: Mapping[Modality, int], classes: int, settings: FusionSettings):
        super().__init__()
        self.settings = settings
        self.modalities = tuple(widths)
        self.scalers = nn.ModuleList(Scaler(width) for width in widths.values())

    def prepare(self, train: Turns) -> None:
        """Take whatever statistics the head needs from the training turns."""
        for index, (name, scaler) in enumerate(zip(self.modalities, self.scalers, strict=True)):
            assert isinstance(scaler, Scaler)
            if train.present[:, index].any():
                scaler.fit(train.features[name][train.present[:, index]])

    def standardised(self, batch: Batch) -> list[Tensor]:
        return [
            scaler(batch.features[name], batch.present[:, index])
            for index, (name, scaler) in enumerate(zip(self.modalities, self.scalers, strict=True))
        ]

    def task_loss(self, fused: Fused, batch: Batch) -> Tensor:
        raise NotImplementedError


class Scaler(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.zeros(width))

    def fit(self, rows: Floats) -> None:
        mean, spread = rows.mean(0, dtype=np.float64), rows.std(0, dtype=np.float64)
        # A column that never varied in training says nothing later either.
        varies = spread > 1e-6 * np.abs(mean) + 1e-30
        self.mean.copy_(torch.as_tensor(mean))
        self.scale.copy_(torch.as_tensor(varies / np.where(varies, spread, 1)))

    def forward(self, values: Tensor, present: Tensor) -> Tensor:
        scaled = (values - self.mean).mul_(self.scale).clamp_(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return scaled.masked_fill_(~present[:, None], 0.0)


def cross_entropy(logits: Tensor, label: Tensor, counts: Tensor) -> Tensor:
    """The mean over the labelled rows among `counts`, and 0 where there are none."""
    label = label.masked_fill(~counts, UNKNOWN)
    total = functional.cross_entropy(logits, label, ignore_index=UNKNOWN, reduction="sum")
    return total / (label != UNKNOWN).sum().clamp(min=1)
