"""From one fold's data to its ensemble: heads that validation stops, and their refit."""

import logging
from dataclasses import dataclass
from pathlib import Path

from unifast.app.fitting import Fitted, fit
from unifast.app.settings import Settings
from unifast.data.datamodule import ConversationDataModule
from unifast.data.turns import Turns
from unifast.models.fusion.ensemble import Ensemble

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FoldModel:
    """Only `validated` may be scored on validation. Without a refit, the two are one."""

    validated: Ensemble
    final: Ensemble
    heads: list[dict[str, float]]  # what each saw, and when it stopped


def fit_fold(
    data: ConversationDataModule, classes: int, settings: Settings, checkpoints: Path | None
) -> FoldModel:
    plan = settings.training

    def heads(name: str, train: Turns, epochs: list[int] | None = None) -> list[Fitted]:
        fits = []
        for member in range(plan.heads):
            if checkpoints:
                log.info("%s head %d of %d.", name.capitalize(), member + 1, plan.heads)
            checkpoint = checkpoints and checkpoints / f"{name}-{member + 1}.ckpt"
            own, length = data.training_on(train), epochs[member] if epochs else None
            fits.append(fit(own, classes, settings, checkpoint, member, length))
        return fits

    fits = heads("training", data.train)
    validated = Ensemble([fitted.head for fitted in fits])
    validated.calibrate(data.validation)
    final = validated
    if plan.refit:
        epochs = [fitted.best_epoch for fitted in fits]
        refits = heads("refitting", data.train + data.validation, epochs)
        final = Ensemble([fitted.head for fitted in refits])
        final.temperatures.copy_(validated.temperatures)
    seen = {
        "train_utterances": len(data.train),
        "visible_train_labels": int(data.train.labelled.sum()),
        "visible_validation_labels": int(data.validation.labelled.sum()),
        "train_absent_share": float(1 - data.train.present.mean()),
    }
    described = [{"best_epoch": one.best_epoch, "epochs": one.epochs, **seen} for one in fits]
    return FoldModel(validated, final, described)
