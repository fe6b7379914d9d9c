"""Fitting one head to one fold with Lightning, resuming where a checkpoint exists."""

import logging
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.io import TorchCheckpointIO

from unifast.app.files import write_whole
from unifast.app.settings import Settings
from unifast.app.training import loggers
from unifast.data.datamodule import ConversationDataModule
from unifast.data.errors import InputError, some
from unifast.data.splits import Fold
from unifast.data.turns import Turns
from unifast.models.device import choose_device
from unifast.models.fusion.base import FusionHead
from unifast.models.fusion.heads import build_head, completed
from unifast.models.interfaces import check_head, check_objective
from unifast.models.module import EmotionModule
from unifast.models.trainer import Progress, quiet_trainer

log = logging.getLogger(__name__)

_MEMBER_STRIDE = 1_000_003  # so that runs with neighbouring seeds share no member


History = list[dict[str, Any]]  # a row an epoch


@dataclass(frozen=True)
class Fitted:
    head: FusionHead
    best_epoch: int = 0
    epochs: int = 0
    history: History = field(default_factory=list)  # empty without a `Workspace`


@dataclass(frozen=True)
class Workspace:
    """Where a fit keeps its checkpoint and its logs. Without one, it also shows no progress."""

    checkpoints: Path
    logs: Path
    name: str = ""

    def within(self, name: str) -> "Workspace":
        return replace(self, name=f"{self.name}-{name}".removeprefix("-"))


def check_trainable(settings: Settings) -> None:
    """Refuse what would otherwise fail only after the features are extracted."""
    plan = settings.training
    if choose_device(plan.device).type == "cuda" and plan.processes > torch.cuda.device_count():
        raise InputError(f"training.processes: there are only {torch.cuda.device_count()} GPUs")
    check_objective(settings.objective)
    completed(settings.fusion)
    loggers.check_installed(plan.loggers)


def fitted_to(turns: Turns, folds: list[Fold], settings: Settings) -> tuple[Turns, Settings]:
    """Leave out what training cannot learn: modalities it never sees, and context where none is."""
    subset = settings.simulate.subset
    if subset and not {*subset} <= {*turns.features}:
        raise InputError(f"simulate.subset: the data has only {', '.join(turns.features)}")
    if settings.simulate.labelled_modality not in (None, *(subset or turns.features)):
        raise InputError(f"simulate.labelled_modality: the data has only {some(turns.features)}")
    if subset and settings.simulate.missing_in == "all":
        turns = turns.only(subset)
    check_head(settings.fusion, turns.widths)
    settings = settings.model_copy(update={"fusion": completed(settings.fusion)})
    has_context = any(
        len({*turns.conversation[fold["train"]]}) < len(fold["train"]) for fold in folds
    )
    if settings.fusion.window and not has_context:
        settings = settings.changed({"fusion.window": 0})
    return turns, settings


def fit(
    data: ConversationDataModule,
    classes: int,
    settings: Settings,
    workspace: Workspace | None = None,
    member: int = 0,
    epochs: int | None = None,
) -> Fitted:
    """Each `member` has initial weights and an order of its own. `epochs` overrides validation."""
    data.order_seed = seed = (settings.seed + member * _MEMBER_STRIDE) % 2**32
    plan = settings.training.model_copy(update={} if epochs is None else {"epochs": epochs})
    for name, part in (("training", data.train), ("validation", data.validation)):
        if not (part.labelled & part.usable).any():
            raise InputError(f"no {name} utterance has both a visible label and a modality")

    torch.manual_seed(seed)
    head = build_head(data.train.widths, classes, settings.fusion)
    head.prepare(data.train)
    if not plan.epochs:
        return Fitted(head)
    module = EmotionModule(head, settings.objective, plan, seed, keeps_last=bool(epochs))

    history = []
    if workspace:
        history = _fit_resumably(module, data, workspace)
    else:
        with quiet_trainer(
            choose_device(plan.device), plan.processes, max_epochs=plan.epochs
        ) as trainer:
            trainer.fit(module, datamodule=data)
    module.cpu()
    return Fitted(module.best, int(module.best_epoch), int(module.epochs_done), history)


def _fit_resumably(
    module: EmotionModule, data: ConversationDataModule, workspace: Workspace
) -> History:
    plan, checkpoint = module.plan, workspace.checkpoints / f"{workspace.name}.ckpt"
    if resumes := checkpoint.exists():
        module.load_state_dict(_read(checkpoint)["state_dict"])
        log.info("%s: resuming after epoch %d.", workspace.name, module.epochs_done)
    recorder = _Recorder(checkpoint)
    if not module.is_finished:
        with (
            loggers.opened(plan.loggers, workspace.logs, workspace.name) as opened,
            quiet_trainer(
                choose_device(plan.device),
                plan.processes,
                plugins=[_AtomicCheckpoints()],
                max_epochs=plan.epochs,
                callbacks=[Progress(workspace.name), recorder],
                logger=opened or False,
            ) as trainer,
        ):
            resumed = checkpoint if resumes else None
            trainer.fit(module, datamodule=data, ckpt_path=resumed, weights_only=True)

    # From the checkpoint, as with several processes the recorder ran in another.
    history: History = _read(checkpoint)["callbacks"][recorder.state_key]["history"]
    best = history[int(module.best_epoch) - 1]
    if "validation_loss" in best:
        log.info(
            "%s: kept epoch %d of %d, with validation loss %.3f and weighted F1 %.3f.",
            *(workspace.name, best["epoch"], len(history)),
            *(best["validation_loss"], best["validation_score"]),
        )
    return history


def _read(checkpoint: Path) -> Any:
    return torch.load(checkpoint, "cpu", weights_only=True)


class _Recorder(Callback):
    """After each epoch, notes its figures and saves a checkpoint."""

    def __init__(self, checkpoint: Path) -> None:
        self.checkpoint = checkpoint
        self.history: History = []

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        assert isinstance(module, EmotionModule)
        figures = {
            name: float(value)
            for name, value in trainer.callback_metrics.items()
            # A refit trains on the validation rows, so its scores on them say nothing.
            if not (module.keeps_last and name.startswith("validation"))
        }
        self.history.append({"epoch": int(module.epochs_done), **figures})
        trainer.save_checkpoint(self.checkpoint, weights_only=False)

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.history = state_dict["history"]


class _AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own move from the temporary folder is a copy when that is another disk."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        buffer = BytesIO()
        torch.save(checkpoint, buffer)
        write_whole(Path(path), buffer.getvalue())
