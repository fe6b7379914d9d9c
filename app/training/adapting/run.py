"""Fitting the adapted model, and the held-out fits that measure it."""

import logging
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from unifast.app.origin import TRAINED, Content, Origin, contents_of, recognised
from unifast.app.settings import Settings
from unifast.app.training.adapting.dataset import prepare
from unifast.app.training.adapting.source import SourceModel
from unifast.app.training.dataset import Dataset
from unifast.app.training.outcome import Outcome, trained_on
from unifast.app.training.report import Source
from unifast.app.training.trial import FoldModel, Trial
from unifast.data.arrays import Floats, Ints
from unifast.data.conversation import Features, Modality
from unifast.data.datamodule import ConversationDataModule
from unifast.data.errors import some
from unifast.data.joining import FeatureFiles, Paths
from unifast.data.notes import collecting_notes, note
from unifast.data.progress import progress
from unifast.data.splits import Fold, even_parts
from unifast.data.turns import Turns
from unifast.models.adaptation.building import adapted_head
from unifast.models.adaptation.fitting import fit_correction
from unifast.models.adaptation.head import AdaptedHead
from unifast.models.encoders.features import absent
from unifast.models.encoders.torch_backend import TorchBackend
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
    with collecting_notes() as notes:
        _note_unused(source.card, settings)
        dataset, card = prepare(source, data, settings, feature_files)
        turns, inherited = dataset.turns, source.trained_contents(dataset.corpus)
        whole, folds = _divided(dataset, _known(dataset, inherited), settings)
        translation = source.translation(card.labels, settings.data)

        with progress("adapting", len(folds) + 1, unit="fit") as advance:
            saved = _fit(source, card, translation, turns, whole, settings)
            if untaught := _untaught(saved, card):
                note(f"{some(untaught)}: left out, as nothing taught it.")
                card, turns = _without(untaught, card, turns)
                saved = _fit(source, card, translation, turns, whole, settings)
            advance(1)
            models = []
            with collecting_notes():  # only those on the saved model matter
                for fold in folds:
                    models.append(_fit(source, card, translation, turns, fold, settings))
                    advance(1)
        if folds:
            note(
                "The data has no splits, so the report is on utterances held out from other fits. "
                "The saved model has learnt from them all."
            )

    notes = [*dataset.corpus.notes, *notes]
    for text in notes:
        log.info(text)
    dataset = replace(dataset, turns=turns, folds=folds or [whole], notes=tuple(notes))
    backend = TorchBackend(settings.training.device, source.tuned_files(card.inherited))
    trial = Trial(dataset, turns, settings, backend, models or [saved])
    card = card.model_copy(update={"trained_on": {"from": source.name, **trained_on(trial)}})
    before = _before(source, card, translation, turns)
    return Outcome(trial, card, [saved.final], [whole], before, inherited)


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


def _known(dataset: Dataset, inherited: list[Content]) -> Ints:
    """The rows that the source has learnt from, on which no score would be fair."""
    origin = Origin(paths=[], feature_files={}, folds=[], inherited=inherited)
    contents = contents_of(dataset.corpus, dataset.turns.features)
    rows = np.flatnonzero([use == TRAINED for use in recognised(dataset.corpus, contents, origin)])
    if len(rows):
        note(
            f"The source has learnt from {len(rows):,} of these utterances, so none of those is "
            "scored. To score them too, adapt a model that has not seen them."
        )
    return rows


def _divided(dataset: Dataset, known: Ints, settings: Settings) -> tuple[Fold, list[Fold]]:
    """How the saved model divides the data, and the folds that measure it if it holds none out."""
    (own,) = dataset.folds
    if len(own["train"]) == len(dataset.turns):
        return own, _held_out(dataset.turns, known, settings)
    return {
        "train": np.union1d(own["train"], np.intersect1d(own["validation"], known)),
        "validation": np.setdiff1d(own["validation"], known),
        "test": np.setdiff1d(own["test"], known),
    }, []


def _held_out(turns: Turns, known: Ints, settings: Settings) -> list[Fold]:
    """Folds to measure by. With too few labels, one that only shows how the answers move."""
    rows = np.arange(len(turns))
    if not len(new := np.setdiff1d(rows, known)):
        return []
    labels, count = turns.labelled[new].sum(), settings.data.folds or _FOLDS
    parts = [new[part] for part in even_parts(turns.conversation[new], turns.speaker[new], count)]
    if labels < _FEWEST_SCORED:
        parts = [parts[0][~turns.labelled[parts[0]]]]
    elif labels > _MOST_CROSS_VALIDATED and not settings.data.folds:
        parts = parts[:1]
    return [
        {"train": np.setdiff1d(rows, test), "validation": rows[:0], "test": test}
        for test in parts
        if 0 < len(test) < len(rows)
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


def _untaught(model: FoldModel, card: Card) -> list[Modality]:
    """New modalities whose branch would give one answer to everything."""
    (head,) = model.final.members
    assert isinstance(head, AdaptedHead)
    branches = zip(card.widths, head.correction.weights, strict=True)
    return [name for name, weight in branches if name not in card.inherited and not weight.any()]


def _without(names: Collection[Modality], card: Card, turns: Turns) -> tuple[Card, Turns]:
    turns = turns.only([name for name in turns.features if name not in names])
    external = tuple(name for name in card.external if name not in names)
    return card.model_copy(update={"widths": turns.widths, "external": external}), turns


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
