"""Fine-tuning each fold's encoders on the labels that it may see, and encoding with them."""

import logging
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
from filelock import FileLock
from safetensors.torch import save

from unifast.app.files import write_whole
from unifast.app.settings import Settings
from unifast.app.training.dataset import Dataset
from unifast.data.arrays import Ints
from unifast.data.cache import FeatureCache, digest
from unifast.data.conversation import Modality, Split
from unifast.data.errors import InputError
from unifast.data.simulation import simulate
from unifast.data.splits import Fold
from unifast.data.turns import Turns
from unifast.models.device import choose_device
from unifast.models.encoders import build_encoder
from unifast.models.encoders.examples import Examples
from unifast.models.encoders.extraction import extract
from unifast.models.encoders.torch_backend import TorchBackend

log = logging.getLogger(__name__)

_SEEN: tuple[Split, ...] = ("train", "validation")


def tune_encoders(dataset: Dataset, turns: Turns, settings: Settings) -> tuple[Turns, TorchBackend]:
    """`turns` with the tuned encoders' features, and the backend that gives those."""
    wanted = [name for name in turns.features if settings.tuning.layers.get(name)]
    tuned = {
        name: [_tuned_weights(name, dataset, fold, turns, settings) for fold in dataset.folds]
        for name in wanted
    }
    backend, features = TorchBackend(settings.training.device, tuned), dict(turns.features)
    for name in wanted:
        encoder = build_encoder(name, getattr(dataset.encoders, name), backend)
        features[name] = extract(encoder, dataset.corpus.utterances, FeatureCache()).features.values
    return replace(turns, features=features), backend


def _tuned_weights(
    name: Modality, dataset: Dataset, fold: Fold, turns: Turns, settings: Settings
) -> Path:
    """A file in the cache, so that a resumed run and a grid's other methods find it."""
    # These import transformers, which a run from cached features never needs.
    from unifast.models.encoders.networks import load_network
    from unifast.models.encoders.networks.pretrained import PretrainedNetwork
    from unifast.models.encoders.tuning import Part, tune

    rows, labels = zip(
        *(_visible(name, turns, fold, part, settings) for part in _SEEN), strict=True
    )
    encoder = build_encoder(name, getattr(dataset.encoders, name), TorchBackend())
    plan = settings.tuning.model_copy(update={"layers": {name: settings.tuning.layers[name]}})
    seen = [array.tobytes() for array in (*rows, *labels)]
    key = digest(encoder.identity, plan, settings.seed, dataset.fingerprint, seen)
    file = FeatureCache().path.with_name("tuned") / f"{key[:24]}.safetensors"
    with FileLock(file.with_suffix(".lock")):
        if file.exists():
            return file
        network = load_network(name, encoder.settings)
        if not isinstance(network, PretrainedNetwork):
            raise InputError(f"tuning.layers.{name}: {encoder.settings.name} has no weights")
        if (count := plan.layers[name]) > len(network.blocks):
            raise InputError(f"tuning.layers.{name}: the encoder runs {len(network.blocks)} layers")
        log.info("Fine-tuning the %s encoder on %d labels.", name, len(rows[0]))
        label_mask = turns.label_mask
        if label_mask is None:
            label_mask = np.ones((len(turns), len(dataset.labels)), bool)
        with TemporaryFile(dir=file.parent) as store:

            def part(own: Ints, label: Ints) -> Part:
                utterances = [dataset.corpus.utterances[row] for row in own]
                examples = Examples(encoder, utterances, np.arange(len(own)), store)
                return Part(examples, label, label_mask[own])

            weights = tune(
                network,
                network.blocks[-count:],
                part(rows[0], labels[0]),
                part(rows[1], labels[1]),
                turns.features[name][rows[0]],
                plan=plan,
                seed=settings.seed,
                device=choose_device(settings.training.device),
            )
        write_whole(file, save(weights))
    return file


def _visible(
    name: Modality, turns: Turns, fold: Fold, split: Split, settings: Settings
) -> tuple[Ints, Ints]:
    """The rows of that split that keep both this modality and a label, and those labels."""
    rows = fold[split]
    seen = simulate(turns[rows], rows, split, settings.simulate, settings.seed)
    kept = seen.labelled & seen.keeping([name]).usable
    if not kept.any() or settings.simulate.labelled_modality not in (None, name):
        raise InputError(f"tuning.layers.{name}: no {split} utterance has it and a visible label")
    return rows[kept], seen.label[kept]
