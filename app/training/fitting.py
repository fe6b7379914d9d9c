"""Fitting one head to one fold with Lightning, resuming where a checkpoint exists."""

import logging
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.pytorch.plugins.io import TorchCheckpointIO
from lightning.pytorch.utilities.exceptions import SIGTERMException

from unifast.app.files import write_whole
from unifast.app.settings import Settings
from unifast.data.datamodule import ConversationDataModule
from unifast.data.errors import InputError, some
from unifast.data.splits import Fold
from unifast.data.turns import Turns
from unifast.models.device import choose_device
from unifast.models.fusion.base import FusionHead
from unifast.models.fusion.heads import build_head, completed
from unifast.models.interfaces import check_head, check_objective
from unifast.models.module import EmotionModule

log = logging.getLogger(__name__)

_MEMBER_STRIDE = 1_000_003  # so that runs with neighbouring seeds share no member


@dataclass(frozen=True)
class Fitted:
    head: FusionHead
    temperature: float
    best_epoch: int
    epochs: int


def check_trainable(settings: Settings) -> None:
    """Refuse what would otherwise fail only after the features are extracted."""
    plan = settings.training
    if choose_device(plan.device).type == "cuda" and plan.processes > torch.cuda.device_count():
        raise InputError(f"training.processes: there are only {torch.cuda.device_count()} GPUs")
    check_objective(settings.objective)
    completed(settings.fusion)


def fitted_to(turns: Turns, folds: list[Fold], settings: Settings) -> tuple[Turns, Settings]:
    """Leave out what training cannot learn: modalities it never sees, and context where none is."""
    subset = settings.simulate.subset
    if subset and not {*subset} <= {*turns.features}:
        raise InputError(f"simulate.subset: the data has only {', '.join(turns.features)}")
    if settings.simulate.labelled_modality not in (None, *(subset or turns.features)):
        raise InputError(f"simulate.labelled_modality: the data has only {some(turns.features)}")
    if subset and settings.simulate.missing_in == "all":
        kept = [name in subset for name in turns.features]
        features = {name: values for name, values in turns.features.items() if name in subset}
        turns = replace(turns, features=features, present=turns.present[:, kept])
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
    checkpoint: Path | None = None,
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
        return Fitted(head, 1.0, 0, 0)
    module = EmotionModule(head, settings.objective, plan, seed, keeps_last=bool(epochs))

    resume_from = checkpoint if checkpoint and checkpoint.exists() else None
    if resume_from:
        module.load_state_dict(torch.load(resume_from, "cpu", weights_only=True)["state_dict"])
        log.info("Resuming after epoch %d.", module.epochs_done)
    if not module.is_finished:
        with _without_advice(), _failing_if_terminated():
            trainer = _trainer(settings, [_EachEpoch(checkpoint)] if checkpoint else [])
            trainer.fit(module, datamodule=data, ckpt_path=resume_from, weights_only=True)
    module.cpu()
    return Fitted(
        module.best,
        float(module.temperature),
        int(module.best_epoch),
        int(module.epochs_done),
    )


def _trainer(settings: Settings, callbacks: list[Callback]) -> Trainer:
    plan = settings.training
    device = choose_device(plan.device)
    return Trainer(
        accelerator=device.type,
        devices=[device.index] if device.index and plan.processes == 1 else plan.processes,
        strategy="ddp_spawn" if plan.processes > 1 else "auto",
        # Naming the environment keeps a run inside a SLURM job from joining the job's other tasks.
        plugins=[_AtomicCheckpoints(), LightningEnvironment()],
        use_distributed_sampler=False,
        max_epochs=plan.epochs,
        num_sanity_val_steps=0,
        callbacks=callbacks,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )


class _EachEpoch(Callback):
    def __init__(self, checkpoint: Path) -> None:
        self.checkpoint = checkpoint

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        assert isinstance(module, EmotionModule)
        trainer.save_checkpoint(self.checkpoint, weights_only=False)
        on_terminal = sys.stderr.isatty()
        if trainer.is_global_zero and (on_terminal or module.is_finished):
            status = f"epoch {module.epochs_done}"
            if not module.keeps_last:
                status += (
                    f": best validation loss {module.best_loss:.3f} at epoch {module.best_epoch}"
                )
            print(status, end="\n" if module.is_finished else "\r", file=sys.stderr)


class _AtomicCheckpoints(TorchCheckpointIO):
    """Lightning's own move from the temporary folder is a copy when that is another disk."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        buffer = BytesIO()
        torch.save(checkpoint, buffer)
        write_whole(Path(path), buffer.getvalue())


@contextmanager
def _failing_if_terminated() -> Iterator[None]:
    """Lightning's own exit on SIGTERM has the status 0, which a script would take for success."""
    try:
        yield
    except SIGTERMException:
        sys.exit(128 + signal.SIGTERM)


@contextmanager
def _without_advice() -> Iterator[None]:
    """Lightning's tips concern Trainer arguments that users of this program cannot reach."""
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning")
        yield
