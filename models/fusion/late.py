"""Late fusion: a head for each modality, joined only at their probabilities.

The heads need no paired data, so each may come from a corpus of its own, as the starter's do.
"""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.turns import Turns
from unifast.models.fusion.base import Fused, FusionHead, cross_entropy
from unifast.models.fusion.context import ContextHead
from unifast.models.fusion.settings import FusionSettings

_TINY = 1e-20


class LateHead(FusionHead):
    """The modalities' product, with two allowances that are off unless a recipe sets them.

    A modality has no say on a label that it was never taught (`knows`). And an emotion need not
    show in every modality: `lapse` holds, at the neutral label, how much a modality that seems
    neutral still counts for each emotion. So plain words do not outvote an angry voice.
    """

    knows: Tensor  # (M, C), of 0 and 1
    lapse: Tensor  # (C,)

    def __init__(self, widths: Mapping[Modality, int], classes: int, settings: FusionSettings):
        super().__init__({}, classes, settings)
        self.modalities = tuple(widths)
        self.experts = [ContextHead({name: k}, classes, settings) for name, k in widths.items()]
        self.registered = nn.ModuleList(self.experts)
        self.register_buffer("knows", torch.ones(len(widths), classes))
        self.register_buffer("lapse", torch.zeros(classes))

    def prepare(self, train: Turns) -> None:
        for index, expert in enumerate(self.experts):
            expert.prepare(replace(train, present=train.present[:, [index]]))

    def forward(self, batch: Batch) -> Fused:
        each = [
            expert(batch._replace(present=batch.present[:, index : index + 1]))
            for index, expert in enumerate(self.experts)
        ]
        logits = torch.stack([fused.logits for fused in each], dim=1)
        joint = self._joined(logits.masked_fill(self.knows == 0, -1e9).softmax(2), batch.present)
        states = [fused.state for fused in each]
        projections = [fused.projections[0] for fused in each]
        views = [fused.logits.softmax(1) for fused in each]
        return Fused((joint + _TINY).log(), torch.cat(states, dim=1), states, views, projections)

    def task_loss(self, fused: Fused, batch: Batch) -> Tensor:
        losses = [
            cross_entropy(expert.classifier(state), batch.label, present)
            for expert, state, present in zip(
                self.experts, fused.states, batch.present.T, strict=True
            )
        ]
        return torch.stack(losses).sum()

    def _joined(self, each: Tensor, present: Tensor) -> Tensor:
        """`(N, C)` probabilities from the modalities' `(N, M, C)`."""
        here = present[..., None].to(each.dtype)
        each = each * here
        hidden = (each @ self.lapse)[..., None] * (self.lapse == 0) + (1 - here)
        # `shown`: some modality so far shows the label and the rest hide it. `unseen`: all hide it.
        shown, unseen = torch.zeros_like(each[:, 0]), torch.ones_like(each[:, 0])
        for shows, hides in zip(each.unbind(1), hidden.unbind(1), strict=True):
            shown, unseen = shown * (shows + hides) + unseen * shows, unseen * hides

        # A label that some modality does not know keeps what the others gave it, or an even share.
        voices = (here * self.knows).sum(1)
        is_shared = voices == here.sum(1)
        kept = torch.where(voices > 0, each.sum(1) / voices.clamp(min=1), 1 / each.shape[2])
        kept, shown = kept * ~is_shared, (shown + _TINY) * is_shared
        rest = (1 - kept.sum(1, keepdim=True)).clamp(min=0)
        return kept + rest * shown / shown.sum(1, keepdim=True)
