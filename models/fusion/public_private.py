"""Public and private information (Ma et al. 2019), on the default head's layers."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.models.fusion.base import Fused
from unifast.models.fusion.context import ContextHead, ContextSettings


class PublicPrivateHead(ContextHead):
    """Half of each modality's state is public: the objective correlates it, and fusion averages it.

    The private half keeps coordinates of its own in fusion, and with the public one must be able
    to restore the modality's features.
    """

    def __init__(self, widths: Mapping[Modality, int], classes: int, settings: ContextSettings):
        super().__init__(widths, classes, settings)
        self.half_width = settings.width // 2
        self.join = nn.Linear(self.half_width * (1 + len(widths)), settings.width)
        self.decoders = nn.ModuleList(nn.Linear(settings.width, k) for k in widths.values())

    def joined(self, states: Tensor, used: Tensor) -> Tensor:
        public = super().joined(states[..., : self.half_width], used)
        private = states[..., self.half_width :] * used[..., None]
        both: Tensor = self.join(torch.cat([public, private.flatten(1)], dim=1))
        return both

    def views(self, states: Sequence[Tensor], unimodal_logits: Sequence[Tensor]) -> list[Tensor]:
        return [state[:, : self.half_width] for state in states]

    def task_loss(self, fused: Fused, batch: Batch) -> Tensor:
        parts = zip(self.decoders, fused.states, self.standardised(batch), strict=True)
        errors = torch.stack([(decode(z) - x).square().mean(1) for decode, z, x in parts], dim=1)
        restoring = (errors * batch.present).sum() / batch.present.sum().clamp(min=1)
        return super().task_loss(fused, batch) + restoring
