"""A trial step, which finds a user's head or objective unfit with a clear message."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from unifast.data.batch import Batch
from unifast.data.conversation import Modality
from unifast.data.errors import InputError
from unifast.data.turns import Turns
from unifast.models.fusion.base import Fused
from unifast.models.fusion.heads import build_head, completed
from unifast.models.fusion.settings import FusionSettings
from unifast.models.objectives import objective
from unifast.models.settings import ObjectiveSettings

_ROWS, _CLASSES = 24, 3


def check_objective(settings: ObjectiveSettings) -> None:
    try:
        module = objective(settings.name, **settings.options)
    except (TypeError, ValueError) as error:
        raise InputError(f"objective: {error}") from error
    if ":" in settings.name:
        with _blaming(f"objective: {settings.name!r}"):
            count = 3 if len(module.pair_weights or ()) == 3 else 2
            views = torch.rand(count, _ROWS, _CLASSES, requires_grad=True)
            _check_scalar(module(views.unbind()), "its result")


def check_head(fusion: FusionSettings, widths: Mapping[Modality, int]) -> None:
    fusion = completed(fusion)
    if not fusion.is_own:
        return
    random, rows = np.random.default_rng(0), np.arange(_ROWS)
    features = {name: random.random((_ROWS, k), np.float32) for name, k in widths.items()}
    turns = Turns(
        features, np.ones((_ROWS, len(widths)), bool), rows // 4, rows % 2, rows % _CLASSES
    )
    with _blaming(f"fusion: {fusion.name!r}"):
        head = build_head(widths, _CLASSES, fusion)
        head.prepare(turns)
        fused = head(batch := Batch.of(turns))
        if not isinstance(fused, Fused) or fused.logits.shape != (_ROWS, _CLASSES):
            raise TypeError("forward must return a Fused whose logits are (utterances, classes)")
        _check_scalar(head.task_loss(fused, batch), "task_loss")


def _check_scalar(value: object, name: str) -> None:
    if not (isinstance(value, Tensor) and value.ndim == 0 and value.requires_grad):
        raise TypeError(f"{name} must be a scalar tensor with a gradient")


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a user's class may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{place} fails on a trial batch ({cause})") from error
