"""The Lightning module: task loss less the weighted objective, and the choice of the best epoch."""

from copy import deepcopy

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor
from torch.optim.swa_utils import AveragedModel

from unifast.data.batch import Batch
from unifast.data.errors import InputError
from unifast.data.turns import UNKNOWN
from unifast.models.calibration import calibrate
from unifast.models.fusion.base import FusionHead
from unifast.models.objectives import objective
from unifast.models.settings import ObjectiveSettings, TrainingSettings

Tensors = tuple[Tensor, ...] | list[Tensor]

_RECENCY = 5  # the running average weights step n by about n to this power


class EmotionModule(LightningModule):
    """Trains `head`, and keeps in `best` the average of its weights that validated best.

    The stopping rule's state is in buffers, so it survives checkpoints and worker processes.
    """

    best_loss: Tensor
    best_epoch: Tensor
    epochs_done: Tensor
    temperature: Tensor

    def __init__(
        self,
        head: FusionHead,
        regulariser: ObjectiveSettings,
        plan: TrainingSettings,
        seed: int,
        *,
        keeps_last: bool = False,
    ) -> None:
        super().__init__()
        self.head = head
        self.average = AveragedModel(head, multi_avg_fn=_favour_recent).requires_grad_(False)
        self.best = deepcopy(head).requires_grad_(False)
        self.objective = objective(regulariser.name, **regulariser.options)
        self.regulariser, self.plan, self.seed = regulariser, plan, seed
        self.keeps_last = keeps_last  # for a refit, which trains on the validation rows too
        self.register_buffer("best_loss", torch.tensor(torch.inf))
        self.register_buffer("best_epoch", torch.tensor(0))
        self.register_buffer("epochs_done", torch.tensor(0))
        self.register_buffer("temperature", torch.tensor(1.0))
        self._validated: list[tuple[Tensor, Tensor]] = []

    @property
    def is_finished(self) -> bool:
        stale = int(self.epochs_done - self.best_epoch)
        return stale >= self.plan.patience or int(self.epochs_done) >= self.plan.epochs

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(
            self.head.parameters(),
            lr=self.plan.learning_rate,
            weight_decay=self.plan.weight_decay,
            fused=True,
        )

    def on_train_epoch_start(self) -> None:
        # A seed an epoch lets a resumed run draw what an unbroken one would.
        stream = np.random.SeedSequence([self.seed, self.current_epoch, self.global_rank])
        torch.manual_seed(int(stream.generate_state(1)[0]))

    def training_step(self, batch: Batch) -> Tensor:
        fused = self.head(batch)
        loss = self.head.task_loss(fused, batch)
        if len(fused.views) > 1 and self.regulariser.weight:
            views = fused.views_for(self.regulariser.name)
            loss = loss - self.regulariser.weight * self.objective(views, batch.present)
        return loss

    def on_train_batch_end(self, *_: object) -> None:
        self.average.update_parameters(self.head)

    def validation_step(self, batch: Batch) -> None:
        counts = (batch.label != UNKNOWN) & batch.present.any(1)
        self._validated.append((self.average(batch).logits[counts], batch.label[counts]))

    def on_validation_epoch_end(self) -> None:
        logits, label = (
            torch.cat(part).cpu().numpy() for part in zip(*self._validated, strict=True)
        )
        self._validated.clear()
        if not np.isfinite(logits).all():
            raise InputError("training diverged; lower training.learning_rate or objective.weight")
        self.epochs_done += 1
        temperature, loss = calibrate(logits, label)
        if self.keeps_last or loss < self.best_loss:
            self.best.load_state_dict(self.average.module.state_dict())
            self.best_loss.fill_(loss)
            self.best_epoch.copy_(self.epochs_done)
            self.temperature.fill_(temperature)
        self.trainer.should_stop = self.is_finished


def _favour_recent(averages: Tensors, weights: Tensors, count: Tensor | int) -> None:
    """Polynomial-decay averaging (Shamir and Zhang 2013), which suits a run of any length."""
    torch._foreach_lerp_(averages, weights, (_RECENCY + 1) / (int(count) + _RECENCY + 1))
