"""A linear discriminant for each modality, in closed form, to stand beside the networks.

A small corpus is too little for a network to learn how to fuse, or which directions of wide
features are noise. Discriminants are fitted apart, on a shrunk covariance, and their logits summed.
They also learn from unlabelled turns, by one round of self-training.
"""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.fusion.attention import Neighbours
from unifast.models.fusion.base import Fused, FusionHead
from unifast.models.fusion.self_training import KernelRegression, shrunk_shares, soft_labels
from unifast.models.fusion.speaker_baseline import SpeakerMeans

_CONTEXT_WEIGHTS = (0.0, 0.15, 0.5)  # to choose from
_CENTRING_PSEUDO_COUNT = 2


class Discriminant(FusionHead):
    weights: nn.ParameterList  # a modality's (K, C)
    biases: Tensor  # (M, C)
    log_prior: Tensor
    context_weight: Tensor

    def __init__(self, widths: Mapping[Modality, int], classes: int, window: int) -> None:
        super().__init__(widths, classes, None)
        self.window = window
        self.weights = nn.ParameterList(torch.zeros(width, classes) for width in widths.values())
        self.register_buffer("biases", torch.zeros(len(widths), classes))
        self.register_buffer("log_prior", torch.zeros(classes))
        self.register_buffer("context_weight", torch.tensor(0.0))
        self.requires_grad_(False)

    def forward(self, batch: Batch) -> Fused:
        logits = self.log_prior
        for index, rows in enumerate(self.standardised(batch)):
            own = rows @ self.weights[index] + self.biases[index]
            logits = logits + self._in_context(own, batch, index).mixed(self.context_weight)
        return Fused(logits, state=logits)

    def fit(self, train: Turns, hints: Tensor) -> None:
        """`hints` are another model's `(N, C)` logits, which count towards unlabelled turns."""
        self.prepare(train)
        batch, classes = Batch.of(train), self.classes
        regression = KernelRegression(batch, classes)
        features = self._best_features(batch, regression)
        prior = shrunk_shares(batch.label[batch.label != UNKNOWN].bincount(minlength=classes))
        targets = soft_labels(batch.label, regression.logits(features) + hints, prior)

        self.log_prior.copy_(prior.log())
        for index, (rows, present) in enumerate(zip(features, batch.present.T, strict=True)):
            if present.sum() > 1:
                weights, biases = _linear_discriminant(rows[present], targets[present])
                self.weights[index].copy_(weights)
                self.biases[index].copy_(biases)

    def _best_features(self, batch: Batch, regression: KernelRegression) -> list[Tensor]:
        """With as much context as predicts the labels best, and less speakers' means if that helps.

        Only training takes those means away, which clears its estimates of who happened to speak.
        """
        each = [self._in_context(x, batch, m) for m, x in enumerate(self.standardised(batch))]
        if self.window:
            errors = {w: regression.error([x.mixed(w) for x in each]) for w in _CONTEXT_WEIGHTS}
            self.context_weight.fill_(min(errors, key=errors.__getitem__))
        mixed = [x.mixed(self.context_weight) for x in each]
        speakers = batch.speaker.masked_fill(~batch.present.T, UNKNOWN)
        centred = [
            x - SpeakerMeans(speaker, _CENTRING_PSEUDO_COUNT).of(x)
            for x, speaker in zip(mixed, speakers, strict=True)
        ]
        return min(mixed, centred, key=regression.error)

    def _in_context(self, rows: Tensor, batch: Batch, modality: int) -> "_InContext":
        present = batch.present[:, modality, None].to(rows.dtype)
        if not self.window:
            return _InContext(rows, present, rows.new_zeros(1), rows.new_zeros(1))
        neighbours = Neighbours.of(batch.conversation, batch.speaker, self.window)
        sums = neighbours.decayed_sum(rows * present), neighbours.decayed_sum(present)
        return _InContext(rows, present, *sums)


class _InContext(NamedTuple):
    """A modality's rows, with the weighted sum of each row's neighbours and of their weights."""

    rows: Tensor
    present: Tensor
    around: Tensor
    total: Tensor

    def mixed(self, weight: Tensor | float) -> Tensor:
        """The weighted mean of a row and its neighbours, and 0 where it is absent."""
        return (self.rows + weight * self.around) * (self.present / (1 + weight * self.total))


def _linear_discriminant(rows: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Fisher's weights W⁻¹μ and biases −μᵀW⁻¹μ / 2, for `(n, K)` rows and `(n, C)` soft labels.

    W is the covariance within classes plus a ridge of its trace over n, so it shrinks as much as
    the columns outnumber the rows. It is the total covariance less a term of rank C, so a ridge
    regression and Woodbury's identity give its inverse.
    """
    from sklearn.linear_model import ridge_regression

    centre = rows.mean(0)
    rows = rows - centre
    shares = targets.mean(0).clamp(min=1e-6)
    means = targets.T @ rows / len(rows) / shares[:, None]
    ridge = max(float(rows.var(0).sum()), 1e-3)
    coefficients = ridge_regression(rows.numpy(), (targets / shares).numpy(), ridge)
    by_total = torch.as_tensor(coefficients, dtype=torch.float64)
    between = by_total @ means.T.double() * shares
    weights = torch.linalg.solve(torch.eye(len(shares)) - between, by_total).float()
    return weights.T, -(weights * (means / 2 + centre)).sum(1)
