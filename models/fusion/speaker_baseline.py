"""A speaker's own baseline: how their voice or face shifts every prediction about them."""

import torch
from torch import Tensor, nn

from unifast.data.turns import UNKNOWN

_PSEUDO_COUNT = 4  # a speaker with this many turns gets half of their baseline
_ROUNDS = 10
_RIDGE = 1e-3


class SpeakerBaseline(nn.Module):
    """Takes from a speaker's logits the mean of what their emotions do not explain.

    The plain mean would also take the emotion of a speaker who has only one. So this alternates,
    as EM does, between each turn's emotion and the speaker's offset from that emotion's usual
    logits. Each set of modalities has usual logits and offsets of its own.
    """

    usual: Tensor  # (sets of modalities, C, C): each emotion's logits in training

    def __init__(self, sets: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("usual", torch.zeros(sets, classes, classes))

    def fit(self, modality_set: int, logits: Tensor) -> None:
        """A regression on the probabilities: on the labels, doubt would pass for an offset."""
        shares = logits.softmax(1)
        gram = shares.T @ shares + _RIDGE * torch.eye(shares.shape[1])
        self.usual[modality_set] = torch.linalg.solve(gram, shares.T @ logits)

    def forward(self, logits: Tensor, speaker: Tensor, modality_set: Tensor) -> Tensor:
        usual = self.usual[modality_set]
        fitted = (speaker != UNKNOWN) & (usual.abs().sum((1, 2)) > 0)
        group = torch.where(fitted, speaker * len(self.usual) + modality_set, UNKNOWN)
        means, corrected = SpeakerMeans(group, _PSEUDO_COUNT), logits
        for _ in range(_ROUNDS):
            explained = (corrected.softmax(1)[..., None] * usual).sum(1)
            corrected = logits - means.of(logits - explained)
        return corrected


class SpeakerMeans:
    """Each row's speaker's mean, shrunk by `pseudo_count` rows of zeros. 0 for an unknown one."""

    def __init__(self, speaker: Tensor, pseudo_count: int) -> None:
        # Numbered by sorting, since the length of `unique` would keep a graph from being exported.
        ordered, order = speaker.sort()
        previous = torch.cat([ordered[:1], ordered])[:-1]
        ranks = (ordered != previous).long().cumsum(0)
        self.number = torch.zeros_like(ranks).scatter(0, order, ranks)
        known = (speaker != UNKNOWN).float()[:, None]
        self.scale = known / (self._totals(known) + pseudo_count)

    def of(self, rows: Tensor) -> Tensor:
        return self._totals(rows) * self.scale

    def _totals(self, rows: Tensor) -> Tensor:
        index = self.number[:, None].expand_as(rows)
        return torch.zeros_like(rows).scatter_add(0, index, rows)[self.number]
