"""A linear discriminant for each modality, in closed form, to stand beside the networks.

A network learns to fuse on turns that its widest modality has already memorised, so on a small
corpus it comes to ignore the others. Discriminants are fitted apart and their logits summed. They
also learn from unlabelled turns, by one round of self-training.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.fusion.attention import Neighbours
from unifast.models.fusion.base import Fused, FusionHead
from unifast.models.fusion.speaker_baseline import speaker_means

_CONTEXT_WEIGHTS = (0.0, 0.15, 0.5)  # to choose from
_CENTRING_PSEUDO_COUNT = 2
_MOST_LABELS = 1000  # in the kernel regression, whose cost is cubic
_KERNEL_RIDGE = 0.5  # each modality's kernel has a mean diagonal of 1
_SHARPNESS = 20.0  # from regressed one-hot labels to logits
_UNSEEN_COUNT = 0.1
_SINKHORN_ROUNDS = 10
_STRETCH = 128  # turns of a long conversation that are left out together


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
        return Fused(logits, logits)

    def fit(self, train: Turns, hints: Tensor) -> None:
        """`hints` are another model's `(N, C)` logits, which count towards unlabelled turns."""
        self.prepare(train)
        batch, classes = Batch.of(train), self.classes
        regression = _KernelRegression(batch, classes)
        features = self._best_features(batch, regression)

        known = batch.label != UNKNOWN
        prior = _shrunk_shares(batch.label[known].bincount(minlength=classes))
        guesses = _with_shares(_SHARPNESS * regression.predict(features) + hints, prior)
        one_hot = functional.one_hot(batch.label.clamp(min=0), classes)
        targets = torch.where(known[:, None], one_hot, guesses)

        self.log_prior.copy_(prior.log())
        for index, (rows, present) in enumerate(zip(features, batch.present.T, strict=True)):
            if present.sum() > 1:
                weights, biases = _linear_discriminant(rows[present], targets[present])
                self.weights[index].copy_(weights)
                self.biases[index].copy_(biases)

    def _best_features(self, batch: Batch, regression: "_KernelRegression") -> list[Tensor]:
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
            x - speaker_means(x, speaker, _CENTRING_PSEUDO_COUNT)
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


class _KernelRegression:
    """Ridge regression of the labels on all modalities at once, in its dual form."""

    def __init__(self, batch: Batch, classes: int) -> None:
        rows = ((batch.label != UNKNOWN) & batch.present.any(1)).nonzero()[:, 0]
        order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))
        self.rows = rows[order[:_MOST_LABELS]].sort().values
        one_hot = functional.one_hot(batch.label[self.rows], classes).float()
        self.targets = one_hot - one_hot.mean(0)
        talk, stretch = batch.conversation[self.rows], self.rows // _STRETCH
        self.same_conversation = (talk[:, None] == talk) & (stretch[:, None] == stretch)

    def predict(self, features: Sequence[Tensor]) -> Tensor:
        """`(N, C)` for every row."""
        scaled = torch.cat([_scaled_by(x[self.rows], x) for x in features], dim=1)
        labelled = scaled[self.rows]
        return scaled @ (labelled.T @ (_inverse_kernel(labelled) @ self.targets))

    def error(self, features: Sequence[Tensor]) -> float:
        """The squared error of leaving one conversation out, which needs no refitting."""
        labelled = [x[self.rows] for x in features]
        inverse = _inverse_kernel(torch.cat([_scaled_by(x, x) for x in labelled], dim=1))
        residuals = torch.linalg.solve(inverse * self.same_conversation, inverse @ self.targets)
        return float(residuals.square().sum())


def _scaled_by(sample: Tensor, rows: Tensor) -> Tensor:
    """`rows`, moved and scaled so that `sample` has a mean of 0 and a total variance of 1."""
    return (rows - sample.mean(0)) / sample.var(0, correction=0).sum().sqrt().clamp(min=1e-3)


def _inverse_kernel(rows: Tensor) -> Tensor:
    kernel = rows @ rows.T + _KERNEL_RIDGE * torch.eye(len(rows))
    return torch.cholesky_inverse(torch.linalg.cholesky(kernel))


def _shrunk_shares(counts: Tensor) -> Tensor:
    """The classes' shares, moved towards even ones as far as chance explains the difference.

    This is James-Stein shrinkage (Hausser and Strimmer 2009), among the classes that were seen.
    """
    total = counts.sum()
    shares, even = counts / total, (counts > 0) / (counts > 0).sum()
    chance = (1 - shares.square().sum()) / (total - 1).clamp(min=1)
    amount = (chance / (shares - even).square().sum().clamp(min=1e-12)).clamp(max=1)
    return functional.normalize(shares.lerp(even, amount) + _UNSEEN_COUNT / total, p=1, dim=0)


def _with_shares(logits: Tensor, shares: Tensor) -> Tensor:
    """Probabilities whose means are near `shares`, by Sinkhorn's scaling."""
    guesses = logits.softmax(1).clamp(min=1e-12)
    for _ in range(_SINKHORN_ROUNDS):
        guesses = functional.normalize(guesses * shares / guesses.mean(0), p=1, dim=1)
    return guesses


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
