"""`unifast evaluate`: a model's scores on labelled data that it was not trained on."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from unifast.app.evaluation.metrics import Metrics, Predictions, measure
from unifast.app.inference.loading import model_folder
from unifast.app.inference.scorer import Scorer
from unifast.app.origin import TRAINED, Origin, contents_of, recognised
from unifast.app.run_folder import SETTINGS, read_origin
from unifast.app.settings import Settings, load_settings, parse_overrides
from unifast.data.arrays import Ints
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Corpus, Modality
from unifast.data.errors import InputError, some
from unifast.data.joining import FeatureFiles, Paths, joined, named_corpora
from unifast.data.labels import Classes, relabelled, with_classes, without_untaught
from unifast.data.notes import collecting_notes, note
from unifast.data.settings import DataSettings, Section
from unifast.data.simulation import simulate
from unifast.data.turns import label_numbers
from unifast.models.model import Card

log = logging.getLogger(__name__)

_READING_KEYS = ("columns", "label_map", "iemocap_classes", "iemocap_context")


def evaluate(
    run: str | Path,
    data: Paths | None = None,
    feature_files: FeatureFiles | None = None,
    modalities: Sequence[str] | None = None,
    *,
    overrides: Iterable[str] = (),
    device: str | None = None,
    head: str | None = None,
) -> Metrics:
    """`run` may be "starter". With no `data`, the run's own test, its simulation included."""
    folder, files = model_folder(run), dict(feature_files or {})
    origin = read_origin(folder)
    # Validating the defaults would import torch, which an export does without.
    settings = load_settings(folder / SETTINGS) if origin else Settings.model_construct()
    reading = _overridden(settings.data, overrides)
    if is_own := not data:
        if origin is None:
            raise InputError(f"{run}: does not record its data, so name the DATA to evaluate on")
        data, files = origin.paths, {**origin.feature_files, **files}

    with collecting_notes() as notes:
        corpora = _read(data or (), reading, files, settings.data)
        device = device or ("cpu" if settings.training.device == "cpu" else "auto")
        scorer = Scorer.load(folder, device, head=head, as_trained=True)
        card, used = scorer.card, _chosen(scorer.card, modalities)
        corpora = {
            name: relabelled(one, reading.label_map, card.labels) for name, one in corpora.items()
        }
        corpus = joined(corpora)
        parts = _held_out(corpus, card, origin, settings.data, is_own=is_own)
        if is_own:
            corpus = without_untaught(corpus, card.labels)
        rows = np.sort(np.concatenate(list(parts.values())))
        tested = corpus.only(rows)
        label = label_numbers(tested, card.labels)
        if not any(turn.label for turn in tested.utterances):
            fault = f"{corpus.path}: none of the utterances to evaluate on has a label"
            raise InputError(f"{fault}. {corpus.why_unlabelled}".strip(" ."))
        classes = origin.classes if origin and is_own else _fixed_classes(corpora, card)
        turns, lacking = scorer.turns_of(tested, used, FeatureCache())

    turns = with_classes(replace(turns, label=label), tested, classes, card.labels)
    if is_own:
        turns = simulate(turns, rows, "test", settings.simulate, settings.seed)
    scored = []
    for fold, fold_rows in parts.items():
        part = turns[np.searchsorted(rows, fold_rows)]
        scored.append((fold_rows, part, scorer.model.probabilities(part, fold)))
    metrics = measure(Predictions.pooled(scored), card.labels, corpus) or {}
    notes = [*corpus.notes, *notes, *lacking]
    for text in (f"Ran on {scorer.runtime.description}.", *notes):
        log.info(text)
    ran_on = scorer.runtime.description
    return metrics | {"labels": card.labels, "modalities": used, "device": ran_on, "notes": notes}


class _Reading(Section):
    data: DataSettings


def _overridden(settings: DataSettings, overrides: Iterable[str]) -> DataSettings:
    """A mapping takes the place of the run's, which was written for other data."""
    content, keys = settings.model_dump(), [f"data.{key}" for key in _READING_KEYS]
    for key, value in parse_overrides(overrides).items():
        section, *rest = key.split(".", 2)
        if not rest or f"{section}.{rest[0]}" not in keys:
            raise InputError(f"--set {key}: evaluating takes only {', '.join(keys)}")
        old = content[rest[0]]
        content[rest[0]] = old | {rest[1]: value} if rest[1:] and isinstance(old, dict) else value
    return _Reading.of({"data": content}, "--set").data


def _read(
    data: Paths, reading: DataSettings, files: FeatureFiles, trained: DataSettings
) -> dict[str, Corpus]:
    """Other data may have the columns that the run's had, or the usual ones."""
    try:
        return named_corpora(data, reading, files)
    except InputError:
        if reading.columns and reading.columns == trained.columns:
            with suppress(InputError):
                return named_corpora(data, reading.model_copy(update={"columns": {}}), files)
        raise


def _chosen(card: Card, modalities: Sequence[str] | None) -> list[Modality]:
    if unknown := [name for name in modalities or () if name not in card.widths]:
        raise InputError(f"--modalities: the model has {some(card.widths)}, not {unknown[0]}")
    return [name for name in card.widths if not modalities or name in modalities]


def _fixed_classes(corpora: dict[str, Corpus], card: Card) -> Classes:
    """A manifest's own labels are test labels, so only a published corpus narrows the choice."""
    classes = {name: corpus.labels or card.labels for name, corpus in corpora.items()}
    for name, own in classes.items():
        if lacking := [label for label in card.labels if label not in own]:
            note(f"{name} has no {some(lacking, 10)}, so the model chose among its other labels.")
    return classes


def _held_out(
    corpus: Corpus, card: Card, origin: Origin | None, settings: DataSettings, *, is_own: bool
) -> dict[int | None, Ints]:
    """The rows to score, by the fold that tested them; under None, those new to every fold."""
    have_test = {talk.corpus for talk in corpus.conversations if talk.split == "test"}
    wanted = [
        talk.split == "test" or talk.corpus not in have_test
        for talk in corpus.conversations
        for _ in talk.utterances
    ]
    if origin is None:
        note("The model does not record the utterances that it learnt from, so none is left out.")
        return {None: np.flatnonzero(wanted)}

    contents = contents_of(corpus, card.widths)
    origin = origin.migrated(corpus, card.widths, settings)
    parts: dict[int | None, list[int]] = {}
    trained_on = 0
    for row, use in enumerate(recognised(corpus, contents, origin, is_own=is_own)):
        if use == TRAINED:
            trained_on += wanted[row]
        elif use is not None or wanted[row]:
            parts.setdefault(use, []).append(row)
    if not parts:
        raise InputError(f"{corpus.path}: the model trained or validated on all of it")
    if trained_on and not is_own:
        note(f"Left out {trained_on:,} utterances that the model trained or validated on.")
    return {fold: np.array(rows) for fold, rows in parts.items()}
