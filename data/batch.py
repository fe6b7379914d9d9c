"""Turns as tensors."""

from typing import NamedTuple, Self

import torch
from torch import Tensor

from unifast.data.turns import Turns


class Batch(NamedTuple):
    """Conversations laid end to end, with no padding."""

    features: dict[str, Tensor]  # each (N, K)
    present: Tensor  # (N, M)
    conversation: Tensor
    speaker: Tensor
    label: Tensor
    corpus: Tensor | None = None
    label_mask: Tensor | None = None  # (N, C): the classes that the row's corpus has; None is all

    @classmethod
    def of(cls, turns: Turns, device: torch.device | None = None) -> Self:
        return cls(
            {name: torch.as_tensor(rows, device=device) for name, rows in turns.features.items()},
            **{name: torch.as_tensor(one, device=device) for name, one in turns.columns.items()},
        )
