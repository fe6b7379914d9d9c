"""Lightning's Trainer, as both the heads and the fine-tuning of encoders use it."""

import logging
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.pytorch.utilities.exceptions import SIGTERMException

from unifast.data.progress import progress
from unifast.models.device import reporting_out_of_memory


@contextmanager
def quiet_trainer(
    device: torch.device,
    processes: int = 1,
    *,
    plugins: Sequence[Any] = (),
    callbacks: Sequence[Callback] = (),
    **options: Any,
) -> Iterator[Trainer]:
    """It prints and saves nothing unasked: its tips concern arguments that users cannot reach."""
    with warnings.catch_warnings(), reporting_out_of_memory():
        (quiet := _Quiet()).setup()
        try:
            yield Trainer(
                accelerator=device.type,
                devices=[device.index] if device.index and processes == 1 else processes,
                strategy="ddp_spawn" if processes > 1 else "auto",
                # Naming the environment keeps a run in a SLURM job from joining its other tasks.
                plugins=[*plugins, LightningEnvironment()],
                callbacks=[quiet, *callbacks],
                use_distributed_sampler=False,
                num_sanity_val_steps=0,
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
                **{"logger": False, **options},
            )
        except SIGTERMException:
            # Lightning's own exit has the status 0, which a script would take for success.
            sys.exit(128 + signal.SIGTERM)


class _Quiet(Callback):
    """A callback, since each further process has logging and warnings of its own."""

    def setup(self, *_: Any, **__: Any) -> None:
        for name in ("lightning.pytorch", "lightning.fabric"):
            logging.getLogger(name).setLevel(logging.ERROR)
        warnings.filterwarnings("ignore", module="lightning")


class Progress(Callback):
    """Counts steps, up to the most that the training may take."""

    def __init__(self, stage: str) -> None:
        self.stage = stage
        self._open = ExitStack()

    def on_train_start(self, trainer: Trainer, *_: Any) -> None:
        if trainer.is_global_zero:
            total, done = trainer.estimated_stepping_batches, trainer.global_step
            bar = progress(self.stage, total, done=done, unit="step")
            self._advance = self._open.enter_context(bar)

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.is_global_zero:
            self._advance(1)

    def on_train_end(self, *_: Any) -> None:
        self._open.close()

    def on_exception(self, *_: Any) -> None:
        self._open.close()
