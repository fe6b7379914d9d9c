"""CPU time of one training epoch at IEMOCAP's size, for the default head and the paper's.

Usage: python benchmarks/training.py [--threads N] [CONFIG ...]
"""

import argparse
import time

import numpy as np
import torch

from unifast.app.settings import load_settings
from unifast.app.training.fitting import fit
from unifast.data.datamodule import ConversationDataModule
from unifast.data.turns import Turns

WIDTHS = {"text": 768, "audio": 512, "visual": 1000}
TRAIN, VALIDATION, DIALOGUES = 5810, 580, 132
# The paper's head at 16 dialogues a batch, to bound its memory.
CHANGES = {"paper": {"training.batch_size": 768}}
EPOCHS = {"paper": 1}


def random_corpus() -> Turns:
    random, count = np.random.default_rng(0), TRAIN + VALIDATION
    lengths = random.integers(20, 78, DIALOGUES * 2)
    return Turns(
        {name: random.standard_normal((count, k), np.float32) for name, k in WIDTHS.items()},
        present=np.ones((count, len(WIDTHS)), bool),
        conversation=np.repeat(np.arange(len(lengths)), lengths)[:count],
        speaker=random.integers(2, size=count),
        label=random.integers(6, size=count),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="*", default=["iemocap", "paper"])
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)

    turns = random_corpus()
    rows = np.arange(len(turns))
    fold = {"train": rows[:TRAIN], "validation": rows[TRAIN:], "test": rows[:0]}
    print("config   parameters  CPU-seconds an epoch, with set-up and validation")
    for name in arguments.configs:
        epochs = EPOCHS.get(name, 5)
        plan = {"training": {"epochs": epochs, "patience": epochs, "device": "cpu"}}
        settings = load_settings(name).changed(plan).changed(CHANGES.get(name, {}))
        start = time.process_time()
        data = ConversationDataModule(
            turns, fold, settings.simulate, 0, settings.training.batch_size
        )
        fitted = fit(data, 6, settings)
        seconds = (time.process_time() - start) / fitted.epochs
        size = sum(weight.numel() for weight in fitted.head.parameters())
        print(f"{name:8} {size:10,}  {seconds:.2f}", flush=True)


if __name__ == "__main__":
    main()
