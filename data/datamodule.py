"""The Lightning data module: one fold, with its missing modalities and hidden labels."""

from collections.abc import Iterator
from copy import copy
from math import ceil
from typing import Self

import numpy as np
from lightning import LightningDataModule

from unifast.data.batch import Batch
from unifast.data.settings import SimulationSettings
from unifast.data.simulation import labelled_through, simulate
from unifast.data.splits import Fold
from unifast.data.turns import Turns


class ConversationDataModule(LightningDataModule):
    """`train` and `validation` are already simulated: what is hidden is not in them."""

    def __init__(
        self, turns: Turns, fold: Fold, simulation: SimulationSettings, seed: int, batch_size: int
    ) -> None:
        super().__init__()
        self.train, self.validation = (
            simulate(turns[fold[split]], fold[split], split, simulation, seed)
            for split in ("train", "validation")
        )
        if modality := simulation.labelled_modality:
            self.train, self.validation = labelled_through(modality, self.train, self.validation)
        self.batch_size = batch_size
        self.order_seed = seed

    def training_on(self, train: Turns) -> Self:
        other = copy(self)
        other.train = train
        return other

    def train_dataloader(self) -> "ShuffledBatches":
        rank, processes = 0, 1
        if self.trainer:
            rank, processes = self.trainer.global_rank, self.trainer.world_size
        return ShuffledBatches(self.train, self.batch_size, self.order_seed, rank, processes)

    def val_dataloader(self) -> "WholeConversations":
        # Every process validates on everything, so all of them stop at the same epoch.
        return WholeConversations(self.validation)


class ShuffledBatches:
    """Conversations in a new order each epoch, cut into batches of nearly equal size.

    A cut may fall inside a conversation. In return no conversation is too long for a batch, and
    every process takes the same number of steps.
    """

    def __init__(self, turns: Turns, size: int, seed: int, rank: int, processes: int) -> None:
        self.turns, self.seed, self.rank, self.processes = turns, seed, rank, processes
        self.steps = ceil(len(turns) / (size * processes))
        self.conversations = np.split(np.arange(len(turns)), turns.starts()[1:])
        self.epoch = 0
        self.sampler = self  # where Lightning looks for `set_epoch`

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return self.steps

    def __iter__(self) -> Iterator[Batch]:
        # A generator, because a resumed Trainer makes the iterator before it sets the epoch.
        order = np.random.default_rng([self.seed, self.epoch]).permutation(len(self.conversations))
        rows = np.concatenate([self.conversations[index] for index in order])
        count = self.steps * self.processes
        batches = np.array_split(np.resize(rows, max(len(rows), count)), count)
        for batch in batches[self.rank :: self.processes]:
            yield Batch.of(self.turns[batch])


class WholeConversations:
    def __init__(self, turns: Turns) -> None:
        self.batches = [Batch.of(chunk) for chunk in turns.chunks()]

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.batches)
