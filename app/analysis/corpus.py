"""Views of a corpus, through the feature cache. Its test split is never read."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unifast.app.analysis.views import Views, as_labels
from unifast.app.settings import Settings
from unifast.data.array_files import read_array_file
from unifast.data.cache import FeatureCache
from unifast.data.conversation import MODALITIES, Corpus, Features, Modality
from unifast.data.corpora import read_corpus
from unifast.data.errors import InputError
from unifast.data.labels import refuse_non_classes, relabelled
from unifast.data.splits import make_folds
from unifast.models.encoders import build_encoder
from unifast.models.encoders.features import encode
from unifast.models.encoders.hub import depth_of, pinned
from unifast.models.encoders.settings import PROSODY
from unifast.models.encoders.torch_backend import TorchBackend

log = logging.getLogger(__name__)

FIELDS = ("label", "speaker")


def views_of_corpus(
    data: Path,
    settings: Settings,
    encoders: Sequence[str] = (),
    feature_files: Mapping[str, str | Path] | None = None,
    labels: Sequence[str] = ("label",),
    *,
    by_layer: bool = False,
) -> Views:
    """The training and validation utterances that have every view and every label.

    Each of `encoders` is MODALITY=NAME or MODALITY=NAME@2,4. With none, the settings' own are
    used. Each of `labels` is one of `FIELDS`, or a file. `by_layer` makes each layer a view.
    """
    corpus = relabelled(read_corpus(data, settings.data, feature_files), settings.data.label_map)
    fold = make_folds(corpus, settings.data)[0]
    rows = np.sort(np.concatenate([fold["train"], fold["validation"]]))
    corpus = corpus.only(rows)
    if "label" in labels and not settings.data.labels:
        refuse_non_classes(corpus, {turn.label for turn in corpus.utterances if turn.label})
    for note in corpus.notes:
        log.info(note)
    tasks = {Path(name).name: _labels(corpus, name) for name in labels}
    raw = [name for name in MODALITIES if any(turn.source(name) for turn in corpus.utterances)]
    wanted = settings.data.modalities or MODALITIES
    chosen = [_parsed(option, raw, settings) for option in encoders] or [
        (name, settings) for name in raw if name in wanted and name not in corpus.features
    ]
    views = {
        title: features
        for name, own in chosen
        for title, features in _encoded(corpus, name, own, by_layer)
    }
    views |= {f"{name} ({Path(one.origin).name})": one for name, one in corpus.features.items()}

    masks = [*(view.present for view in views.values()), *(task != "" for task in tasks.values())]
    kept = np.all(masks, axis=0)
    if not kept.any():
        raise InputError(f"{data}: no utterance outside the test has every view and label")
    if not kept.all():
        log.info("Left out %d utterances that lack a view or a label.", (~kept).sum())
    return Views.of(
        {name: view.values[kept] for name, view in views.items()},
        {name: task[kept] for name, task in tasks.items()},
        np.isin(rows, fold["train"])[kept],
    )


def _parsed(option: str, raw: Sequence[Modality], settings: Settings) -> tuple[Modality, Settings]:
    modality, _, encoder = option.partition("=")
    name, _, layers = encoder.partition("@")
    if not name or modality not in MODALITIES:
        raise InputError(f"--encoder {option}: expected MODALITY=NAME, or MODALITY=NAME@2,4")
    if modality not in raw:
        raise InputError(f"--encoder {option}: the data has no {modality} to encode")
    own = {"name": name, "revision": None, "layers": layers.split(",") if layers else None}
    return modality, settings.changed({f"encoders.{modality}": own}, f"--encoder {option}")


def _encoded(
    corpus: Corpus, modality: Modality, settings: Settings, by_layer: bool
) -> Iterator[tuple[str, Features]]:
    own = pinned(getattr(settings.encoders, modality))
    title, layers = f"{modality} ({Path(own.name).name})", sorted({*(own.layers or ())})
    if by_layer and not layers and own.name != PROSODY:
        layers = list(range(1, depth_of(own) + 1))
        own = own.model_copy(update={"layers": tuple(layers)})
    encoder = build_encoder(modality, own, TorchBackend(settings.training.device))
    encoded = encode(corpus, [modality], {modality: encoder}, FeatureCache())
    encoded.refuse_unreadable_modality()
    whole = encoded.features[modality]
    if by_layer and layers:
        for layer, values in zip(layers, np.hsplit(whole.values, len(layers)), strict=True):
            yield f"{title} layer {layer}", Features(values, whole.present)
    else:
        yield title + (f" layer {'+'.join(map(str, layers))}" if layers else ""), whole


def _labels(corpus: Corpus, name: str) -> NDArray[Any]:
    """Each utterance's class as text, which is empty where it has none."""
    if name in FIELDS:
        return np.array([getattr(turn, name) or "" for turn in corpus.utterances])
    file = read_array_file(Path(name), needs_ids=True)
    rows = file.rows_of([turn.id for turn in corpus.utterances])
    return np.where(rows >= 0, as_labels(file.values, name)[rows], "")
