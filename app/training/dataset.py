"""From a corpus to everything that training needs: labels, folds and features."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from unifast.app.settings import Settings
from unifast.data.arrays import Ints
from unifast.data.cache import FeatureCache
from unifast.data.conversation import MODALITIES, Corpus, Modality
from unifast.data.corpora import read_corpus
from unifast.data.errors import InputError, some
from unifast.data.splits import Fold, make_folds
from unifast.data.turns import Turns, label_numbers
from unifast.models.encoders import ENCODERS
from unifast.models.encoders.features import Encoded, encode
from unifast.models.encoders.hub import pinned
from unifast.models.encoders.settings import Encoders, EncoderSettings
from unifast.models.encoders.torch_backend import TorchBackend

log = logging.getLogger(__name__)

_GAP_MARKS = {"na", "n/a", "#n/a", "<na>", "nan", "null"}  # as R, Excel, pandas and SQL write them


@dataclass(frozen=True)
class Dataset:
    corpus: Corpus
    labels: tuple[str, ...]
    folds: list[Fold]
    turns: Turns
    encoders: Encoders  # pinned to the weights that gave the features
    unreadable: list[dict[str, str]]
    notes: tuple[str, ...]

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything here that could change a result."""
        turns = self.turns
        content = sha256(repr((self.labels, tuple(turns.features))).encode())
        rows = [rows for fold in self.folds for rows in fold.values()]
        columns = (turns.present, turns.conversation, turns.speaker, turns.label)
        for array in (*turns.features.values(), *columns, *rows):
            content.update(repr(array.shape).encode())
            content.update(array.tobytes())
        return content.hexdigest()


def prepare(data: Path, settings: Settings, feature_files: Mapping[str, str | Path]) -> Dataset:
    """Whatever can be refused without encoding is refused first."""
    corpus = read_corpus(data, settings.data, feature_files)
    folds = make_folds(corpus, settings.data)
    labels = _labels(corpus, settings.data.labels)
    label = label_numbers(corpus, labels)
    for note in corpus.notes:
        log.info(note)

    wanted = [name for name in MODALITIES if name in (settings.data.modalities or MODALITIES)]
    raw: dict[Any, EncoderSettings] = {
        name: pinned(getattr(settings.encoders, name))
        for name in wanted
        if name not in corpus.features and any(turn.source(name) for turn in corpus.utterances)
    }
    for name, layers in settings.tuning.layers.items():
        if layers and name not in raw:
            raise InputError(f"tuning.layers.{name}: no encoder reads {name} in this run")
    backend = TorchBackend(settings.training.device)
    encoders = {name: ENCODERS[name](encoder, backend) for name, encoder in raw.items()}
    encoded = encode(corpus, wanted, encoders, FeatureCache())
    encoded.refuse_unreadable_modality()

    used = _trainable(encoded, [fold["train"] for fold in folds])
    required = settings.data.modalities or ()
    if lacking := [name for name in required if name not in used]:
        raise InputError(f"data.modalities: the training part of {data} has no {some(lacking)}")
    if not used:
        raise InputError(f"{data}: no training utterance has text, sound, a face or features")
    left_out = [name for name in encoded.features if name not in used]
    notes = [*encoded.notes, *(f"{name}: absent in training, so left out." for name in left_out)]
    for note in notes:
        log.info(note)

    return Dataset(
        corpus,
        labels,
        folds,
        Turns.of(corpus, {name: encoded.features[name] for name in used}, label),
        settings.encoders.model_copy(update=raw),
        encoded.unreadable,
        (*corpus.notes, *notes),
    )


def _labels(corpus: Corpus, given: tuple[str, ...] | None) -> tuple[str, ...]:
    """Held-out labels must not add a class, or they would change the model."""
    trained = (talk for talk in corpus.conversations if talk.split in (None, "train"))
    found = {turn.label: turn.place for talk in trained for turn in talk.utterances if turn.label}
    if not given and (marks := sorted(found.keys() & _GAP_MARKS)):
        raise InputError(
            f"{found[marks[0]]}: the label {marks[0]!r} may be a class or a missing label; "
            "empty such cells, or list it in data.labels"
        )
    labels = tuple(dict.fromkeys(given or corpus.labels or sorted(found)))
    if len(labels) < 2:
        raise InputError(
            f"{corpus.path}: training needs at least two different labels, "
            f"and found {some(labels) or 'none'}"
        )
    return labels


def _trainable(encoded: Encoded, training_parts: list[Ints]) -> list[Modality]:
    return [
        name
        for name, features in encoded.features.items()
        if any(features.present[rows].any() for rows in training_parts)
    ]
