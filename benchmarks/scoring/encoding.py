"""Encoding part of a corpus as training does, with its shipped config and no cache.

    python benchmarks/scoring/encoding.py CORPUS CONFIG MODALITY COUNT [--features FILE.npy]

The first run writes the features to that file, and later ones compare theirs with it.
"""

import os

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # as the command line does

from argparse import ArgumentParser
from pathlib import Path
from time import perf_counter, process_time

import numpy as np

from unifast.app.settings import load_settings
from unifast.data.corpora import read_corpus
from unifast.models.encoders import ENCODERS
from unifast.models.encoders.extraction import extract
from unifast.models.encoders.hub import pinned
from unifast.models.encoders.torch_backend import TorchBackend


def main():
    parser = ArgumentParser(description=__doc__)
    for name, kind in (("corpus", Path), ("config", str), ("modality", str), ("count", int)):
        parser.add_argument(name, type=kind)
    parser.add_argument("--features", type=Path)
    options = parser.parse_args()
    turns = read_corpus(options.corpus).utterances
    turns = turns[:: len(turns) // options.count][: options.count]
    settings = pinned(getattr(load_settings(options.config).encoders, options.modality))
    encoder = ENCODERS[options.modality](settings, TorchBackend("cpu"))
    extract(encoder, turns[:4])

    began, used = perf_counter(), process_time()
    features = extract(encoder, turns).features.values
    print(
        f"{settings.name}: {perf_counter() - began:.1f} s, {process_time() - used:.1f} CPU-seconds"
    )
    if options.features and options.features.exists():
        before = np.load(options.features)
        error = np.sqrt(np.square((features - before) / before.std(0)).mean())
        print(f"  features differ by {error:.1%} of their standard deviation")
    elif options.features:
        np.save(options.features, features)


if __name__ == "__main__":
    main()
