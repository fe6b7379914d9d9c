"""The Lightning module: task loss less the weighted objective, and the choice of the best epoch."""

from copy import deepcopy

import numpy as np
import torch
from lightning import LightningModule
from sklearn.metrics import f1_score
from torch import Tensor

from unifast.data.batch import Batch
from unifast.data.errors import InputError
from unifast.data.turns import UNKNOWN
from unifast.models.calibration import calibrate
from unifast.models.fusion.base import FusionHead, within_corpus
from unifast.models.objectives import objective
from unifast.models.settings import ObjectiveSettings, TrainingSettings

_RECENCY = 5  # the running average weights step n by about n to this power


class EmotionModule(LightningModule):
    """Trains `head`, and keeps in `best` the average of its weights that validated best.

    Each epoch logs `train_loss` (the task's), `objective`, `validation_loss` (at the best
    temperature) and `validation_score` (weighted F1).

    The stopping rule's state is in buffers, so it survives checkpoints and worker processes.
    """

    best_loss: Tensor
    best_epoch: Tensor
    epochs_done: Tensor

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
        self.average = deepcopy(head).requires_grad_(False)
        self.best = deepcopy(head).requires_grad_(False)
        self.objective = objective(regulariser.name, **regulariser.options)
        self.regulariser, self.plan, self.seed = regulariser, plan, seed
        self.keeps_last = keeps_last  # for a refit, which trains on the validation rows too
        self.register_buffer("best_loss", torch.tensor(torch.inf))
        self.register_buffer("best_epoch", torch.tensor(0))
        self.register_buffer("epochs_done", torch.tensor(0))
        self._validated: list[tuple[Tensor, Tensor, Tensor]] = []
        self._trained: list[Tensor] = []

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
        agreement = torch.zeros_like(loss)
        if len(fused.views) > 1 and self.regulariser.weight:
            agreement = self.objective(fused.views_for(self.regulariser.name), batch.present)
        self._trained.append(torch.stack([loss, agreement]).detach())
        return loss - self.regulariser.weight * agreement

    @torch.no_grad()
    def on_train_batch_end(self, *_: object) -> None:
        """Polynomial-decay averaging (Shamir and Zhang 2013), which suits a run of any length."""
        share = (_RECENCY + 1) / (_RECENCY + self.global_step)
        for mean, weight in zip(self.average.parameters(), self.head.parameters(), strict=True):
            mean.lerp_(weight, share)

    def on_validation_epoch_start(self) -> None:
        for kept, buffer in zip(self.average.buffers(), self.head.buffers(), strict=True):
            kept.copy_(buffer)

    def validation_step(self, batch: Batch) -> None:
        logits = within_corpus(self.average(batch).logits, batch)
        possible = within_corpus(torch.zeros_like(logits), batch) == 0
        rows = (batch.label != UNKNOWN) & batch.present.any(1)
        self._validated.append((logits[rows], batch.label[rows], possible[rows]))

    def on_validation_epoch_end(self) -> None:
        logits, label, label_mask = (
            torch.cat(part).cpu().numpy() for part in zip(*self._validated, strict=True)
        )
        train_loss, agreement = torch.stack(self._trained).mean(0).tolist()
        self._validated.clear()
        self._trained.clear()
        if not np.isfinite(logits).all():
            raise InputError("training diverged; lower training.learning_rate or objective.weight")
        self.epochs_done += 1
        _, loss = calibrate(logits, label, label_mask)
        self.log_dict(
            {
                "train_loss": train_loss,
                "objective": agreement,
                "validation_loss": loss,
                "validation_score": float(f1_score(label, logits.argmax(1), average="weighted")),
            }
        )
        if self.keeps_last or loss < self.best_loss:
            self.best.load_state_dict(self.average.state_dict())
            self.best_loss.fill_(loss)
            self.best_epoch.copy_(self.epochs_done)
        self.trainer.should_stop = self.is_finished
