"""Attention over nearby turns that knows who is speaking, at a cost linear in their number."""

from typing import Annotated, NamedTuple, Self

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from unifast.data.turns import UNKNOWN

ATTENTION_HEADS = 8
_UNSEEN = -1e9
_DECAY, _OTHER_SPEAKERS = 0.8, 0.1  # of `decayed_sum`: a turn further away, and another's turn

Width = Annotated[int, Field(ge=ATTENTION_HEADS, le=4096, multiple_of=ATTENTION_HEADS)]


class Neighbours(NamedTuple):
    """Who may attend to whom.

    The N turns are cut into B blocks of W, and each block looks at the 3W turns of itself and the
    blocks to either side, which hold every turn within the window.
    """

    offset: Tensor  # (W, 3W): the key's position less the query's
    visible: Tensor  # (B, heads, W, 3W)

    @classmethod
    def of(cls, conversation: Tensor, speaker: Tensor, window: int) -> Self:
        steps = torch.arange(3 * window, device=speaker.device)
        offset = steps - window - steps[:window, None]
        talk, other_talk = _pairs(conversation, window)
        who, other = _pairs(speaker, window)
        near = (talk == other_talk) & (offset.abs() <= window)
        unknown = (who == UNKNOWN) | (other == UNKNOWN)
        own = near & (unknown | (who == other))
        others = near & (unknown | (who != other))
        kinds = torch.stack([own, others, own, near], dim=1)
        return cls(offset, kinds.repeat(1, ATTENTION_HEADS // 4, 1, 1))

    def decayed_sum(self, rows: Tensor) -> Tensor:
        """Each of the `(N, K)` rows' neighbours, weighted by nearness and by who spoke them."""
        distance = self.offset.abs()
        whose = torch.where(self.visible[:, 0], 1.0, _OTHER_SPEAKERS * self.visible[:, 1])
        weights = whose * _DECAY**distance * (distance > 0)
        sums = weights @ _around(_blocks(rows, self.offset.shape[0], 0), 1)
        return sums.flatten(0, 1)[: rows.shape[0]]


class TurnAttention(nn.Module):
    """Heads see the same speaker, the others or everyone, each with a learned decay by distance."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        rates = torch.logspace(-0.3, -1.7, ATTENTION_HEADS)
        self.log_decay = nn.Parameter(rates.log()[:, None, None])

    def forward(self, state: Tensor, present: Tensor, neighbours: Neighbours) -> Tensor:
        window = neighbours.offset.shape[0]
        blocks = _blocks(self.query_key_value(self.norm(state)), window, 0)
        query, key, value = blocks.unflatten(2, (3, ATTENTION_HEADS, -1)).permute(2, 0, 3, 1, 4)
        scores = query[1:-1] @ _around(key, 2).mT * query.shape[-1] ** -0.5
        scores = scores - self.log_decay.exp() * neighbours.offset.abs()

        is_key = _around(_blocks(present, window, 0), 1)[:, None, None]
        seen = (neighbours.visible & is_key) | (neighbours.offset == 0)
        mixed = scores.masked_fill(~seen, _UNSEEN).softmax(-1) @ _around(value, 2)
        result: Tensor = self.output(mixed.transpose(1, 2).flatten(2).flatten(0, 1))
        return result[: state.shape[0]]


def _blocks(rows: Tensor, window: int, fill: int) -> Tensor:
    """`(N, ...)` as `(B + 2, W, ...)`, with a block of `fill` at each end."""
    count = (rows.shape[0] + window - 1) // window + 2
    margins = (0, 0) * (rows.dim() - 1) + (window, (count - 1) * window - rows.shape[0])
    return torch.unflatten(functional.pad(rows, margins, value=fill), 0, (count, window))


def _around(blocks: Tensor, dim: int) -> Tensor:
    return torch.cat([blocks[:-2], blocks[1:-1], blocks[2:]], dim)


def _pairs(numbers: Tensor, window: int) -> tuple[Tensor, Tensor]:
    """Each query's number and each key's, shaped to broadcast to `(B, W, 3W)`."""
    blocks = _blocks(numbers, window, UNKNOWN)
    return blocks[1:-1, :, None], _around(blocks, 1)[:, None]
