"""`unifast evaluate`: a finished run's scores on labelled data that it was not trained on."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from unifast.app.evaluation.metrics import Metrics, Predictions, measure
from unifast.app.inference.scorer import Scorer
from unifast.app.run_folder import SETTINGS, Origin, read_origin, utterance_keys
from unifast.app.settings import Settings, load_settings
from unifast.data.arrays import Ints
from unifast.data.cache import FeatureCache
from unifast.data.conversation import Corpus
from unifast.data.corpora import read_corpus
from unifast.data.errors import InputError, some
from unifast.data.simulation import simulate
from unifast.data.turns import label_numbers

log = logging.getLogger(__name__)


def evaluate(
    run: Path,
    data: Path | None = None,
    feature_files: Mapping[str, str | Path] | None = None,
    modalities: Sequence[str] | None = None,
) -> Metrics:
    """With no `data`, the run's own test, its simulation included."""
    scorer, origin = Scorer.load(run), read_origin(run)
    settings = load_settings(run / SETTINGS) if origin else Settings()
    if unknown := [name for name in modalities or () if name not in scorer.card.widths]:
        raise InputError(
            f"--modalities: the model has {some(scorer.card.widths)}, not {unknown[0]}"
        )
    used = [name for name in scorer.card.widths if not modalities or name in modalities]

    if data:
        corpus = read_corpus(data, settings.data, feature_files)
    elif origin:
        files = {**origin.feature_files, **(feature_files or {})}
        corpus = read_corpus(origin.path, settings.data, files)
    else:
        raise InputError(f"{run}: does not record its data, so name the DATA to evaluate on")

    if not origin:
        log.warning("%s does not record what it was trained on, so nothing is left out.", run)
    parts = _held_out(corpus, origin)
    rows = np.sort(np.concatenate(list(parts.values())))
    tested = corpus.only(rows)
    label = label_numbers(tested, scorer.card.labels)
    turns, notes = scorer.turns_of(tested, used, FeatureCache())
    turns = replace(turns, label=label)
    if not data:
        turns = simulate(turns, rows, "test", settings.simulate, settings.seed)

    scored = []
    for fold, fold_rows in parts.items():
        part = turns[np.searchsorted(rows, fold_rows)]
        scored.append((fold_rows, part, scorer.model.probabilities(part, fold)))
    metrics = measure(Predictions.pooled(scored), scorer.card.labels, corpus)
    if metrics is None:
        raise InputError(f"{corpus.path}: none of the utterances to evaluate on has a label")
    return metrics | {"labels": scorer.card.labels, "modalities": used, "notes": notes}


def _held_out(corpus: Corpus, origin: Origin | None) -> dict[int | None, Ints]:
    """The rows to score, by the fold that tested them; under None, those new to every fold."""
    has_test = any(talk.split == "test" for talk in corpus.conversations)
    wanted = [
        talk.split == "test" or not has_test
        for talk in corpus.conversations
        for _ in talk.utterances
    ]
    keys, folds = (origin.keys, origin.folds) if origin else ({}, [])
    tested_in = {name: number for number, fold in enumerate(folds) for name in fold["test"]}

    parts: dict[int | None, list[int]] = {}
    trained_on = 0
    for row, (name, key) in enumerate(utterance_keys(corpus).items()):
        if keys.get(name) != key:
            if wanted[row]:
                parts.setdefault(None, []).append(row)
        elif name in tested_in:
            parts.setdefault(tested_in[name], []).append(row)
        else:
            trained_on += wanted[row]
    if not parts:
        raise InputError(f"{corpus.path}: the model trained or validated on all of it")
    if trained_on:
        log.info("Left out %d utterances that the model trained or validated on.", trained_on)
    return {fold: np.array(rows) for fold, rows in parts.items()}
