"""The paper's host model, MultiEMO (Shi and Huang 2023), with masks for padding and absence."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.settings import RateBelowOne, Section
from unifast.data.turns import UNKNOWN, Turns
from unifast.models.fusion.attention import Width
from unifast.models.fusion.base import Fused, FusionHead, cross_entropy
from unifast.models.fusion.dialogue_rnn import DialogueRnn
from unifast.models.fusion.swfc import class_weights, swfc

_LAYERS, _HEADS = 6, 4
_SWFC_SHARE, _CROSS_ENTROPY_SHARE = 0.4, 0.2


class MultiEmoSettings(Section):
    width: Width = 128
    dropout: RateBelowOne = 0.2


class MultiEmoHead(FusionHead):
    """It reads whole dialogues, so its cost is quadratic in their length."""

    Settings = MultiEmoSettings
    class_weights: Tensor

    def __init__(self, widths: Mapping[Modality, int], classes: int, settings: MultiEmoSettings):
        super().__init__(widths, classes, settings)
        width, dropout = settings.width, settings.dropout
        self.projections = nn.ModuleList(nn.Linear(each, width) for each in widths.values())
        self.contexts = nn.ModuleList(DialogueRnn(width, dropout) for _ in widths)
        self.stacks = nn.ModuleList(_CrossStack(width, len(widths) - 1, dropout) for _ in widths)
        self.merge = nn.Linear(len(widths) * width, width)
        self.classifier = nn.Sequential(
            nn.Linear(width, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, classes)
        )
        self.register_buffer("class_weights", torch.zeros(classes))

    def prepare(self, train: Turns) -> None:
        super().prepare(train)
        visible = torch.as_tensor(train.label[train.labelled])
        self.class_weights = class_weights(visible.bincount(minlength=len(self.class_weights)))

    def forward(self, batch: Batch) -> Fused:
        lengths = batch.conversation.unique_consecutive(return_counts=True)[1].tolist()

        def padded(rows: Tensor) -> Tensor:
            return pad_sequence(list(rows.split(lengths)), batch_first=True)

        is_turn = padded(torch.ones_like(batch.label, dtype=torch.bool))
        present = padded(batch.present).unbind(2)
        numbered = [who.unique(return_inverse=True)[1] for who in batch.speaker.split(lengths)]
        speaker = functional.one_hot(padded(torch.cat(numbered))).bool()

        inputs = zip(self.projections, self.standardised(batch), strict=True)
        projections = [project(features) for project, features in inputs]
        contexts = [
            (context(padded(projections[index]), speaker, present[index]), present[index])
            for index, context in enumerate(self.contexts)
        ]
        views = [
            stack(contexts[index][0], contexts[:index] + contexts[index + 1 :])[is_turn]
            * batch.present[:, index, None]
            for index, stack in enumerate(self.stacks)
        ]
        state = self.merge(torch.cat(views, dim=1))
        return Fused(self.classifier(state), state, views, views, projections)

    def task_loss(self, fused: Fused, batch: Batch) -> Tensor:
        counts = (batch.label != UNKNOWN) & batch.present.any(1)
        contrast = swfc(fused.state[counts], batch.label[counts], self.class_weights)
        plain = cross_entropy(fused.logits, batch, counts)
        return _SWFC_SHARE * contrast + _CROSS_ENTROPY_SHARE * plain


class _CrossStack(nn.Module):
    """Layers that attend to each other modality in turn and then feed forward, all post-norm."""

    def __init__(self, width: int, others: int, dropout: float) -> None:
        super().__init__()
        self.attentions = nn.ModuleList(
            nn.MultiheadAttention(width, _HEADS, batch_first=True) for _ in range(_LAYERS * others)
        )
        self.feed_forwards = nn.ModuleList(
            nn.Sequential(nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width))
            for _ in range(_LAYERS)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(_LAYERS * (others + 1)))
        self.dropout = nn.Dropout(dropout)

    def forward(self, state: Tensor, others: Sequence[tuple[Tensor, Tensor]]) -> Tensor:
        attentions, norms = iter(self.attentions), iter(self.norms)
        for feed_forward in self.feed_forwards:
            for other, present in others:
                # A dialogue that lacks the modality altogether takes nothing from it.
                has_any = present.any(1, keepdim=True)
                update, _ = next(attentions)(
                    state, other, other, key_padding_mask=~present & has_any, need_weights=False
                )
                state = next(norms)(state + self.dropout(update * has_any[..., None]))
            state = next(norms)(state + self.dropout(feed_forward(state)))
        return state
