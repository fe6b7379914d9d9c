"""Late fusion: a head for each modality, joined only at their probabilities.

The heads need no paired data, so each may come from a corpus of its own.
"""

from collections.abc import Mapping
from dataclasses import replace

import torch
from torch import Tensor, nn

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.turns import Turns
from unifast.models.fusion.base import Fused, FusionHead, cross_entropy, prediction_views
from unifast.models.fusion.context import ContextHead, ContextSettings, LayerSettings

_TINY = 1e-20
_FORMAT_1_KEYS = {"knows": "label_mask", "lapse": "neutral_leak"}


class LateHead(FusionHead):
    """The modalities' product, with two allowances that only stored models of format 1 set.

    A modality has no say on a label that it was never taught (`label_mask`). And an emotion need
    not show in every modality: `neutral_leak` holds, at the neutral label, how much a modality that
    seems neutral still counts for each emotion. So plain words do not outvote an angry voice.
    """

    Settings = LayerSettings
    label_mask: Tensor  # (M, C), of 0 and 1
    neutral_leak: Tensor  # (C,)

    def __init__(self, widths: Mapping[Modality, int], classes: int, settings: LayerSettings):
        super().__init__({}, classes, settings)
        self.modalities = tuple(widths)
        layers = ContextSettings(**settings.model_dump())
        self.experts = [ContextHead({name: k}, classes, layers) for name, k in widths.items()]
        self.registered = nn.ModuleList(self.experts)
        self.register_buffer("label_mask", torch.ones(len(widths), classes))
        self.register_buffer("neutral_leak", torch.zeros(classes))
        self.register_load_state_dict_pre_hook(_rename_stored_keys)  # type: ignore[no-untyped-call]

    def prepare(self, train: Turns) -> None:
        for index, expert in enumerate(self.experts):
            expert.prepare(replace(train, present=train.present[:, [index]]))

    def forward(self, batch: Batch) -> Fused:
        each = [
            expert(batch._replace(present=batch.present[:, index : index + 1]))
            for index, expert in enumerate(self.experts)
        ]
        unimodal = [fused.logits for fused in each]
        known = torch.stack(unimodal, dim=1).masked_fill(self.label_mask == 0, -1e9)
        logits = (self._joined(known.softmax(2), batch.present) + _TINY).log()
        states = [fused.state for fused in each]
        projections = [fused.projections[0] for fused in each]
        views = prediction_views(unimodal)
        return Fused(logits, torch.cat(states, dim=1), states, views, projections, unimodal)

    def task_loss(self, fused: Fused, batch: Batch) -> Tensor:
        losses = [
            cross_entropy(logits, batch, present)
            for logits, present in zip(fused.unimodal_logits, batch.present.T, strict=True)
        ]
        return torch.stack(losses).sum()

    def _joined(self, each: Tensor, present: Tensor) -> Tensor:
        """`(N, C)` probabilities from the modalities' `(N, M, C)`."""
        here = present[..., None].to(each.dtype)
        each = each * here
        hidden = (each @ self.neutral_leak)[..., None] * (self.neutral_leak == 0) + (1 - here)
        # `shown`: some modality so far shows the label and the rest hide it. `unseen`: all hide it.
        shown, unseen = torch.zeros_like(each[:, 0]), torch.ones_like(each[:, 0])
        for shows, hides in zip(each.unbind(1), hidden.unbind(1), strict=True):
            shown, unseen = shown * (shows + hides) + unseen * shows, unseen * hides

        # A label that some modality does not know keeps what the others gave it, or an even share.
        voters = (here * self.label_mask).sum(1)
        is_shared = voters == here.sum(1)
        kept = torch.where(voters > 0, each.sum(1) / voters.clamp(min=1), 1 / each.shape[2])
        kept, shown = kept * ~is_shared, (shown + _TINY) * is_shared
        rest = (1 - kept.sum(1, keepdim=True)).clamp(min=0)
        return kept + rest * shown / shown.sum(1, keepdim=True)


def _rename_stored_keys(_: nn.Module, weights: dict[str, Tensor], prefix: str, *__: object) -> None:
    for old, new in _FORMAT_1_KEYS.items():
        if prefix + old in weights:
            weights[prefix + new] = weights.pop(prefix + old)
