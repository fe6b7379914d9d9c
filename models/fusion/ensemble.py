"""One fold's heads as one calibrated classifier."""

from collections.abc import Callable, Iterator, Sequence
from itertools import compress, product

import numpy as np
import torch
from torch import Tensor, nn

from unifast.data.arrays import Floats, Mask
from unifast.data.batch import Batch
from unifast.data.turns import Turns
from unifast.models.calibration import calibrate
from unifast.models.fusion.base import FusionHead
from unifast.models.fusion.discriminant import Discriminant
from unifast.models.fusion.settings import EnsembleSettings
from unifast.models.fusion.speaker_baseline import SpeakerBaseline

_MOST_TURNS = 20_000  # that `prepare` reads; its memory is several copies of their features
_FEWEST_ROWS = 20  # to fit a temperature of their own
_PSEUDO_COUNT = 1  # more would leave a model with few labels far less sure than it is right


class Ensemble(nn.Module):
    """The heads' mean logits, over a temperature for the turn's set of modalities.

    Where the heads' settings ask, a linear discriminant is mixed in first, and each speaker's
    baseline is taken away. Both do nothing until `prepare` has fitted them.
    """

    temperatures: Tensor  # indexed by the presence mask, read as a binary number
    place_values: Tensor
    discriminant_weight: Tensor

    def __init__(self, heads: Sequence[FusionHead]) -> None:
        super().__init__()
        self.modalities = heads[0].modalities
        self.members = list(heads)
        self.heads = nn.ModuleList(heads)
        count = len(self.modalities)
        self.register_buffer("temperatures", torch.ones(2**count))
        self.register_buffer("place_values", 2 ** torch.arange(count).flip(0), persistent=False)

        first = heads[0]
        self.discriminant: Discriminant | None = None
        self.baseline: SpeakerBaseline | None = None
        if isinstance(first.settings, EnsembleSettings):
            if first.settings.discriminant_weight:
                window = getattr(first.settings, "window", 0)
                self.discriminant = Discriminant(first.widths, first.classes, window)
                self.register_buffer("discriminant_weight", torch.tensor(0.0))
            if first.settings.speaker_baseline:
                self.baseline = SpeakerBaseline(2**count, first.classes)

    def forward(self, batch: Batch) -> Tensor:
        logits, modality_set = self._mixed(batch), (batch.present * self.place_values).sum(1)
        if self.baseline is not None:
            logits = self.baseline(logits, batch.speaker, modality_set)
        return logits / self.temperatures[modality_set][:, None]

    def prepare(self, train: Turns) -> None:
        """Fit the discriminant and the baseline, once the heads have been trained on `train`."""
        # A discriminant would tell corpora apart, and hold against each the classes that it lacks.
        one_corpus = train.corpus is None or len(np.unique(train.corpus)) == 1
        if self.discriminant is not None and one_corpus:
            weight, sample = self.members[0].settings.discriminant_weight, _sample(train)
            hints = torch.as_tensor(self._over(sample, self._heads_logits))
            self.discriminant.fit(sample, (1 - weight) * hints)
            self.discriminant_weight.fill_(weight)
        if self.baseline is not None:
            for number, (subset, rows) in enumerate(self._modality_sets(_sample(train))):
                if rows.sum() >= _FEWEST_ROWS:
                    logits = self._over(subset, self._mixed)[rows]
                    self.baseline.fit(number, torch.as_tensor(logits))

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
        for subset, whole in self._modality_sets(validation):
            rows = counts & whole
            found.append(overall if rows.sum() < _FEWEST_ROWS else self._temperature(subset, rows))
        self.temperatures.copy_(torch.tensor(found))

    def calibrate_as(self, other: "Ensemble") -> None:
        """For refitted heads, which have seen the turns that calibrated `other`."""
        self.temperatures.copy_(other.temperatures)

    def _heads_logits(self, batch: Batch) -> Tensor:
        return torch.stack([head(batch).logits for head in self.members]).mean(0)

    def _mixed(self, batch: Batch) -> Tensor:
        logits = self._heads_logits(batch)
        if self.discriminant is None:
            return logits
        linear: Tensor = self.discriminant(batch).logits
        return logits + self.discriminant_weight * (linear - logits)

    def _modality_sets(self, turns: Turns) -> Iterator[tuple[Turns, Mask]]:
        """For each set, `turns` with only its modalities, and the rows that have them all."""
        for mask in product((False, True), repeat=len(self.modalities)):
            subset = turns.keeping([*compress(self.modalities, mask)])
            yield subset, subset.usable & (subset.present == mask).all(axis=1)

    def _temperature(self, turns: Turns, rows: Mask) -> float:
        label_mask = None if turns.label_mask is None else turns.label_mask[rows]
        return calibrate(self.logits(turns)[rows], turns.label[rows], label_mask, _PSEUDO_COUNT)[0]

    def _over(self, turns: Turns, compute: Callable[[Batch], Tensor]) -> Floats:
        self.eval()
        with torch.inference_mode():
            return np.concatenate([compute(Batch.of(chunk)).numpy() for chunk in turns.chunks()])


def _sample(turns: Turns) -> Turns:
    """Up to `_MOST_TURNS`, in random conversations, the most densely labelled first."""
    if len(turns) <= _MOST_TURNS:
        return turns
    _, talk, lengths = np.unique(turns.conversation, return_inverse=True, return_counts=True)
    unlabelled = 1 - np.bincount(talk, turns.labelled & turns.usable) / lengths
    luck = np.random.default_rng(0).random(len(lengths))
    return turns[np.sort(np.lexsort((~turns.labelled, luck[talk], unlabelled[talk]))[:_MOST_TURNS])]
