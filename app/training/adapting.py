"""`unifast train --from`: from a model and data with few labels or none, to an adapted model."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from unifast.app.settings import Settings
from unifast.app.training.dataset import Dataset, mapped_corpora, raw_modalities
from unifast.app.training.outcome import Outcome, trained_on
from unifast.app.training.report import Source
from unifast.app.training.source import SourceModel
from unifast.app.training.trial import FoldModel, Trial
from unifast.data.arrays import Floats, Mask
from unifast.data.cache import FeatureCache
from unifast.data.conversation import MODALITIES, Corpus, Features, Modality
from unifast.data.datamodule import ConversationDataModule
from unifast.data.errors import InputError, some
from unifast.data.joining import FeatureFiles, Paths, joined
from unifast.data.labels import classes_of, refuse_non_classes, relabelled, with_classes
from unifast.data.notes import collecting_notes, note
from unifast.data.progress import progress
from unifast.data.splits import Fold, even_parts
from unifast.data.turns import Turns, label_numbers
from unifast.models.adaptation.agreement import FEWEST_PAIRS
from unifast.models.adaptation.building import adapted_head
from unifast.models.adaptation.fitting import fit_correction
from unifast.models.encoders import build_encoder
from unifast.models.encoders.features import absent, encode
from unifast.models.encoders.torch_backend import TorchBackend
from unifast.models.folder import tuned_files
from unifast.models.fusion.ensemble import Ensemble
from unifast.models.model import Card, Model

log = logging.getLogger(__name__)

_FOLDS = 5
_FEWEST_SCORED = 10  # labels; a score on fewer says nothing
_MOST_CROSS_VALIDATED = 2000  # labels; with more, one fold measures well enough


def adapt(
    source: SourceModel, data: Paths, settings: Settings, feature_files: FeatureFiles
) -> Outcome:
    """Data with no splits of its own is cross-validated, and the saved model learns from it all."""
    backend = TorchBackend(settings.training.device, tuned_files(source.folder, source.card))
    with collecting_notes() as notes:
        _note_unused(source.card, settings)
        dataset, card = _prepare(
            source, mapped_corpora(data, settings.data, feature_files), settings, backend
        )
        backend.tuned = {name: backend.tuned[name] for name in card.tuned}
        turns, (whole,) = dataset.turns, dataset.folds
        folds = [] if len(whole["train"]) < len(turns) else _held_out(turns, settings)
        translation = source.translation(card.labels, settings.data)

        with progress("adapting", len(folds) + 1, unit="fit") as advance:
            models = []
            with collecting_notes():  # only those on the saved model matter
                for fold in folds:
                    models.append(_fit(source, card, translation, turns, fold, settings))
                    advance(1)
            saved = _fit(source, card, translation, turns, whole, settings)
            advance(1)
        if folds:
            note(
                "The data has no splits, so the report is on utterances held out from other fits. "
                "The saved model has learnt from them all."
            )

    notes = [*dataset.corpus.notes, *notes]
    for text in notes:
        log.info(text)
    dataset = replace(dataset, folds=folds or [whole], notes=tuple(notes))
    trial = Trial(dataset, turns, settings, backend, models or [saved])
    card = card.model_copy(update={"trained_on": {"from": source.name, **trained_on(trial)}})
    before = _before(source, card, translation, turns)
    return Outcome(trial, card, [saved.final], [whole], before, source.trained_contents())


def _note_unused(card: Card, settings: Settings) -> None:
    usual = Settings().changed({"training.device": settings.training.device})
    unused = [
        key for key in ("fusion", "training", "tuning") if vars(settings)[key] != vars(usual)[key]
    ]
    unused += [
        f"encoders.{name}"
        for name in card.widths
        if vars(settings.encoders)[name] not in (vars(one.encoders)[name] for one in (usual, card))
    ]
    if unused:
        note(f"Adapting keeps the model's encoders and heads, so it ignores {some(unused, 6)}.")


def _prepare(
    source: SourceModel, corpora: Mapping[str, Corpus], settings: Settings, backend: TorchBackend
) -> tuple[Dataset, Card]:
    """Whatever can be refused without encoding is refused first."""
    old, given = source.card, settings.data.labels
    spelling = given or source.mapped_labels(settings.data)
    corpora = {name: relabelled(corpus, {}, spelling) for name, corpus in corpora.items()}
    corpus = joined(corpora)
    split = np.array(
        [talk.split or "train" for talk in corpus.conversations for _ in talk.utterances]
    )
    fold: Fold = {name: np.flatnonzero(split == name) for name in ("train", "validation", "test")}
    if not len(fold["train"]):
        raise InputError(f"{corpus.path}: no conversation is in the train split")

    fixed = [label for one in corpora.values() for label in one.labels]
    found = list(dict.fromkeys([*fixed, *classes_of(corpus, fold["train"])]))
    if not given:
        refuse_non_classes(corpus, {*found} - {*spelling})
    labels = source.next_labels(list(corpora.values()), found, settings.data)
    label = label_numbers(corpus, labels)

    wanted = [name for name in MODALITIES if name in (settings.data.modalities or MODALITIES)]
    computed = [name for name in wanted if name not in old.external]
    raw = raw_modalities(corpora, computed)
    ready = {name: corpus.features[name] for name in wanted if name in corpus.features}
    replaced = [
        name
        for name, one in ready.items()
        if name in old.encoded or old.widths.get(name) not in (None, one.values.shape[1])
    ]
    inherited = [name for name in wanted if name in old.widths and name not in replaced]
    if not inherited:
        raise InputError(
            f"{corpus.path}: leaves {source.name} none of its modalities ({some(old.widths)}) "
            "to read; train without --from"
        )
    offered = {name: one.present for name, one in ready.items()} | {
        name: np.array([bool(turn.source(name)) for turn in corpus.utterances]) for name in raw
    }
    is_taught = (split != "test") & (label >= 0) & (settings.simulate.hidden_labels < 1)
    _teachable(corpus, offered, inherited, split != "test", is_taught)

    encoders = {
        name: build_encoder(
            name, getattr((old if name in inherited else settings).encoders, name), backend
        )
        for name in raw
    }
    encoded = encode(corpus, [*raw, *ready], encoders, FeatureCache())
    encoded.refuse_unreadable_modality()
    present = {name: one.present for name, one in encoded.features.items()}
    added = _teachable(corpus, present, inherited, split != "test", is_taught)
    for text in encoded.notes:
        note(text)
    for name in present.keys() - {*inherited, *added}:
        note(f"{name}: left out, as too few utterances have it with a label or another modality.")
    for name in replaced:
        note(f"{name}: the model now takes ready-made features in place of its own.")

    features = {
        name: encoded.features[name]
        if name in present and present[name].any()
        else absent(len(label), old.widths[name])
        for name in MODALITIES
        if name in (*inherited, *added)
    }
    turns = Turns.of(corpus, features, label)
    classes = (
        {name: one.labels or labels for name, one in corpora.items()} if len(corpora) > 1 else {}
    )
    pinned: dict[Any, Any] = {name: encoders[name].settings for name in added if name in raw}
    card = old.model_copy(
        update={
            "labels": labels,
            "widths": turns.widths,
            "external": tuple(name for name in features if name in (*ready, *old.external)),
            "encoders": old.encoders.model_copy(update=pinned),
            "folds": 1,
            "heads": 1,
            "tuned": tuple(name for name in old.tuned if name in inherited),
            "source": old,
            "inherited": tuple(inherited),
        }
    )
    turns = with_classes(turns, corpus, classes, labels)
    dataset = Dataset(corpus, labels, [fold], turns, card.encoders, encoded.unreadable, (), classes)
    return dataset, card


def _teachable(
    corpus: Corpus,
    present: Mapping[Modality, Mask],
    inherited: Sequence[Modality],
    is_trained: Mask,
    is_labelled: Mask,
) -> list[Modality]:
    """The new modalities that labels, or one that the source reads, can teach."""
    is_read = np.any([rows for name, rows in present.items() if name in inherited], axis=0)
    count = np.sum([*present.values()], axis=0)
    paired = is_trained & is_read & (count > 1)
    if not (is_labelled & (count > 0)).any() and paired.sum() < FEWEST_PAIRS:
        has = f"only {some(present)}" if len(present) == 1 else f"{paired.sum()} such utterances"
        raise InputError(
            f"{corpus.path}: has nothing to learn from. With no labels, adapting needs "
            f"{FEWEST_PAIRS} utterances that have two modalities, one of them the model's, and the "
            f"data has {has}. {corpus.why_unlabelled}".strip(" .")
        )
    return [
        name
        for name, rows in present.items()
        if name not in inherited
        and ((rows & is_labelled).any() or (rows & paired).sum() >= FEWEST_PAIRS)
    ]


def _held_out(turns: Turns, settings: Settings) -> list[Fold]:
    """Folds to measure by. With too few labels, one that only shows how the answers move."""
    rows, labels = np.arange(len(turns)), turns.labelled.sum()
    parts = even_parts(turns.conversation, turns.speaker, settings.data.folds or _FOLDS)
    if labels < _FEWEST_SCORED:
        parts = [parts[0][~turns.labelled[parts[0]]]]
    elif labels > _MOST_CROSS_VALIDATED and not settings.data.folds:
        parts = parts[:1]
    return [
        {"train": np.setdiff1d(rows, test), "validation": rows[:0], "test": test}
        for test in parts
        if len(test)
    ]


def _fit(
    source: SourceModel,
    card: Card,
    translation: Floats,
    turns: Turns,
    fold: Fold,
    settings: Settings,
) -> FoldModel:
    """The final head learns from the validation rows too, as labels are too few to spare."""
    data = ConversationDataModule(turns, fold, settings.simulate, settings.seed, len(turns))
    parts = [data.train, *([data.train + data.validation] if len(data.validation) else [])]
    heads = []
    for train in parts:
        head = adapted_head(card, source.heads)
        found = fit_correction(head, translation, train, settings.objective, settings.adapting)
        heads.append(Ensemble([head]))
    seen = {
        "train_utterances": len(data.train),
        "visible_train_labels": int(data.train.labelled.sum()),
        "visible_validation_labels": int(data.validation.labelled.sum()),
    }
    return FoldModel(heads[0], heads[-1], [found | seen], [])


def _before(source: SourceModel, card: Card, translation: Floats, turns: Turns) -> Source | None:
    """The source's own answers, unless it has none of the new labels."""
    if not translation.any():
        return None
    present = dict(zip(turns.features, turns.present.T, strict=True))
    features = {
        name: Features(turns.features[name], present[name])
        if name in card.inherited
        else absent(len(turns), width)
        for name, width in source.card.widths.items()
    }
    own = replace(
        turns,
        features={name: one.values for name, one in features.items()},
        present=np.stack([one.present for one in features.values()], axis=1),
    )
    model = Model(source.card, [fold.logits for fold in source.heads])
    translated = model.probabilities(own).clip(1e-30) @ translation
    return Source(source.name, translated / translated.sum(axis=1, keepdims=True))
