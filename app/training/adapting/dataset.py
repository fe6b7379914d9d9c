"""The data to adapt on, and the card of the model that will come of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from unifast.app.inference.screening import languages_known
from unifast.app.settings import Settings
from unifast.app.training.adapting.source import SourceModel
from unifast.app.training.dataset import Dataset, mapped_corpora, raw_modalities
from unifast.data.arrays import Mask
from unifast.data.cache import FeatureCache
from unifast.data.conversation import MODALITIES, SPLITS, Corpus, Modality
from unifast.data.errors import InputError, some
from unifast.data.joining import FeatureFiles, Paths, joined
from unifast.data.labels import relabelled, with_classes
from unifast.data.languages import languages_of
from unifast.data.notes import note
from unifast.data.splits import Fold
from unifast.data.turns import UNKNOWN, Turns, label_numbers
from unifast.models.adaptation.agreement import FEWEST_PAIRS
from unifast.models.encoders import build_encoder
from unifast.models.encoders.features import absent, encode
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.model import Card


def prepare(
    source: SourceModel, data: Paths, settings: Settings, feature_files: FeatureFiles
) -> tuple[Dataset, Card]:
    """Whatever can be refused without encoding is refused first."""
    old, spelling = source.card, settings.data.labels or source.mapped_labels(settings.data)
    corpora = mapped_corpora(data, settings.data, feature_files)
    corpora = {name: relabelled(corpus, {}, spelling) for name, corpus in corpora.items()}
    corpus = joined(corpora)
    fold = _own_splits(corpus)
    labels = source.next_labels(list(corpora.values()), corpus.only(fold["train"]), settings.data)
    label = label_numbers(corpus, labels)

    plan = _Modalities.of(source, corpora, corpus, settings)
    is_trained = ~np.isin(range(len(label)), fold["test"])
    is_labelled = is_trained & (label != UNKNOWN) & (settings.simulate.hidden_labels < 1)
    plan.teachable(plan.offered(), is_trained, is_labelled)

    backend = TorchBackend(settings.training.device, source.tuned_files(plan.inherited))
    encoders = {
        name: build_encoder(
            name, getattr(old.encoders if name in old.widths else settings.encoders, name), backend
        )
        for name in plan.raw
    }
    encoded = encode(corpus, [*plan.raw, *plan.ready], encoders, FeatureCache())
    encoded.refuse_unreadable_modality()
    found = {name: one for name, one in encoded.features.items() if one.present.any()}
    added = plan.teachable(
        {name: one.present for name, one in found.items()}, is_trained, is_labelled
    )
    for text in encoded.notes:
        note(text)
    for name in found:
        if name in added and name in old.widths:
            note(f"{name}: the model now takes these ready-made features in place of its own.")
        elif name not in (*plan.inherited, *added):
            note(f"{name}: left out, as too few utterances have it with a label or a teacher.")

    features = {
        name: found.get(name) or absent(len(label), old.widths[name])
        for name in MODALITIES
        if name in (*plan.inherited, *added)
    }
    classes = {name: one.labels or labels for name, one in corpora.items() if len(corpora) > 1}
    turns = with_classes(Turns.of(corpus, features, label), corpus, classes, labels)
    pinned: dict[Any, Any] = {name: encoders[name].settings for name in added if name in encoders}
    card = old.model_copy(
        update={
            "labels": labels,
            "widths": turns.widths,
            "external": tuple(name for name in features if name in (*plan.ready, *old.external)),
            "encoders": old.encoders.model_copy(update=pinned),
            "folds": 1,
            "heads": 1,
            "tuned": tuple(backend.tuned),
            "languages": _languages(old, corpus, is_labelled, "text" in added),
            "unsure_below": settings.unsure_below or old.unsure_below,
            "source": old,
            "inherited": tuple(plan.inherited),
        }
    )
    dataset = Dataset(corpus, labels, [fold], turns, card.encoders, encoded.unreadable, (), classes)
    return dataset, card


def _languages(old: Card, corpus: Corpus, is_labelled: Mask, is_new: bool) -> tuple[str, ...]:
    """Scoring drops words in any other, so those that labels have taught join the source's."""
    known = languages_known(old)
    if "text" in corpus.features or not (known or is_new):
        return ()
    if is_new:
        return languages_of(corpus)
    taught = languages_of(corpus.only(np.flatnonzero(is_labelled))) if is_labelled.any() else ()
    return tuple(dict.fromkeys([*known, *taught]))


def _own_splits(corpus: Corpus) -> Fold:
    """What names no split is for training."""
    named = [talk.split or "train" for talk in corpus.conversations for _ in talk.utterances]
    if "train" not in named:
        raise InputError(f"{corpus.path}: no conversation is in the train split")
    return {split: np.flatnonzero(np.equal(named, split)) for split in SPLITS}


@dataclass(frozen=True)
class _Modalities:
    corpus: Corpus
    raw: list[Modality]  # that the data has for an encoder to read
    ready: list[Modality]  # that it has as features
    inherited: list[Modality]  # that the source goes on reading, whether or not the data has them

    @classmethod
    def of(
        cls, source: SourceModel, corpora: Mapping[str, Corpus], corpus: Corpus, settings: Settings
    ) -> Self:
        old = source.card
        wanted = [name for name in MODALITIES if name in (settings.data.modalities or MODALITIES)]
        raw = raw_modalities(corpora, [name for name in wanted if name not in old.external])
        ready = [name for name in wanted if name in corpus.features]
        replaced = [
            name
            for name in ready
            if name in old.encoded or corpus.features[name].values.shape[1] != old.widths.get(name)
        ]
        inherited = [name for name in wanted if name in old.widths and name not in replaced]
        if not inherited:
            raise InputError(
                f"{corpus.path}: leaves {source.name} none of its own modalities "
                f"({some(old.widths)}) to read; train without --from"
            )
        return cls(corpus, raw, ready, inherited)

    def offered(self) -> dict[Modality, Mask]:
        """Which rows seem to have each modality, before any is encoded."""
        turns = self.corpus.utterances
        raw = {name: np.array([bool(turn.source(name)) for turn in turns]) for name in self.raw}
        return raw | {name: self.corpus.features[name].present for name in self.ready}

    def teachable(
        self, present: Mapping[Modality, Mask], is_trained: Mask, is_labelled: Mask
    ) -> list[Modality]:
        """The new modalities that labels or the source can teach. Useless data is refused."""
        is_read = np.any([rows for name, rows in present.items() if name in self.inherited], axis=0)
        count = np.sum([*present.values()], axis=0)
        paired = is_trained & is_read & (count > 1)
        if not (is_labelled & (count > 0)).any() and paired.sum() < FEWEST_PAIRS:
            has = f"only {some(present)}" if len(present) == 1 else f"{paired.sum()} of those"
            raise InputError(
                f"{self.corpus.path}: has nothing to learn from. With no labels, adapting needs "
                f"{FEWEST_PAIRS} utterances that have two modalities, one of them the model's own, "
                f"and the data has {has}. {self.corpus.why_unlabelled}".strip(" .")
            )
        return [
            name
            for name, rows in present.items()
            if name not in self.inherited
            and ((rows & is_labelled).any() or (rows & paired).sum() >= FEWEST_PAIRS)
        ]
