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
    """What the correction reads, in V views of N rows. A view sees only some of the modalities."""

    source: Tensor  # (V, N, S): the source's probabilities of its own classes
    seen: Tensor  # (V, N, M), of 0 and 1
    features: Sequence[Tensor]  # each (N, K), of about unit length; (N, 0) if no row has any

    def rows(self, rows: Tensor) -> "Evidence":
        return Evidence(self.source[:, rows], self.seen[:, rows], [z[rows] for z in self.features])


class Correction(nn.Module):
    """logits = trust · log(p T + floor) + p V + mean of b_m + sum of z_m W_m.

    p is the source's probabilities, T sends each of its classes to its new name, and z_m is a
    modality's features. Where the source reads none of a row's modalities, `prior` takes the place
    of the first three terms. With every parameter at 0, the answer is the source's.
    """

    translation: Tensor
    floor: Tensor
    inherited: Tensor  # (M,), of 0 and 1: which modalities the source reads

    def __init__(self, widths: Collection[int], inherited: Sequence[bool], shape: tuple[int, int]):
        """`shape` is the number of the source's classes, and of the new ones."""
        super().__init__()
        classes = shape[1]
        self.register_buffer("translation", torch.zeros(shape))
        self.register_buffer("floor", torch.ones(classes))
        self.register_buffer("inherited", torch.tensor(inherited).float(), persistent=False)
        self.log_trust = nn.Parameter(torch.zeros(()))
        self.from_source = nn.Parameter(torch.zeros(shape))
        self.offsets = nn.Parameter(torch.zeros(len(widths), classes))
        self.prior = nn.Parameter(torch.zeros(classes))
        self.weights = nn.ParameterList(torch.zeros(width, classes) for width in widths)

    def forward(self, evidence: Evidence) -> Tensor:
        """`(V, N, C)` logits."""
        source, seen, features = evidence
        read = seen * self.inherited
        count = read.sum(2, keepdim=True)
        logits = self.log_trust.exp() * self.translated(source) + source @ self.from_source
        logits = (logits + read @ self.offsets / count.clamp(min=1)).where(count > 0, self.prior)
        for index, (z, weight) in enumerate(zip(features, self.weights, strict=True)):
            logits = logits + seen[..., index, None] * (z @ weight[: z.shape[1]])
        return logits

    def translated(self, source: Tensor) -> Tensor:
        """The source's log probabilities of the new classes."""
        return (source @ self.translation + self.floor).log().log_softmax(-1)


class AdaptedHead(FusionHead):
    """It reads only the source's probabilities, so the source may have any head."""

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
        is_read = [name in inherited for name in widths]
        self.correction = Correction(widths.values(), is_read, (source_classes, classes))

    def forward(self, batch: Batch) -> Fused:
        logits = self.correction(self.evidence(batch, [batch.present]))[0]
        return Fused(logits, logits)

    def evidence(self, batch: Batch, views: Sequence[Tensor]) -> Evidence:
        """Each view is a presence mask."""
        source = [self.ask_source(batch._replace(present=view)) for view in views]
        return Evidence(
            torch.stack(source), torch.stack([*views]).float(), self.standardised(batch)
        )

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
                features[name] = self.correction.floor.new_zeros(nothing.shape[0], width)
                present.append(nothing)
        own = Batch(
            features, torch.stack(present, 1), batch.conversation, batch.speaker, batch.label
        )
        return torch.stack([fold(own).softmax(1) for fold in self.source]).mean(0)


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
