"""The adapted head: a frozen source model, and a linear correction for each modality."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from unifast.data.arrays import Floats
from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.settings import Section
from unifast.models.fusion.base import Fused, FusionHead, Scaler
from unifast.models.fusion.ensemble import Ensemble

_PRIOR_ROWS = 10  # of the mean variance in each column's, so that three rows give a usable scale
_LONGEST = 2.0  # times a usual row, so that talk unlike any seen gets no larger a correction


class Evidence(NamedTuple):
    """What the correction reads. None of it changes while the correction is fitted."""

    source: Tensor  # (N, S): the source's probabilities of its own classes
    features: Sequence[Tensor]  # each (N, K), of about unit length, and 0 where absent


class Correction(nn.Module):
    """logits = trust · log(p T + floor) + p V + b + Σ_m z_m W_m, for the source's probabilities p.

    `translation` T sends each of the source's classes to its new name. With every parameter at 0,
    the result is the source's.
    """

    translation: Tensor
    floor: Tensor

    def __init__(self, widths: Collection[int], source_classes: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("translation", torch.zeros(source_classes, classes))
        self.register_buffer("floor", torch.ones(classes))
        self.log_trust = nn.Parameter(torch.zeros(()))
        self.bias = nn.Parameter(torch.zeros(classes))
        self.from_source = nn.Parameter(torch.zeros(source_classes, classes))
        self.weights = nn.ParameterList(torch.zeros(width, classes) for width in widths)

    def forward(self, evidence: Evidence) -> Tensor:
        return self.of_source(evidence.source) + self.of_features(evidence.features).sum(0)

    def translated(self, source: Tensor) -> Tensor:
        """The source's log probabilities of the new classes."""
        return (source @ self.translation + self.floor).log().log_softmax(-1)

    def of_source(self, source: Tensor) -> Tensor:
        trusted = self.log_trust.exp() * self.translated(source)
        return trusted + source @ self.from_source + self.bias

    def of_features(self, features: Sequence[Tensor]) -> Tensor:
        """`(M, N, C)`."""
        return torch.stack([z @ w for z, w in zip(features, self.weights, strict=True)])


class AdaptedHead(FusionHead):
    """It reads only the source's probabilities, so the source may be any head, or an adapted one.

    The source gets the `inherited` modalities. Where a row has none, `prior` stands in for it.
    """

    prior: Tensor

    def __init__(
        self,
        widths: Mapping[Modality, int],
        classes: int,
        source: Sequence[Ensemble],
        source_widths: Mapping[Modality, int],
        source_classes: int,
        inherited: Collection[Modality],
    ) -> None:
        super().__init__(widths, classes, Section())
        self.scalers = nn.ModuleList(UnitScaler(width) for width in widths.values())
        self.source = nn.ModuleList(source).eval().requires_grad_(False)
        self.source_widths, self.inherited = source_widths, inherited
        self.correction = Correction(widths.values(), source_classes, classes)
        self.register_buffer("prior", torch.full((source_classes,), 1 / source_classes))

    def forward(self, batch: Batch) -> Fused:
        features = self.standardised(batch)
        logits = self.correction(Evidence(self.ask_source(batch), features))
        return Fused(logits, logits)

    def ask_source(self, batch: Batch) -> Tensor:
        """The mean of its folds' probabilities."""
        nothing = torch.zeros_like(batch.present[:, 0])
        features: dict[str, Tensor] = {}
        present = []
        for name, width in self.source_widths.items():
            if name in self.inherited:
                features[name] = batch.features[name]
                present.append(batch.present[:, self.modalities.index(name)])
            else:
                features[name] = self.prior.new_zeros(nothing.shape[0], width)
                present.append(nothing)
        own = Batch(
            features, torch.stack(present, 1), batch.conversation, batch.speaker, batch.label
        )
        mean = torch.stack([fold(own).softmax(1) for fold in self.source]).mean(0)
        return mean.where(own.present.any(1, keepdim=True), self.prior)


class UnitScaler(Scaler):
    """Standardises the columns, such that a usual row has length 1."""

    def fit(self, rows: Floats) -> None:
        count, width = rows.shape
        variance = rows.var(0, dtype=np.float64)
        share = _PRIOR_ROWS / (_PRIOR_ROWS + count) if count < _PRIOR_ROWS**2 else 0
        variance = (1 - share) * variance + share * np.median(variance)
        varies = variance > 1e-12 * np.square(rows[0], dtype=np.float64) + 1e-30
        self.mean.copy_(torch.as_tensor(rows.mean(0, dtype=np.float64)))
        self.scale.copy_(torch.as_tensor(varies / np.sqrt(width * np.where(varies, variance, 1))))

    def forward(self, values: Tensor, present: Tensor) -> Tensor:
        scaled = ((values - self.mean) * self.scale).masked_fill(~present[:, None], 0.0)
        length = scaled.square().sum(1, keepdim=True).sqrt()
        return scaled / (length / _LONGEST).clamp(min=1)
