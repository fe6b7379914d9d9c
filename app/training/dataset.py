"""From corpora to everything that training needs: labels, folds and features."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np

from unifast.app.settings import Settings
from unifast.data.arrays import Ints
from unifast.data.cache import FeatureCache
from unifast.data.conversation import MODALITIES, Corpus, Modality
from unifast.data.errors import InputError, some
from unifast.data.joining import FeatureFiles, Paths, joined, named_corpora
from unifast.data.labels import Classes, labelled, relabelled, with_classes
from unifast.data.notes import collecting_notes
from unifast.data.settings import DataSettings
from unifast.data.splits import Fold, joint_folds
from unifast.data.turns import Turns, label_numbers
from unifast.models.encoders import build_encoder
from unifast.models.encoders.features import Encoded, encode
from unifast.models.encoders.settings import Encoders
from unifast.models.encoders.torch_backend import TorchBackend

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus  # all the corpora, joined
    labels: tuple[str, ...]
    folds: list[Fold]
    turns: Turns
    encoders: Encoders  # pinned to the weights that gave the features
    unreadable: list[dict[str, str]]
    notes: tuple[str, ...]
    classes: Classes

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything here that could change a result."""
        turns = self.turns
        content = sha256(repr((self.labels, tuple(turns.features))).encode())
        rows = [rows for fold in self.folds for rows in fold.values()]
        for array in (*turns.features.values(), *turns.columns.values(), *rows):
            content.update(repr(array.shape).encode())
            content.update(np.ascontiguousarray(array).data)
        return content.hexdigest()


def prepare(data: Paths, settings: Settings, feature_files: FeatureFiles) -> Dataset:
    """Whatever can be refused without encoding is refused first."""
    with collecting_notes() as notes:
        corpora = mapped_corpora(data, settings.data, feature_files)
        folds = joint_folds(list(corpora.values()), settings.data)
        corpora, labels, classes = labelled(corpora, folds, settings.data.labels)
        corpus = joined(corpora)
        label = label_numbers(corpus, labels)

        wanted = [name for name in MODALITIES if name in (settings.data.modalities or MODALITIES)]
        raw = raw_modalities(corpora, wanted)
        _check_modalities(corpus, folds, raw, settings)
        backend = TorchBackend(settings.training.device)
        encoders = {
            name: build_encoder(name, getattr(settings.encoders, name), backend) for name in raw
        }
        encoded = encode(corpus, wanted, encoders, FeatureCache())
        encoded.refuse_unreadable_modality()

    used = _trainable(encoded, [fold["train"] for fold in folds])
    _refuse_lacking(corpus, used, settings)
    left_out = [name for name in encoded.features if name not in used]
    notes += [*encoded.notes, *(f"{name}: absent in training, so left out." for name in left_out)]
    for note in (*corpus.notes, *notes):
        log.info(note)

    turns = Turns.of(corpus, {name: encoded.features[name] for name in used}, label)
    pinned: dict[Any, Any] = {name: encoder.settings for name, encoder in encoders.items()}
    return Dataset(
        corpus,
        labels,
        folds,
        with_classes(turns, corpus, classes, labels),
        settings.encoders.model_copy(update=pinned),
        encoded.unreadable,
        (*corpus.notes, *notes),
        classes,
    )


def mapped_corpora(
    data: Paths, settings: DataSettings, feature_files: FeatureFiles
) -> dict[str, Corpus]:
    corpora = named_corpora(data, settings, feature_files)
    return {name: relabelled(corpus, settings.label_map) for name, corpus in corpora.items()}


def raw_modalities(corpora: Mapping[str, Corpus], wanted: Iterable[Modality]) -> list[Modality]:
    """Those that an encoder has to read. No modality is raw in one corpus and ready in another."""
    found = []
    for name in wanted:
        ready = [one.features[name] for one in corpora.values() if name in one.features]
        raw = [
            one
            for one in corpora.values()
            if name not in one.features and any(turn.source(name) for turn in one.utterances)
        ]
        if raw and ready:
            raise InputError(
                f"{raw[0].path}: its {name} needs an encoder, whose features would not be those "
                f"of {ready[0].origin}; give both ready-made, or leave {name} out of "
                "data.modalities"
            )
        if raw:
            found.append(name)
    return found


def _check_modalities(
    corpus: Corpus, folds: list[Fold], raw: list[Modality], settings: Settings
) -> None:
    if settings.simulate.hidden_labels == 1:
        raise InputError("simulate.hidden_labels: only adapting a model can do with no labels")
    for name, layers in settings.tuning.layers.items():
        if layers and name not in raw:
            raise InputError(f"tuning.layers.{name}: no encoder reads {name} in this run")
    if settings.tuning.layers.get("audio") and settings.encoders.audio.levelled:
        raise InputError("tuning.layers.audio: cannot be used with encoders.audio.levelled")
    trained = [corpus.utterances[row] for fold in folds for row in fold["train"]]
    offered = [name for name in raw if any(turn.source(name) for turn in trained)]
    _refuse_lacking(corpus, [*offered, *corpus.features], settings)


def _refuse_lacking(corpus: Corpus, found: list[Modality], settings: Settings) -> None:
    if lacking := [name for name in settings.data.modalities or () if name not in found]:
        raise InputError(
            f"data.modalities: the training part of {corpus.path} has no {some(lacking)}"
        )
    if not found:
        raise InputError(
            f"{corpus.path}: no training utterance has text, sound, a face or features"
        )


def _trainable(encoded: Encoded, training_parts: list[Ints]) -> list[Modality]:
    return [
        name
        for name, features in encoded.features.items()
        if any(features.present[rows].any() for rows in training_parts)
    ]
