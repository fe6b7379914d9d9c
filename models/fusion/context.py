"""The default head: each modality in its context, their mean, and that in its context again."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.settings import RateBelowOne, Section
from unifast.data.turns import UNKNOWN
from unifast.models.fusion.attention import Neighbours, TurnAttention, Width
from unifast.models.fusion.base import Fused, FusionHead, cross_entropy, prediction_views
from unifast.models.fusion.settings import EnsembleSettings

_SPEAKER_DROPOUT = 0.1  # of training conversations, so that unknown speakers are nothing new
_REDUNDANT_WIDTH = 256  # narrower features have no columns to spare, and get less dropout


class LayerSettings(Section):
    width: Width = 128
    window: Annotated[int, Field(ge=0, le=256)] = 16  # turns to each side; 0 is no context
    dropout: RateBelowOne = 0.2
    input_dropout: RateBelowOne = 0.6


class ContextSettings(LayerSettings, EnsembleSettings):
    modality_dropout: RateBelowOne = 0.2
    unimodal_weight: Annotated[float, Field(ge=0)] = 1.0


class ContextHead(FusionHead):
    Settings = ContextSettings

    def __init__(self, widths: Mapping[Modality, int], classes: int, settings: ContextSettings):
        super().__init__(widths, classes, settings)
        self.projections = nn.ModuleList(
            nn.Sequential(
                Dropout(settings.input_dropout * min(1, width / _REDUNDANT_WIDTH)),
                nn.Linear(width, settings.width),
            )
            for width in widths.values()
        )
        self.branches = nn.ModuleList(ContextLayer(settings) for _ in widths)
        self.trunk = ContextLayer(settings)
        self.classifier = nn.Sequential(
            nn.LayerNorm(settings.width),
            Dropout(settings.dropout),
            nn.Linear(settings.width, classes),
        )

    def forward(self, batch: Batch) -> Fused:
        speaker, used = self._augmented(batch) if self.training else (batch.speaker, batch.present)
        window = self.settings.window
        neighbours = Neighbours.of(batch.conversation, speaker, window) if window else None
        inputs = zip(self.projections, self.standardised(batch), strict=True)
        projections = [project(features) for project, features in inputs]
        states = [
            branch(projections[index], batch.present[:, index], neighbours)
            for index, branch in enumerate(self.branches)
        ]
        state = self.trunk(self.joined(torch.stack(states, dim=1), used), used.any(1), neighbours)
        logits, *unimodal = self.classifier(torch.stack([state, *states])).unbind()
        return Fused(logits, state, states, self.views(states, unimodal), projections, unimodal)

    def joined(self, states: Tensor, used: Tensor) -> Tensor:
        """One `(N, K)` state from the modalities' `(N, M, K)`."""
        return (states * (used / used.sum(1, keepdim=True).clamp(min=1))[..., None]).sum(1)

    def views(self, states: Sequence[Tensor], unimodal_logits: Sequence[Tensor]) -> list[Tensor]:
        return prediction_views(unimodal_logits)

    def task_loss(self, fused: Fused, batch: Batch) -> Tensor:
        """Each modality must also do the job alone, or the strongest would starve the rest."""
        unimodal = cross_entropy(torch.stack([*fused.unimodal_logits]), batch, batch.present.T)
        return super().task_loss(fused, batch).add(unimodal, alpha=self.settings.unimodal_weight)

    def _augmented(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Speakers and presence, with some of each dropped for whole conversations."""
        talks, talk = batch.conversation.unique_consecutive(return_inverse=True)
        draws = torch.rand(len(talks), 1 + len(self.modalities), device=talk.device)[talk]
        kept = batch.present & (draws[:, 1:] >= self.settings.modality_dropout)
        return (
            batch.speaker.masked_fill(draws[:, 0] < _SPEAKER_DROPOUT, UNKNOWN),
            torch.where(kept.any(1, keepdim=True), kept, batch.present),
        )


class ContextLayer(nn.Module):
    def __init__(self, settings: LayerSettings) -> None:
        super().__init__()
        width = settings.width
        self.attention = TurnAttention(width) if settings.window else None
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, width), nn.GELU(), nn.Linear(width, width)
        )
        self.dropout = Dropout(settings.dropout)

    def forward(self, state: Tensor, present: Tensor, neighbours: Neighbours | None) -> Tensor:
        state = state.add(self.dropout(self.feed_forward(state)))
        if self.attention is None:
            return state
        return state.add(self.dropout(self.attention(state, present, neighbours)))


class Dropout(nn.Dropout):
    """Sixteen random bits an entry. On a CPU the stock layer's draws cost more than the layers."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        words = input.new_empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)[: input.numel()].view(input.shape).to(input.dtype)
        return input * draws.ge_(2**16 * (self.p - 0.5)).mul_(1 / (1 - self.p))
