"""What every fusion head takes, gives and is trained by."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from unifast.data.arrays import Floats
from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.settings import Section
from unifast.data.turns import UNKNOWN, Turns

_MOST_DEVIATIONS = 10.0  # so that one wild feature cannot decide a prediction
IMPOSSIBLE = -1e4  # a logit with no probability; finite, as it gets multiplied by 0


class Fused(NamedTuple):
    """The sequences have an entry a modality."""

    logits: Tensor  # (N, C)
    state: Tensor  # (N, K): what the classifier read
    states: Sequence[Tensor] = ()  # before fusion
    views: Sequence[Tensor] = ()  # what the objective correlates
    projections: Sequence[Tensor] = ()  # linear in the features
    unimodal_logits: Sequence[Tensor] = ()

    def views_for(self, objective: str) -> Sequence[Tensor]:
        """Being linear in the features is all that tells `cca` from `deep-cca`."""
        special = {"cca": self.projections, "distillation": self.unimodal_logits}
        return special.get(objective) or self.views


class FusionHead(nn.Module, ABC):
    """`Settings` declares the keys that the head takes under `fusion`."""

    Settings: ClassVar[type[Section]] = Section
    calibrates_itself: ClassVar[bool] = False  # in `calibrate`, so it gets no temperatures

    def __init__(self, widths: Mapping[Modality, int], classes: int, settings: Any):
        super().__init__()
        self.widths, self.classes, self.settings = dict(widths), classes, settings
        self.modalities = tuple(widths)
        self.scalers = nn.ModuleList(Scaler(width) for width in widths.values())

    def prepare(self, train: Turns) -> None:
        """Take whatever statistics the head needs from the training turns."""
        for index, (name, scaler) in enumerate(zip(self.modalities, self.scalers, strict=True)):
            assert isinstance(scaler, Scaler)
            if train.present[:, index].any():
                scaler.fit(train.features[name][train.present[:, index]])

    def calibrate(self, validation: Turns) -> None:
        """Fit whatever needs held-out turns, once training has ended."""

    def standardised(self, batch: Batch) -> list[Tensor]:
        """Each modality's `(N, K)` features by the training's statistics, and 0 where absent."""
        return [
            scaler(batch.features[name], batch.present[:, index])
            for index, (name, scaler) in enumerate(zip(self.modalities, self.scalers, strict=True))
        ]

    @abstractmethod
    def forward(self, batch: Batch) -> Fused: ...

    def task_loss(self, fused: Fused, batch: Batch) -> Tensor:
        return cross_entropy(fused.logits, batch, batch.present.any(1))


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


def within_corpus(logits: Tensor, batch: Batch) -> Tensor:
    """`(N, C)` logits without the classes that each row's corpus lacks."""
    return logits if batch.label_mask is None else logits.masked_fill(~batch.label_mask, IMPOSSIBLE)


def cross_entropy(logits: Tensor, batch: Batch, rows: Tensor) -> Tensor:
    """The mean over the labelled among `rows`, and 0 where there are none.

    `logits` is `(N, C)` with the mask `rows` `(N,)`, or `(M, N, C)` with `(M, N)`.
    """
    label = batch.label.masked_fill(~rows, UNKNOWN).flatten()
    logits = within_corpus(logits, batch).flatten(0, -2)
    total = functional.cross_entropy(logits, label, ignore_index=UNKNOWN, reduction="sum")
    return total / (label != UNKNOWN).sum().clamp(min=1)


def prediction_views(unimodal_logits: Sequence[Tensor]) -> list[Tensor]:
    """Probabilities, so that the objective asks for agreement on the emotion and nothing else.

    Two of them, standardised and scaled to unit length, would be a sign with no gradient. So two
    classes become the three outcomes of two draws: p², 2pq and q².
    """
    views = [logits.softmax(1) for logits in unimodal_logits]
    if views[0].shape[1] > 2:
        return views
    return [torch.stack([p * p, 2 * p * q, q * q], 1) for p, q in (view.T for view in views)]
