"""How far one modality's answers are borne out by the others, which needs no labels."""

from dataclasses import dataclass
from itertools import permutations
from typing import Self

import numpy as np
import torch
from torch import Tensor

from unifast.data.turns import Turns
from unifast.models.adaptation.head import Evidence

FEWEST_PAIRS = 50  # utterances that have two modalities; fewer agree by chance
_FEWEST_TURNS = 5  # of a speaker, to have a mean of their own
_COMPONENTS = 64
_CHANCE_ROWS = 8
# Without these, a class could be made too unlikely ever to win, and its faint trace still count.
_SHARPNESS, _LEAST_VARIANCE = 2.0, 0.005


def voices(turns: Turns) -> Tensor:
    """A number for each speaker. A name such as "Speaker 1" holds only within its conversation."""
    _, talk, lengths = np.unique(turns.conversation, return_inverse=True, return_counts=True)
    pairs = np.stack([np.where(lengths[talk] > 1, talk, -1), turns.speaker], axis=1)
    _, voice, counts = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
    return torch.as_tensor(np.where(counts[voice] >= _FEWEST_TURNS, voice + 1, 0))


def within_voices(values: Tensor, voice: Tensor, present: Tensor | None = None) -> Tensor:
    """Less each speaker's mean. Voice and face both tell who speaks, and must not agree on that."""
    weight = torch.ones_like(values[:, :1]) if present is None else present[:, None]
    weighted = torch.cat([values * weight, weight], dim=1)
    sums = weighted.new_zeros(int(voice.max()) + 1, weighted.shape[1]).index_add(0, voice, weighted)
    return values - (sums[:, :-1] / sums[:, -1:].clamp(min=1))[voice]


@dataclass(frozen=True)
class Witness:
    """A ridge regression from one modality's features, on the rows that it shares with another."""

    judged: int  # that other modality
    rows: Tensor
    voice: Tensor
    basis: Tensor  # (N, components), such that the fitted values are basis @ basis.T @ targets

    @classmethod
    def all_of(cls, evidence: Evidence, voice: Tensor, judged: Tensor) -> list[Self]:
        """For each pair of modalities whose first is among the `judged`."""
        present, found = evidence.seen[0].bool(), []
        for first, second in permutations(range(len(judged)), 2):
            rows = (present[:, first] & present[:, second]).nonzero()[:, 0]
            if judged[first] and len(rows) >= FEWEST_PAIRS:
                features = within_voices(evidence.features[second][rows], voice[rows])
                with torch.random.fork_rng([]):
                    torch.manual_seed(0)
                    left, lengths, _ = torch.svd_lowrank(
                        features, min(_COMPONENTS, *features.shape)
                    )
                found.append(
                    cls(first, rows, voice[rows], left * lengths / (lengths**2 + 1).sqrt())
                )
        return found

    def explained(self, logits: Tensor) -> Tensor:
        """The leave-one-out R² of each class's probability, averaged over the classes.

        It is high where the boundaries between the classes lie where this modality changes too.
        As every class counts alike, it favours no mix of emotions.
        """
        targets = within_voices((_SHARPNESS * logits[self.rows]).softmax(1), self.voice)
        leverage = self.basis.square().sum(1, keepdim=True)
        errors = (targets - self.basis @ (self.basis.T @ targets)) / (1 - leverage)
        variance = targets.square().mean(0)
        return ((variance - errors.square().mean(0)) / (variance + _LEAST_VARIANCE)).mean()

    def beyond_chance(self, logits: Tensor) -> float:
        """`explained`, less what offsets fitted to so few rows could make of nothing."""
        return float(self.explained(logits)) - _CHANCE_ROWS / len(self.rows)
