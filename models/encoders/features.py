"""Each modality's features for a corpus, by the same code in training and in scoring."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from unifast.data.cache import FeatureCache
from unifast.data.conversation import Corpus, Features, Modality
from unifast.data.errors import InputError
from unifast.models.encoders import AnyEncoder
from unifast.models.encoders.extraction import Known, extract

_LISTED = 10


@dataclass(frozen=True)
class Encoded:
    features: dict[Modality, Features]
    unreadable: list[dict[str, str]]  # each with its id, modality and cause

    @property
    def notes(self) -> list[str]:
        notes = [
            f"{name}: present in {present.sum():,} of {len(present):,} utterances."
            for name, features in self.features.items()
            if not (present := features.present).all()
        ]
        if self.unreadable:
            clips = [f"\n  {c['id']} ({c['modality']}): {c['cause']}" for c in self.unreadable]
            listing = "".join(clips[:_LISTED]) + ("\n  ..." if clips[_LISTED:] else "")
            notes.append(f"Unreadable clips, treated as absent: {len(clips):,}{listing}")
        return notes

    def refuse_unreadable_modality(self) -> None:
        for name, features in self.features.items():
            causes = [clip["cause"] for clip in self.unreadable if clip["modality"] == name]
            if causes and not features.present.any():
                raise InputError(f"{name} is unreadable throughout, beginning with {causes[0]}")


def encode(
    corpus: Corpus,
    modalities: Iterable[Modality],
    encoders: Mapping[Modality, AnyEncoder],
    cache: FeatureCache | None,
    known: Known | None = None,
) -> Encoded:
    """Those of `modalities` that have an encoder or come ready-made."""
    features: dict[Modality, Features] = {}
    unreadable = []
    for name in modalities:
        if name in encoders:
            extraction = extract(encoders[name], corpus.utterances, cache, known)
            features[name] = extraction.features
            unreadable += [
                {"id": utterance, "modality": name, "cause": cause}
                for utterance, cause in extraction.unreadable.items()
            ]
        elif name in corpus.features:
            features[name] = corpus.features[name]
    return Encoded(features, unreadable)


def absent(count: int, width: int) -> Features:
    return Features(np.zeros((count, width), np.float32), np.zeros(count, bool))
