"""Guesses at the labels that training lacks, for a model to learn from."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from unifast.data.batch import Batch
from unifast.data.turns import UNKNOWN

_MOST_LABELS = 1000  # in the kernel regression, whose cost is cubic
_KERNEL_RIDGE = 0.5  # each modality's kernel has a mean diagonal of 1
_SHARPNESS = 20.0  # from regressed one-hot labels to logits
_UNSEEN_COUNT = 0.1  # so that a class with no label is unlikely, not impossible
_SINKHORN_ROUNDS = 10
_STRETCH = 128  # turns of a long conversation that are left out together


class KernelRegression:
    """Ridge regression of the labels on all modalities at once, in its dual form."""

    def __init__(self, batch: Batch, classes: int) -> None:
        rows = ((batch.label != UNKNOWN) & batch.present.any(1)).nonzero()[:, 0]
        order = torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))
        self.rows = rows[order[:_MOST_LABELS]].sort().values
        one_hot = functional.one_hot(batch.label[self.rows], classes).float()
        self.targets = one_hot - one_hot.mean(0)
        talk, stretch = batch.conversation[self.rows], self.rows // _STRETCH
        self.same_conversation = (talk[:, None] == talk) & (stretch[:, None] == stretch)

    def logits(self, features: Sequence[Tensor]) -> Tensor:
        """`(N, C)` for every row."""
        scaled = torch.cat([_scaled_by(x[self.rows], x) for x in features], dim=1)
        labelled = scaled[self.rows]
        return _SHARPNESS * (scaled @ (labelled.T @ (_inverse_kernel(labelled) @ self.targets)))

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


def shrunk_shares(counts: Tensor) -> Tensor:
    """The classes' shares, moved towards even ones as far as chance explains the difference.

    This is James-Stein shrinkage (Hausser and Strimmer 2009), among the classes that were seen.
    """
    total = counts.sum()
    shares, even = counts / total, (counts > 0) / (counts > 0).sum()
    chance = (1 - shares.square().sum()) / (total - 1).clamp(min=1)
    amount = (chance / (shares - even).square().sum().clamp(min=1e-12)).clamp(max=1)
    return functional.normalize(shares.lerp(even, amount) + _UNSEEN_COUNT / total, p=1, dim=0)


def soft_labels(label: Tensor, logits: Tensor, shares: Tensor) -> Tensor:
    """`(N, C)`: the label where there is one, and else probabilities from `logits`.

    Sinkhorn's scaling brings their means near `shares`, so that no class swallows another.
    """
    guesses = logits.softmax(1).clamp(min=1e-12)
    for _ in range(_SINKHORN_ROUNDS):
        guesses = functional.normalize(guesses * shares / guesses.mean(0), p=1, dim=1)
    one_hot = functional.one_hot(label.clamp(min=0), len(shares))
    return torch.where((label != UNKNOWN)[:, None], one_hot, guesses)
