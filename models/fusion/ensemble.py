"""One fold's heads as one calibrated classifier."""

from collections.abc import Callable, Sequence
from itertools import compress, product

import numpy as np
import torch
from torch import Tensor, nn

from unifast.data.arrays import Floats, Mask
from unifast.data.batch import Batch
from unifast.data.turns import Turns
from unifast.models.calibration import calibrate
from unifast.models.fusion.base import FusionHead

_FEWEST_ROWS = 20  # to fit a temperature of their own
_PSEUDO_COUNT = 1  # more would leave a model with few labels far less sure than it is right


class Ensemble(nn.Module):
    """The heads' mean logits, over a temperature for the turn's set of modalities."""

    temperatures: Tensor  # indexed by the presence mask, read as a binary number
    place_values: Tensor

    def __init__(self, heads: Sequence[FusionHead]) -> None:
        super().__init__()
        self.modalities = heads[0].modalities
        self.members = list(heads)
        self.heads = nn.ModuleList(heads)
        count = len(self.modalities)
        self.register_buffer("temperatures", torch.ones(2**count))
        self.register_buffer("place_values", 2 ** torch.arange(count).flip(0), persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        mean = torch.stack([head(batch).logits for head in self.members]).mean(0)
        return mean / self.temperatures[(batch.present * self.place_values).sum(1)][:, None]

    def logits(self, turns: Turns) -> Floats:
        return self._over(turns, self)

    def embeddings(self, turns: Turns) -> Floats:
        """`(N, K)` fused states, side by side since each head has coordinates of its own."""
        return self._over(
            turns, lambda batch: torch.cat([head(batch).state for head in self.members], dim=1)
        )

    def calibrate(self, validation: Turns) -> None:
        """A modality alone is less often right than all together, and must seem less sure."""
        self.eval().temperatures.fill_(1)
        for head in self.members:
            head.calibrate(validation)
        if all(head.calibrates_itself for head in self.members):
            return
        counts = validation.labelled & validation.usable
        overall = self._temperature(validation, counts)
        found = []
        for mask in product((False, True), repeat=len(self.modalities)):
            subset = validation.keeping([*compress(self.modalities, mask)])
            rows = counts & subset.usable & (subset.present == mask).all(axis=1)
            found.append(overall if rows.sum() < _FEWEST_ROWS else self._temperature(subset, rows))
        self.temperatures.copy_(torch.tensor(found))

    def calibrate_as(self, other: "Ensemble") -> None:
        """For refitted heads, which have seen the turns that calibrated `other`."""
        self.temperatures.copy_(other.temperatures)

    def _temperature(self, turns: Turns, rows: Mask) -> float:
        label_mask = None if turns.label_mask is None else turns.label_mask[rows]
        return calibrate(self.logits(turns)[rows], turns.label[rows], label_mask, _PSEUDO_COUNT)[0]

    def _over(self, turns: Turns, compute: Callable[[Batch], Tensor]) -> Floats:
        self.eval()
        with torch.inference_mode():
            return np.concatenate([compute(Batch.of(chunk)).numpy() for chunk in turns.chunks()])
