"""One fold's heads as one calibrated classifier."""

from collections.abc import Sequence
from itertools import compress, product

import numpy as np
import torch
from torch import Tensor, nn

from unifast.data.arrays import Floats
from unifast.data.batch import Batch
from unifast.data.turns import Turns
from unifast.models.calibration import calibrate
from unifast.models.fusion.base import FusionHead

_FEWEST_ROWS = 20  # to fit a temperature of their own
_DOUBT = 1  # more would leave a model with few labels far less sure than it is right


class Ensemble(nn.Module):
    """The heads' mean logits, over a temperature for the turn's set of modalities."""

    temperatures: Tensor  # indexed by the presence mask, read as a binary number
    place_values: Tensor

    def __init__(self, heads: Sequence[FusionHead]) -> None:
        super().__init__()
        self.modalities = heads[0].modalities
        self.heads = nn.ModuleList(heads)
        count = len(self.modalities)
        self.register_buffer("temperatures", torch.ones(2**count))
        self.register_buffer("place_values", 2 ** torch.arange(count).flip(0), persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        mean = torch.stack([head(batch).logits for head in self.heads]).mean(0)
        return mean / self.temperatures[(batch.present * self.place_values).sum(1)][:, None]

    def logits(self, turns: Turns) -> Floats:
        with torch.inference_mode():
            each = [self.eval()(Batch.of(chunk)).numpy() for chunk in turns.chunks()]
        return np.concatenate(each)

    def calibrate(self, validation: Turns) -> None:
        """A modality alone is less often right than all together, and must seem less sure."""
        self.temperatures.fill_(1)
        counts = validation.labelled & validation.usable
        overall, _ = calibrate(self.logits(validation)[counts], validation.label[counts], _DOUBT)
        found = []
        for mask in product((False, True), repeat=len(self.modalities)):
            subset = validation.keeping([*compress(self.modalities, mask)])
            rows = counts & subset.usable & (subset.present == mask).all(axis=1)
            if rows.sum() < _FEWEST_ROWS:
                found.append(overall)
            else:
                found.append(calibrate(self.logits(subset)[rows], subset.label[rows], _DOUBT)[0])
        self.temperatures.copy_(torch.tensor(found))
