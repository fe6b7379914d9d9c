"""Fine-tuning a network's top layers, through a linear classifier that is then thrown away."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional
from transformers import get_linear_schedule_with_warmup

from unifast.data.arrays import Floats, Ints, Mask
from unifast.data.errors import InputError
from unifast.models.calibration import calibrate
from unifast.models.device import has_bfloat16
from unifast.models.encoders.base import Piece
from unifast.models.encoders.examples import Examples
from unifast.models.encoders.extraction import pad
from unifast.models.encoders.networks.pretrained import PretrainedNetwork
from unifast.models.fusion.base import IMPOSSIBLE, Scaler
from unifast.models.settings import TuningSettings
from unifast.models.trainer import Progress, quiet_trainer

log = logging.getLogger(__name__)

_BATCHES_IN_POOL = 16  # sorted by length together, so that little is padding
_CLASSIFIER_RATE = 3e-4
_WARM_UP = 0.1  # of the steps


@dataclass(frozen=True)
class Part:
    """A split. Each example's `label` is the number of its utterance in the two arrays."""

    examples: Examples
    label: Ints
    label_mask: Mask  # (N, C): the classes that the utterance's corpus has


def tune(
    network: PretrainedNetwork,
    top: nn.Module,
    train: Part,
    validation: Part,
    frozen_features: Floats,
    *,
    plan: TuningSettings,
    seed: int,
    device: torch.device,
) -> dict[str, Tensor]:
    """The weights of `top`, the network's last layers, after the epoch that validated best."""
    torch.manual_seed(seed)
    top.requires_grad_().train()
    if has_bfloat16(str(device)):
        for block in network.blocks:  # in these alone: a spectrogram needs more precision
            block.forward = torch.autocast(device.type, torch.bfloat16)(block.forward)
    module = _Classifier(network, top, frozen_features, train.label_mask.shape[1], plan)
    batches = _Batches(train, plan.batch_size, np.random.default_rng(seed))
    shown = [Progress("fine-tuning")]
    with quiet_trainer(device, max_epochs=plan.epochs, callbacks=shown) as trainer:
        trainer.fit(module, batches, _Batches(validation, plan.batch_size))
    return module.best


_Batch = tuple[list[Piece], Tensor, Tensor]  # with each piece's label and label mask


class _Batches:
    """Pieces of like length together: in a new order each epoch if there is a `random`."""

    def __init__(self, part: Part, size: int, random: np.random.Generator | None = None) -> None:
        self.part, self.size, self.random = part, size, random

    def __len__(self) -> int:
        return ceil(len(self.part.examples.lengths) / self.size)

    def __iter__(self) -> Iterator[_Batch]:
        examples, pool = self.part.examples, self.size * _BATCHES_IN_POOL
        shuffled: Any = self.random.permutation if self.random else np.asarray
        order = shuffled(range(len(examples.lengths)))
        for start in range(0, len(order), pool):
            pooled = order[start : start + pool]
            pooled = pooled[np.argsort(examples.lengths[pooled], kind="stable")]
            for first in shuffled(range(0, len(pooled), self.size)):
                rows = pooled[first : first + self.size]
                own = examples.label[rows]
                label, label_mask = self.part.label[own], self.part.label_mask[own]
                yield examples.pieces(rows), torch.as_tensor(label), torch.as_tensor(label_mask)


class _Classifier(LightningModule):
    def __init__(
        self,
        network: PretrainedNetwork,
        top: nn.Module,
        frozen_features: Floats,
        classes: int,
        plan: TuningSettings,
    ) -> None:
        super().__init__()
        self.network, self.top, self.plan = network, top, plan
        self.scaler = Scaler(frozen_features.shape[1])
        self.scaler.fit(frozen_features)
        self.linear = nn.Linear(frozen_features.shape[1], classes)
        # From zero, so that no random gradient disturbs the pretrained layers.
        nn.init.zeros_(self.linear.weight)
        self.best_loss = np.inf
        self.best: dict[str, Tensor] = {}
        self._validated: list[tuple[Tensor, Tensor, Tensor]] = []

    def forward(self, pieces: Sequence[Piece]) -> Tensor:
        batches = [pieces] if self.network.masks_padding else [[piece] for piece in pieces]
        padded = ([torch.as_tensor(x, device=self.device) for x in pad(one)] for one in batches)
        features = torch.cat([self.network(*inputs) for inputs in padded]).float()
        logits: Tensor = self.linear((features - self.scaler.mean) * self.scaler.scale)
        return logits

    def configure_optimizers(self) -> Any:
        groups = [
            {"params": self.top.parameters(), "lr": self.plan.learning_rate},
            {"params": self.linear.parameters(), "lr": _CLASSIFIER_RATE},
        ]
        optimiser = torch.optim.AdamW(groups, fused=True)
        steps = int(self.trainer.estimated_stepping_batches)
        schedule = get_linear_schedule_with_warmup(optimiser, int(_WARM_UP * steps), steps)
        return [optimiser], [{"scheduler": schedule, "interval": "step"}]

    def training_step(self, batch: _Batch) -> Tensor:
        pieces, label, label_mask = batch
        return functional.cross_entropy(self(pieces).masked_fill(~label_mask, IMPOSSIBLE), label)

    def on_before_optimizer_step(self, *_: object) -> None:
        nn.utils.clip_grad_norm_(self.top.parameters(), 1.0)

    def validation_step(self, batch: _Batch) -> None:
        pieces, label, label_mask = batch
        self._validated.append((self(pieces), label, label_mask))

    def on_validation_epoch_end(self) -> None:
        logits, label, label_mask = (
            torch.cat(part).cpu().numpy() for part in zip(*self._validated, strict=True)
        )
        self._validated.clear()
        if not np.isfinite(logits).all():
            raise InputError("fine-tuning diverged; lower tuning.learning_rate")
        loss = calibrate(logits, label, label_mask)[1]
        log.info("fine-tuning: epoch %d has validation loss %.3f.", self.current_epoch + 1, loss)
        if loss < self.best_loss:
            tuned = (named for named in self.network.named_parameters() if named[1].requires_grad)
            self.best_loss = loss
            self.best = {name: weight.detach().cpu().clone() for name, weight in tuned}
